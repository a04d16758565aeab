// Package wire is MeshCore's wire formats: packets on the air, and frames between a companion and its app.
// It holds no state, and is the one codec of the built-in nodes, provisioning and decoding.
//
// Parsers return slices of their input, and take any bytes. Numbers are little-endian unless said otherwise.
package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Sizes in bytes.
const (
	MaxPacket  = 255
	MaxPayload = 184
	MaxPath    = 64
	MaxName    = 31
	// MaxText is the longest message. On a channel it includes the sender's name and ": ".
	MaxText = 160
	// MaxPassword is the longest password that a login carries.
	MaxPassword = 15
)

var le = binary.LittleEndian

// Route is how a packet finds its way.
type Route byte

// The routes. The scoped ones carry transport codes.
const (
	RouteScopedFlood Route = iota
	RouteFlood
	RouteDirect
	RouteScopedDirect
)

// Flood reports whether every repeater passes the packet on, adding itself to the path.
func (r Route) Flood() bool { return r == RouteFlood || r == RouteScopedFlood }

// Scoped reports whether the packet carries transport codes.
func (r Route) Scoped() bool { return r == RouteScopedFlood || r == RouteScopedDirect }

func (r Route) String() string {
	if r.Flood() {
		return "flood"
	}
	return "direct"
}

// Type is what a packet's payload holds.
type Type byte

// The payload types.
const (
	TypeRequest Type = iota
	TypeResponse
	TypeText
	TypeAck
	TypeAdvert
	TypeGroupText
	TypeGroupData
	TypeAnonRequest
	TypePath
	TypeTrace
	TypeMultipart
	TypeControl
	TypeRawCustom Type = 15
)

var typeNames = [16]string{
	"request", "response", "text", "ack", "advert", "group_text", "group_data", "anon_request",
	"path", "trace", "multipart", "control", "reserved_12", "reserved_13", "reserved_14", "raw_custom",
}

func (t Type) String() string { return typeNames[t&15] }

// Path is a list of nodes, each named by the first bytes of its key. The zero value is empty, with 1-byte hashes.
type Path struct {
	// Mode is the width of a hash less one: 0 to 2.
	Mode   byte
	Hashes []byte
}

// NoPath stands in frames for the length byte of a path that is not known, or was not flooded.
const NoPath = 0xFF

// PathSize returns the bytes that follow a path's length byte, or false if that byte is not valid.
func PathSize(length byte) (int, bool) {
	size := int(length&63) * int(length>>6+1)
	return size, length>>6 < 3 && size <= MaxPath
}

// ParsePath reads a length byte and its hashes, and returns what follows.
func ParsePath(b []byte) (p Path, rest []byte, ok bool) {
	if len(b) == 0 {
		return Path{}, nil, false
	}
	size, ok := PathSize(b[0])
	if !ok || len(b) <= size {
		return Path{}, nil, false
	}
	return Path{Mode: b[0] >> 6, Hashes: b[1 : 1+size : 1+size]}, b[1+size:], true
}

// Width returns the size of one hash.
func (p Path) Width() int { return int(p.Mode) + 1 }

// Hops returns the number of hashes.
func (p Path) Hops() int { return len(p.Hashes) / p.Width() }

// Hop returns the i-th hash.
func (p Path) Hop(i int) []byte { return p.Hashes[i*p.Width() : (i+1)*p.Width()] }

// LengthByte returns the byte that holds the width and the count.
func (p Path) LengthByte() byte { return p.Mode<<6 | byte(p.Hops())&63 }

// With returns a copy that ends with a node.
func (p Path) With(key PublicKey) Path {
	return Path{p.Mode, slices.Concat(p.Hashes, key[:p.Width()])}
}

// Rest returns a path that is not empty without its first hop.
func (p Path) Rest() Path { return Path{p.Mode, p.Hashes[p.Width():]} }

// Append appends the length byte and the hashes.
func (p Path) Append(b []byte) []byte { return append(append(b, p.LengthByte()), p.Hashes...) }

// Packet is one transmission.
type Packet struct {
	Route Route
	Type  Type
	// Codes are the transport codes of a scoped route. The first names the region.
	Codes [2]uint16
	// Path holds the relays passed by a flood, those still ahead of a direct packet, or the SNRs of a trace.
	Path    Path
	Payload []byte
}

// The reasons for which firmware drops a packet unread.
var (
	ErrShort   = errors.New("the packet ends inside its header")
	ErrVersion = errors.New("the payload version is not 1")
	ErrPath    = errors.New("the path's length is not valid, or the packet ends inside the path")
	ErrLong    = fmt.Errorf("the payload is over %d bytes", MaxPayload)
)

// ParsePacket accepts the packets that the firmware accepts. The payload may be empty.
func ParsePacket(data []byte) (Packet, error) {
	if len(data) < 2 {
		return Packet{}, ErrShort
	}
	if data[0]>>6 != 0 {
		return Packet{}, ErrVersion
	}
	p := Packet{Route: Route(data[0] & 3), Type: Type(data[0] >> 2)}
	rest := data[1:]
	if p.Route.Scoped() {
		if len(rest) < 5 {
			return Packet{}, ErrShort
		}
		p.Codes, rest = [2]uint16{le.Uint16(rest), le.Uint16(rest[2:])}, rest[4:]
	}
	var ok bool
	p.Path, p.Payload, ok = ParsePath(rest)
	if !ok {
		return Packet{}, ErrPath
	}
	if len(p.Payload) > MaxPayload {
		return Packet{}, ErrLong
	}
	return p, nil
}

// Size returns the length of Encode's result.
func (p Packet) Size() int {
	size := 2 + len(p.Path.Hashes) + len(p.Payload)
	if p.Route.Scoped() {
		size += 4
	}
	return size
}

// Encode returns the packet as it goes on the air.
func (p Packet) Encode() []byte {
	b := append(make([]byte, 0, p.Size()), byte(p.Type)<<2|byte(p.Route))
	if p.Route.Scoped() {
		b = le.AppendUint16(le.AppendUint16(b, p.Codes[0]), p.Codes[1])
	}
	return append(p.Path.Append(b), p.Payload...)
}

// Hash returns the 8 bytes, read big-endian, by which nodes know a packet that they have seen.
// It is the same at every hop, except for a trace, which may pass a node twice.
func (p Packet) Hash() uint64 {
	b := append(make([]byte, 0, 3+MaxPayload), byte(p.Type))
	if p.Type == TypeTrace {
		b = append(b, p.Path.LengthByte(), 0)
	}
	sum := sha256.Sum256(append(b, p.Payload...))
	return binary.BigEndian.Uint64(sum[:])
}

// Flooded returns the packet as a new flood with hashes of that mode: scoped to a region, unless its key is zero.
func (p Packet) Flooded(scope RegionKey, mode byte) Packet {
	p.Route, p.Codes, p.Path = RouteFlood, [2]uint16{}, Path{Mode: mode}
	if scope != (RegionKey{}) {
		p.Route, p.Codes[0] = RouteScopedFlood, scope.Code(p.Type, p.Payload)
	}
	return p
}
