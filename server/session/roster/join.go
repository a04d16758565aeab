package roster

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// passive is the backend of an emitter or an observer, which runs no firmware.
var passive = &nodes.Backend{Traits: nodes.Traits{SimulatedTime: true, SimulatedAir: true, Replayable: true}}

// newNode makes a node that is no part of the session until admit. Without a backend, it runs what it is pinned to.
func (r *Roster) newNode(spec *pb.Node, backend *nodes.Backend) (n *Node, err error) {
	n = &Node{name: spec.GetName(), roster: r, backend: backend, place: spec}
	n.spec = &nodes.Spec{Node: spec, Fixture: r.Fixture, Seed: r.Fixture.GetSeed()}
	n.readings = spec.GetReadings()
	if !fixtures.HasFirmware(spec.GetRole()) {
		n.backend, n.spec.Traits = passive, passive.Traits
		n.device = engine.Listener{Radio: r.Protocol.Radio(spec)}
		return n, nil
	}
	if backend == nil {
		n.backend = r.Firmware.Backend(n.spec)
	}
	n.spec.Traits = n.backend.Traits
	if n.spec.Provisioned {
		if n.slot, err = r.Storage.Slot(spec, !n.spec.Modelled); err != nil {
			return nil, err
		}
		n.spec.Flash = n.slot.Flash
	}
	n.device, err = n.backend.New(n.spec)
	return n, n.wrap(err)
}

// admit gives a node the next number, a station and a driver. The geography must have it at that number.
func (r *Roster) admit(n *Node) {
	if n.spec.SimulatedAir {
		n.station = r.World.Add(r.Protocol.Radio(n.spec.Node), rf.DB(n.spec.GetNoiseFigureDb()))
	} else {
		n.station = r.World.Add(rf.Radio{}, 0)
	}
	n.station.Seed(r.Fixture.GetSeed(), n.Name())
	r.first = cmp.Or(r.first, n.spec.Node)
	r.nodes = append(r.nodes, n)
	r.present = append(r.present, n)
	r.byName[n.Name()] = n
	if n.backend != passive {
		r.noteKind(n)
		n.makeDriver()
	}
	if n.spec.GetRole() == pb.Role_ROLE_EMITTER {
		duty := 100.0
		if n.spec.DutyPercent != nil {
			duty = n.spec.GetDutyPercent()
		}
		n.station.Emit(duty/100, engine.Stream(n.spec.Seed, "emitter", n.Name()))
	}
}

func (n *Node) makeDriver() {
	if n.driver == nil {
		n.driver = n.roster.mesh.Add(n.spec, host{n})
	}
}

func (n *Node) announce() {
	n.roster.Events.Emit(event.Event{Kind: event.Joined, Node: n.ID(), Spec: n.spec.Node})
}

// hasRoom returns an error unless a node of that name can join.
func (r *Roster) hasRoom(name string) error {
	switch {
	case r.byName[name] != nil || r.dialing[name]:
		return apierr.InUse.Errorf("there is a node named %q already; give this one another name", name)
	case len(r.nodes)+len(r.dialing) >= fixtures.MaxNodes:
		return apierr.Limit.Errorf("a session can have had %d nodes at most", fixtures.MaxNodes)
	}
	return nil
}

// Add adds a simulated node, with its links if the fixture has any, and provisions it.
func (r *Roster) Add(spec *pb.Node, links []*pb.Link) (*Node, error) {
	spec, err := fixtures.ResolveNode(r.Fixture, spec)
	if err != nil {
		return nil, err
	}
	r.Loop.Hold(func() { err = r.Firmware.Pin(context.Background(), spec) })
	if err != nil {
		return nil, err
	}
	if err := r.hasRoom(spec.GetName()); err != nil {
		return nil, err
	}
	n, err := r.newNode(spec, nil)
	if err != nil {
		return nil, err
	}
	if err := r.Geography.Add(spec, links); err != nil {
		return nil, err
	}
	r.admit(n)
	n.station.Relink()
	n.announce()
	if err := n.powerOn(nodes.Boot{Provision: true}); err != nil {
		n.Remove()
		return nil, err
	}
	return n, nil
}

// gone stands at the numbers of removed nodes, whose packets may still be on the air.
var gone = &Node{removed: true, spec: &nodes.Spec{}}

// Remove takes the node out of the session for good. What it has done stays in the run's counts and history.
func (n *Node) Remove() {
	r := n.roster
	if n.removed {
		return
	}
	for _, f := range r.onRemove {
		f(n)
	}
	n.powerOff()
	n.station.Remove()
	n.removed = true
	r.present = slices.DeleteFunc(r.present, func(other *Node) bool { return other == n })
	delete(r.byName, n.Name())
	r.Geography.Remove(n.ID(), n.Name())
	if n.driver != nil {
		r.mesh.Remove(n.Name())
	}
	n.note(event.Removed, "")
	if n.slot != nil {
		_ = n.slot.Release() // what stays goes with the session
	}
	r.nodes[n.ID()] = gone
	n.driver, n.device, n.slot, n.last, n.App = nil, nil, nil, nil, nil
	n.spec = &nodes.Spec{Node: n.spec.Node, Traits: n.spec.Traits}
}
