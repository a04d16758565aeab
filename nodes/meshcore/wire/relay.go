package wire

import (
	"bytes"

	"github.com/meshbenchd/meshbench/nodes"
)

// The firmware's tests of a flood, for the model that applies them and the decoder that infers them.

// HopLimits are the settings flood.max, flood.max.unscoped and flood.max.advert.
type HopLimits struct {
	Any, Unscoped, Advert int
}

// Reached returns the limit that keeps a flood from another hop, or 0.
func (l HopLimits) Reached(p *Packet) nodes.Reason {
	switch hops := p.Path.Hops(); {
	case hops >= l.Any:
		return nodes.FloodMax
	case hops >= l.Unscoped && p.Route == RouteFlood:
		return nodes.FloodMaxUnscoped
	case hops >= l.Advert && p.Type == TypeAdvert:
		return nodes.FloodMaxAdvert
	}
	return 0
}

// LoopModes are the values of loop.detect.
var LoopModes = []string{"off", "minimal", "moderate", "strict"}

// loopLimits is how often a node's hash must be in a path to count as a loop, by the setting and the hash's mode.
// Short hashes are shared by many nodes.
var loopLimits = [...][3]int{1: {4, 2, 1}, 2: {2, 1, 1}, 3: {1, 1, 1}}

// Loops reports whether a repeater with that key takes the path for a loop. The mode is an index into LoopModes.
func (p Path) Loops(key *PublicKey, mode byte) bool {
	if mode == 0 || int(mode) >= len(loopLimits) {
		return false
	}
	count := 0
	for i := range p.Hops() {
		if bytes.HasPrefix(key[:], p.Hop(i)) {
			count++
		}
	}
	return count >= loopLimits[mode][p.Mode]
}

// leastPayload is the shortest payload that is read, for the types that have a recipient.
var leastPayload = [16]int{
	TypeRequest: 5, TypeResponse: 5, TypeText: 5, TypePath: 5, TypeAnonRequest: 36,
	TypeGroupText: 4, TypeGroupData: 4, TypeAck: 4, TypeAdvert: 100, TypeMultipart: 5,
}

// CutShort reports whether the payload is too short for a packet of its type to be read.
func (p *Packet) CutShort() bool { return len(p.Payload) < leastPayload[p.Type] }

// Unreadable says why every node drops a flood, or a packet at the end of its path, or returns 0.
func (p *Packet) Unreadable() nodes.Reason {
	switch {
	case p.CutShort():
		return nodes.Malformed
	case leastPayload[p.Type] > 0:
		return 0
	case p.Route.Flood():
		return nodes.NeverFlooded
	case p.Type != TypeRawCustom:
		return nodes.PathEnded
	}
	return 0
}
