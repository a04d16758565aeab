package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// MaxFrame is the longest payload of a frame.
const MaxFrame = 512

const (
	start1, start2 = 0x94, 0xC3
	frameHeader    = 4
)

// The nonces that ask for a part of the handshake. Any other asks for all of it.
const (
	OnlyConfig = 69420
	OnlyNodes  = 69421
)

// Split is a bufio.SplitFunc whose tokens are whole frames, and the runs of other bytes between them.
// The stream is the same in both directions.
func Split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	size, possible := frameSize(data)
	switch {
	case !possible:
		size = len(data)
		if next := bytes.IndexByte(data[1:], start1); next >= 0 {
			size = 1 + next
		}
	case size > len(data) && !atEOF:
		return 0, nil, nil
	}
	size = min(size, len(data))
	return size, data[:size], nil
}

// frameSize returns the least size of the frame that data starts, or false if it cannot start one.
func frameSize(data []byte) (int, bool) {
	if len(data) > 0 && data[0] != start1 || len(data) > 1 && data[1] != start2 {
		return 0, false
	}
	if len(data) < frameHeader {
		return frameHeader, true
	}
	size := int(binary.BigEndian.Uint16(data[2:]))
	return frameHeader + size, size <= MaxFrame
}

// Wrap puts the stream's header on a payload.
func Wrap(payload []byte) []byte {
	frame := append(make([]byte, 0, frameHeader+len(payload)), start1, start2, byte(len(payload)>>8), byte(len(payload)))
	return append(frame, payload...)
}

// Unwrap returns the payload of a token, or false if it is not a frame.
func Unwrap(token []byte) ([]byte, bool) {
	if size, ok := frameSize(token); !ok || size != len(token) {
		return nil, false
	}
	return token[frameHeader:], true
}

// Frame returns the frame for a ToRadio or a FromRadio.
func Frame(m proto.Message) []byte { return Wrap(Marshal(m)) }

// Unframe parses a token into a ToRadio or a FromRadio, and reports whether it is one.
func Unframe(token []byte, m proto.Message) bool {
	payload, ok := Unwrap(token)
	return ok && proto.Unmarshal(payload, m) == nil
}

// ToApp returns the message that hands an app a packet.
func ToApp(p *mt.MeshPacket) *mt.FromRadio {
	return &mt.FromRadio{Frame: &mt.FromRadio_Packet{Packet: p}}
}

// ToNode returns the message that hands a node a packet.
func ToNode(p *mt.MeshPacket) *mt.ToRadio { return &mt.ToRadio{Frame: &mt.ToRadio_Packet{Packet: p}} }

// Stream cuts bytes that arrive in pieces into tokens. The zero value is at the start of a stream.
type Stream struct {
	rest []byte
}

// Feed calls each for every token that data completes. A token is valid during the call.
func (s *Stream) Feed(data []byte, each func(token []byte)) {
	if len(s.rest) > 0 {
		data, s.rest = append(s.rest, data...), nil
	}
	for {
		size, token, _ := Split(data, false)
		if size == 0 {
			s.rest = slices.Clone(data)
			return
		}
		data = data[size:]
		each(token)
	}
}

// DefaultBacklog is how many packets most boards keep for an app that is away.
const DefaultBacklog = 32

// Backlog is the packets that wait for an app, oldest first.
type Backlog []*mt.MeshPacket

// Add queues a packet and reports whether it was kept. Once limit are waiting, a text pushes out the
// oldest packet, and anything else is dropped.
func (b *Backlog) Add(p *mt.MeshPacket, limit int) bool {
	if len(*b) >= limit {
		if p.GetDecoded().GetPortnum() != mt.Port_PORT_TEXT {
			return false
		}
		*b = slices.Delete(*b, 0, 1)
	}
	*b = append(*b, p)
	return true
}

// AnnounceNonce in a heartbeat has the node broadcast its info, in place of an answer.
const AnnounceNonce = 1

// TextPause is the least time between two texts from an app.
const TextPause = 2 * time.Second

// Status returns the message that answers a packet, or a heartbeat if id is 0.
func Status(result int32, free int, id uint32) *mt.FromRadio {
	status := &mt.QueueStatus{Res: result, Free: uint32(free), Maxlen: TxQueue, MeshPacketId: id}
	return &mt.FromRadio{Frame: &mt.FromRadio_QueueStatus{QueueStatus: status}}
}

// The results in a queue status for a packet that the radio does not take. They share numbers with other reasons.
const (
	QueueFull     mt.Reason = 32
	RadioDisabled mt.Reason = 34
)
