package roster

import (
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// startStorage lets the storage copy the nodes' flash between instants, when none of them is running.
func (r *Roster) startStorage() {
	events := clock.Share(r.Loop, r.Events)
	r.Storage.Started(func(work func() error) {
		events.Post(func(events *event.Stream) { events.WarnOf(work()) })
	})
}

// keep saves what the driver needs to take up the node's flash in a later session.
func (n *Node) keep() {
	if n.slot != nil {
		n.roster.Events.WarnOf(n.wrap(n.slot.Save(n.driver.Kept)))
	}
}

// flush halts a running node whose flash is kept, once it has saved what it was about to. It does that off the air,
// so the run is the same as if its power were cut.
func (n *Node) flush() {
	if !n.Running() || n.slot == nil || n.roster.Storage.KeptDir() == "" || !n.station.On() {
		return
	}
	n.keep()
	rig := n.station.Lift()
	defer rig.Halt()
	if err := n.driver.Flush(rig); err != nil {
		n.roster.Events.Warn(n.ID(), "%s may have lost its last changes: %v", n.Name(), err)
	}
}

// Checkpoint halts the node before a fault erases its flash, and has the next session start from the flash as it is.
// What other faults leave on flash, the driver takes out again.
func (n *Node) Checkpoint() {
	if n.slot == nil || !n.slot.NeedsCheckpoint() {
		return
	}
	n.flush()
	n.roster.Events.WarnOf(n.wrap(n.slot.Checkpoint()))
	n.note(
		event.Warning,
		"a fault is wiping %s, which will start the next run with the flash that it had before",
		n.Name(),
	)
}
