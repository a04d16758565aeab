package driver

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// A direct packet sheds a hash of its path at each relay, so only its first transmission tells how far it has come.

// directStart is the first transmission of a direct packet.
type directStart struct {
	sender string
	hops   int
}

// rememberedPackets is far more direct packets than are on their way at once.
const rememberedPackets = 1 << 12

func (m *mesh) HiddenHops(sender string, packet *engine.Packet) int {
	p := wire.Read(packet)
	if p == nil || p.Route.Flood() || p.Type == wire.TypeTrace {
		return 0
	}
	// A retry may be the same packet on another path.
	if start, known := m.starts.Get(p.ID); !known || start.sender == sender || start.hops < p.Path.Hops() {
		m.starts.Put(p.ID, directStart{sender, p.Path.Hops()})
	}
	return m.hopsOf(p)
}

// hopsOf returns the relays that a packet has passed.
func (m *mesh) hopsOf(p *wire.Parsed) int {
	if p.Route.Flood() {
		return p.Path.Hops()
	}
	start, _ := m.starts.Get(p.ID)
	return max(start.hops-p.Path.Hops(), 0)
}

// noteHops keeps the hops of a direct text for the node, which its frame will leave out.
func (c *companion) noteHops(p *wire.Parsed) {
	if !p.Route.Flood() && c.textFor(p) {
		if c.directHops == nil {
			c.directHops = map[byte]int{}
		}
		c.directHops[p.Payload[1]] = c.mesh.hopsOf(p)
	}
}

// hopsOf returns the relays that a message has passed.
func (c *companion) hopsOf(in wire.Incoming) int {
	switch {
	case in.PathLen != wire.NoPath:
		return int(in.PathLen & 63)
	case !c.spec.SimulatedAir:
		return nodes.UnknownHops
	case in.OnChannel:
		return 0
	}
	return c.directHops[in.From[0]]
}
