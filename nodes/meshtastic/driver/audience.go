package driver

import (
	"encoding/binary"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// subscribe says which messages are meant for the node. Only a companion's are followed.
func (d *driver) subscribe() {
	if !d.companion() {
		return
	}
	addresses := []nodes.Address{d.nodeAddress(d.view.num())}
	for _, c := range d.view.channels() {
		if c != nil {
			addresses = append(addresses, d.channelAddress(c))
		}
	}
	d.host.Subscribe(addresses)
}

// addressOf returns where a packet of the node's own goes.
func (d *driver) addressOf(p *mt.MeshPacket) nodes.Address {
	if p.To != wire.Broadcast {
		return d.nodeAddress(p.To)
	}
	channels := d.view.channels()
	if c := channels.At(p.Channel); c != nil {
		return d.channelAddress(c)
	}
	return nodes.Address{}
}

func (d *driver) nodeAddress(num uint32) nodes.Address {
	return d.spec.Address("node", binary.BigEndian.AppendUint32(nil, num))
}

// channelAddress is a channel's name and key. One that is called after the preset is the same channel on
// every preset, so that a node which is left on another one counts as not reached.
func (d *driver) channelAddress(c *wire.Channel) nodes.Address {
	if c.Name == wire.PresetName(d.view.config("lora").GetLora()) {
		return d.spec.Address("default channel", c.Key)
	}
	return d.spec.Address("channel "+c.Name, c.Key)
}
