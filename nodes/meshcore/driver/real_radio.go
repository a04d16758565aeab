package driver

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// reading is what Start has read from a real radio. That takes seconds, while the session goes on using the driver,
// so it is done with a driver of its own, and Started takes over the result.
type reading struct {
	key     wire.PublicKey
	version string
	// companion is nil for a radio with a console.
	companion *companion
}

func (c *companion) readRadio(rig *engine.Rig) error {
	s := &companionSetup{companion: newCompanion(newNode(c.mesh, c.spec, nil)), rig: rig}
	if err := inOrder(s.identify, s.readChannels, s.readContacts); err != nil {
		return err
	}
	c.reading.Store(&reading{s.self.Public, s.version, s.companion})
	return nil
}

func (c *console) readRadio(rig *engine.Rig) error {
	s := consoleSetup{console: newConsole(newNode(c.mesh, c.spec, nil)), rig: rig}
	if err := s.identify(); err != nil {
		return err
	}
	c.reading.Store(&reading{key: s.self.Public, version: s.version})
	return nil
}

// takeReading returns the last reading, once, and nil if there is none.
func (n *node) takeReading() *reading {
	r := n.reading.Swap(nil)
	if r != nil {
		n.setIdentity(wire.Identity{Public: r.key})
		n.version = r.version
	}
	return r
}
