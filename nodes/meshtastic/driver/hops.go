package driver

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// A relay between favourite routers leaves the hop limit as it is, so a header may show too few hops.

// heardCopy is the copy of a packet with the highest hop limit that a node has heard, which is the one that it relays.
type heardCopy struct {
	key      uint64
	hopLimit uint8
	hidden   uint8 // the relays that it had passed for free
}

// heardCopies has the latest packets, each in a place that its key picks.
type heardCopies [32]heardCopy

func (h *heardCopies) place(key uint64) *heardCopy { return &h[(key^key>>32)%uint64(len(h))] }

func (m *mesh) HiddenHops(sender string, packet *engine.Packet) int {
	m.onAir = heardCopy{}
	p, d := wire.Read(packet), m.byName[sender]
	if p == nil || d == nil {
		return 0
	}
	m.onAir = heardCopy{key: p.Key(), hopLimit: p.HopLimit}
	if heard := d.heard.place(p.Key()); heard.key == p.Key() && p.From != d.view.num() {
		m.onAir.hidden = heard.hidden
		if p.HopLimit == heard.hopLimit {
			m.onAir.hidden++
		}
	}
	return int(m.onAir.hidden)
}

func (d *driver) Heard(packet *engine.Packet) {
	p, onAir := wire.Read(packet), d.mesh.onAir
	if p == nil || p.Key() != onAir.key {
		return
	}
	if heard := d.heard.place(onAir.key); heard.key != onAir.key || heard.hopLimit < onAir.hopLimit {
		*heard = onAir
	}
}

// hopsOf returns the relays that a packet has passed on its way to the node.
func (d *driver) hopsOf(p *mt.MeshPacket) int {
	hops, key := max(int(p.HopStart)-int(p.HopLimit), 0), wire.Key(p.From, p.Id)
	if heard := d.heard.place(key); heard.key == key {
		hops += int(heard.hidden)
	}
	return hops
}
