package driver

import (
	"cmp"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// keep holds a packet for the app, and reports whether there was room. A text makes room for itself.
func (d *driver) keep(p *mt.MeshPacket) bool {
	limit := int(cmp.Or(d.spec.GetMaxQueuedMessages(), wire.DefaultBacklog))
	var oldest *mt.MeshPacket
	if len(d.held) >= limit {
		oldest = d.held[0]
	}
	kept := d.held.Add(p, limit)
	if kept && oldest != nil {
		d.discard(oldest, nodes.InboxFull)
	}
	return kept
}

// loseHeld follows a loss of power.
func (d *driver) loseHeld() {
	for _, p := range d.held {
		d.discard(p, nodes.InboxLost)
	}
	d.held = nil
}

// discard reports a packet that the app will not get, if it is a message and the node is served.
func (d *driver) discard(p *mt.MeshPacket, why nodes.Reason) {
	if d.served && d.companion() && p.GetDecoded().GetPortnum() == mt.Port_PORT_TEXT && p.From != d.view.num() {
		d.host.Discarded(d.message(p.From, p), why)
	}
}
