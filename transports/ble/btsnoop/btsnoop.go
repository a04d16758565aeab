// Package btsnoop records and reads captures of the traffic between a host and its Bluetooth adapters.
package btsnoop

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"
)

// The data links, which say where a record keeps its packet's kind.
const (
	linkHCI     = 1001 // in the flags
	linkUART    = 1002 // in a byte before the packet, as Android writes
	linkMonitor = 2001 // in the flags, beside the adapter's number, as btmon writes
)

const (
	magic        = "btsnoop\x00"
	fileHeader   = 16
	recordHeader = 24
	longest      = 1 << 17 // no HCI packet is longer
	// unixEpoch is the start of 1970 in a record's time, which counts microseconds from the year 0.
	unixEpoch = 0x00dcddb30f2f8000
)

// Packet is one HCI packet.
type Packet struct {
	Time    time.Time
	Adapter int
	Sent    bool   // from the host to the adapter
	Kind    string // "command", "event", "acl", "sco" or "iso"
	Data    []byte
}

// Reader reads a btsnoop file.
type Reader struct {
	in     *bufio.Reader
	link   uint32
	offset int64
	buf    []byte
}

// NewReader reads the file's header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 64<<10), offset: fileHeader, buf: make([]byte, longest)}
	head := r.buf[:fileHeader]
	if _, err := io.ReadFull(r.in, head); err != nil || !bytes.HasPrefix(head, []byte(magic)) {
		return nil, errors.New(
			"it does not start as a btsnoop file does; record one with `btmon -w`, or have Wireshark save as btsnoop",
		)
	}
	if version := binary.BigEndian.Uint32(head[8:]); version != 1 {
		return nil, fmt.Errorf("it is btsnoop version %d, and only 1 is known", version)
	}
	r.link = binary.BigEndian.Uint32(head[12:])
	if r.link != linkHCI && r.link != linkUART && r.link != linkMonitor {
		return nil, fmt.Errorf(
			"its data link is %d, and only %d, %d and %d are known",
			r.link,
			linkHCI,
			linkUART,
			linkMonitor,
		)
	}
	return r, nil
}

// Next returns the next HCI packet, whose Data is valid until the next call, and passes over btmon's
// own notes. It returns io.EOF at the end, or io.ErrUnexpectedEOF if that is inside a record.
func (r *Reader) Next() (Packet, error) {
	for {
		head := r.buf[:recordHeader]
		if _, err := io.ReadFull(r.in, head); err != nil {
			return Packet{}, err
		}
		size, flags := binary.BigEndian.Uint32(head[4:]), binary.BigEndian.Uint32(head[8:])
		if size > longest {
			return Packet{}, fmt.Errorf("it is damaged at byte %d, where a record claims %d bytes", r.offset, size)
		}
		p := Packet{Time: time.UnixMicro(int64(binary.BigEndian.Uint64(head[16:])) - unixEpoch), Data: r.buf[:size]}
		if _, err := io.ReadFull(r.in, p.Data); errors.Is(err, io.EOF) {
			return Packet{}, io.ErrUnexpectedEOF
		} else if err != nil {
			return Packet{}, err
		}
		r.offset += recordHeader + int64(size)
		p.classify(r.link, flags)
		if p.Kind != "" {
			return p, nil
		}
	}
}

var (
	uartKinds    = map[byte]string{1: "command", 2: "acl", 3: "sco", 4: "event", 5: "iso"}
	monitorKinds = map[uint16]string{
		2:  "command",
		3:  "event",
		4:  "acl",
		5:  "acl",
		6:  "sco",
		7:  "sco",
		18: "iso",
		19: "iso",
	}
)

func (p *Packet) classify(link, flags uint32) {
	p.Sent = flags&1 == 0 // btmon's codes for what is sent are the even ones too
	switch {
	case link == linkMonitor:
		p.Adapter, p.Kind = int(flags>>16), monitorKinds[uint16(flags)]
	case link == linkHCI:
		p.Kind = [...]string{"acl", "acl", "command", "event"}[flags&3]
	case len(p.Data) > 0:
		p.Kind, p.Data = uartKinds[p.Data[0]], p.Data[1:]
	}
}
