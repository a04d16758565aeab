package driver

import (
	"bytes"
	"sync"

	"github.com/meshbenchd/meshbench/engine"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// realRadio is what Start has read from a real radio. That takes seconds, while the session goes on using the driver,
// so it is done with a driver of its own, and Started takes over the result.
type realRadio struct {
	mu   sync.Mutex
	read *driver
	// waiting has the packets that the radio handed over meanwhile, also in a Start that then failed.
	waiting []*mt.MeshPacket
}

func (d *driver) readRadio(rig *engine.Rig) error {
	w := &workbench{driver: &driver{spec: d.spec}, rig: rig}
	rig.Write(bytes.Repeat([]byte{wakeByte}, wakeBytes))
	err := w.read(everything)

	d.radio.mu.Lock()
	defer d.radio.mu.Unlock()
	d.radio.waiting = append(d.radio.waiting, w.held...)
	if err == nil {
		d.radio.read = w.driver
	}
	return err
}

// latestView is the driver's view, or a reading that Started has yet to take over.
func (d *driver) latestView() *view {
	d.radio.mu.Lock()
	defer d.radio.mu.Unlock()
	if d.radio.read != nil {
		return &d.radio.read.view
	}
	return &d.view
}

func (d *driver) takeReading() {
	d.radio.mu.Lock()
	read, waiting := d.radio.read, d.radio.waiting
	d.radio.read, d.radio.waiting = nil, nil
	d.radio.mu.Unlock()

	d.view, d.fromNode, d.connected = read.view, read.fromNode, true
	d.mesh.renumber(d, d.view.num())
	for _, p := range waiting {
		d.keep(p)
		d.observe(p)
	}
}
