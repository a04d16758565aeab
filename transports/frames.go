package transports

import "bufio"

// Unframer is for a transport that carries whole frames, without the stream's header.
type Unframer struct {
	framing Framing
	split   bufio.SplitFunc
	partial []byte // the start of a frame
}

// NewUnframer returns an Unframer for the stream toward one client.
func NewUnframer(framing Framing) *Unframer {
	return &Unframer{framing: framing, split: framing.Split(false)}
}

// Each calls deliver with every token that the writes complete, and with the value that the app is to get.
// That is a frame's payload. Other bytes go as they are, so that faults reach the app.
func (u *Unframer) Each(writes [][]byte, deliver func(token, value []byte) error) error {
	for _, data := range writes {
		u.partial = append(u.partial, data...)
	}
	for len(u.partial) > 0 {
		size, token, err := u.split(u.partial, false)
		if size == 0 || err != nil {
			return err
		}
		u.partial = u.partial[size:]
		value, framed := u.framing.Unwrap(token, false)
		if !framed {
			value = token
		}
		if len(value) == 0 {
			continue
		}
		if err := deliver(token, value); err != nil {
			return err
		}
	}
	return nil
}
