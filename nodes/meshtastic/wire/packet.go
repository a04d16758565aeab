// Package wire is Meshtastic's formats: packets on the air, their encryption, the radio's settings, and
// the stream between a node and its app. The model node, the driver and the decoder all use it.
package wire

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Sizes and limits on the air.
const (
	HeaderSize = 16
	MaxPacket  = 255
	MaxPayload = 233 // of a Data message
	MaxHops    = 7
)

// Broadcast is the node number of everyone.
const Broadcast uint32 = 0xFFFFFFFF

// Header is the part of a packet that is not encrypted.
type Header struct {
	To, From, ID uint32
	// HopLimit is how many more relays the packet may pass, and HopStart what its sender allowed.
	HopLimit, HopStart uint8
	WantAck, ViaMQTT   bool
	// Hash names the channel. It is 0 in a packet that is encrypted to one node's key.
	Hash byte
	// NextHop is the one node that should relay the packet, or 0 for any. Relay is the node that
	// transmitted it. Both are LastByte of a node number.
	NextHop, Relay byte
}

// Encode returns the packet with this header and an encrypted body.
func (h Header) Encode(body []byte) []byte {
	flags := h.HopLimit&7 | h.HopStart<<5
	if h.WantAck {
		flags |= 1 << 3
	}
	if h.ViaMQTT {
		flags |= 1 << 4
	}
	data := make([]byte, 0, HeaderSize+len(body))
	for _, word := range [...]uint32{h.To, h.From, h.ID} {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return append(append(data, flags, h.Hash, h.NextHop, h.Relay), body...)
}

// Hops returns how many relays the packet has passed, or false if the header does not say.
func (h Header) Hops() (int, bool) {
	if h.HopStart == 0 || h.HopLimit > h.HopStart {
		return 0, false
	}
	return int(h.HopStart - h.HopLimit), true
}

// FirstHand reports whether the packet comes straight from its sender.
func (h Header) FirstHand() bool { return h.HopStart > 0 && h.HopStart == h.HopLimit }

// Key returns a number that names the packet at every hop and in every retry.
func (h Header) Key() uint64 { return Key(h.From, h.ID) }

// Key is Header.Key of the packet with that sender and id.
func Key(from, id uint32) uint64 { return uint64(from)<<32 | uint64(id) }

// Packet is a packet from the air.
type Packet struct {
	Header
	Body []byte

	// The first channel that opened it, so that its other receivers need not decrypt it again.
	openedBy string
	data     *mt.Data
}

// Parse splits a packet, whose bytes it keeps. It returns nil if they cannot be one.
func Parse(data []byte) *Packet {
	if len(data) < HeaderSize || len(data) > MaxPacket {
		return nil
	}
	le, flags := binary.LittleEndian, data[12]
	return &Packet{Body: data[HeaderSize:], Header: Header{
		To: le.Uint32(data), From: le.Uint32(data[4:]), ID: le.Uint32(data[8:]),
		HopLimit: flags & 7, WantAck: flags&(1<<3) != 0, ViaMQTT: flags&(1<<4) != 0, HopStart: flags >> 5,
		Hash: data[13], NextHop: data[14], Relay: data[15],
	}}
}

// Read is Parse, done once for all the receivers of a transmission.
func Read(p *engine.Packet) *Packet {
	parsed, ok := p.Memo.(*Packet)
	if !ok {
		parsed = Parse(p.Data)
		p.Memo = parsed
	}
	return parsed
}

// Open returns what the packet says on a channel, or nil if it is not for that one.
// The result is shared, and must not be changed.
func (p *Packet) Open(c *Channel) *mt.Data {
	if c == nil || c.Hash != p.Hash {
		return nil
	}
	if p.data != nil && p.openedBy == string(c.Key) {
		return p.data
	}
	data := parseData(c.crypt(p.From, p.ID, p.Body))
	if data != nil {
		p.openedBy, p.data = string(c.Key), data
	}
	return data
}

// parseData is also the only check that a channel's key was the right one.
func parseData(plain []byte) *mt.Data {
	data := &mt.Data{}
	if proto.Unmarshal(plain, data) != nil || data.Portnum == mt.Port_PORT_UNSPECIFIED {
		return nil
	}
	return data
}

// Marshal encodes a message whose strings are valid UTF-8, as those of every parsed message are.
func Marshal(m proto.Message) []byte {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		panic(fmt.Sprintf("meshtastic: encoding %T: %v", m, err))
	}
	return data
}

// Carry returns the Data that carries a message on a port.
func Carry(port mt.Port, m proto.Message) *mt.Data {
	return &mt.Data{Portnum: port, Payload: Marshal(m)}
}

// Payload parses what data carries, or returns nil if that is not an M on that port.
func Payload[M any, P interface {
	*M
	proto.Message
}](data *mt.Data, port mt.Port) P {
	if data.GetPortnum() != port {
		return nil
	}
	m := P(new(M))
	if proto.Unmarshal(data.Payload, m) != nil {
		return nil
	}
	return m
}

// Verdict returns the ACK or NAK of a request. Clients tell an ACK by a reason that is present and NONE.
func Verdict(request uint32, reason mt.Reason) *mt.Data {
	data := Carry(mt.Port_PORT_ROUTING, &mt.Routing{ErrorReason: &reason})
	data.RequestId = request
	return data
}

// Decoded returns a packet for the stream.
func Decoded(from, to, id uint32, data *mt.Data) *mt.MeshPacket {
	return &mt.MeshPacket{From: from, To: to, Id: id, Body: &mt.MeshPacket_Decoded{Decoded: data}}
}

// WhyNotRelayed says why a node with that number and those settings does not pass on a packet that it
// hears for the first time, as far as the header decides. It returns 0 if the header allows it.
func WhyNotRelayed(h Header, num uint32, device *mt.DeviceConfig) nodes.Reason {
	switch {
	case h.To == num:
		return nodes.Addressed
	case h.From == num:
		return nodes.OwnPacket
	case h.HopLimit == 0:
		return nodes.HopsSpent
	case h.ID == 0:
		return nodes.NoID
	case h.NextHop != 0 && h.NextHop != LastByte(num):
		return nodes.OtherNextHop
	case isMute(device):
		return nodes.RepeatOff
	}
	return 0
}

// MaxText returns the longest text that fits a packet for that recipient.
func MaxText(to uint32) int {
	const envelope = 7 // the port, the payload's tag and length, and the bit field
	if to == Broadcast {
		return MaxPacket - HeaderSize - envelope
	}
	return MaxPacket - HeaderSize - envelope - PKIOverhead
}

// Uncompressed is the first byte of a second-format TAK payload that no dictionary has shrunk.
const Uncompressed = 0xFF
