package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// outlet is the driver as the load.Node of its Feed.
type outlet struct{ d *driver }

func (o outlet) Now() time.Duration                            { return o.d.host.Now() }
func (o outlet) Date() time.Time                               { return o.d.host.Date() }
func (o outlet) After(d time.Duration, f func()) *engine.Timer { return o.d.host.After(d, f) }
func (o outlet) Log(line string)                               { o.d.host.Log(line) }
func (o outlet) Num() uint32                                   { return o.d.view.num() }
func (o outlet) Position() *mt.Position                        { return o.d.view.own.GetPosition() }
func (o outlet) Slot(channel string) (uint32, error)           { return o.d.view.slot(channel) }
func (o outlet) Frame(payload []byte)                          { o.d.toApp(wire.Wrap(payload)) }

func (o outlet) Find(name string) (uint32, *mt.User, bool) {
	num, err := o.d.find(name)
	if other := o.d.mesh.byNum[num]; other != nil {
		return num, other.view.own.GetUser(), true
	}
	return num, nil, err == nil
}

func (o outlet) Give(p *mt.MeshPacket) bool {
	if !o.d.listening {
		return o.d.keep(p)
	}
	o.d.toApp(wire.Frame(wire.ToApp(p)))
	return true
}

func (o outlet) Transmit(data *mt.Data, done func(id uint32, err error)) {
	p := o.d.packet(wire.Broadcast, o.d.view.primary(), data)
	o.d.transmit(p, func(err error) { done(p.Id, err) })
}
