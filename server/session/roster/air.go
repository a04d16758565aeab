package roster

import (
	"errors"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/cache"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// air takes what the engine reports, for the event stream and the nodes' drivers.
type air struct{ *Roster }

func (a air) Transmitted(t *engine.Transmission) {
	a.receivers = a.receivers[:0]
	a.fetchByNumber(t.From)
	for _, i := range t.Taken {
		if got := &t.Receptions[i]; got.Outcome == engine.Received {
			a.receivers = append(a.receivers, got.Station)
			a.fetchByNumber(got.Station)
		}
	}
	id := a.Protocol.Identify(t.Packet)
	relay := a.Tally.Relayed(id, t.From, t.End)
	for _, receiver := range a.receivers {
		cache.Prefetch(a.nodes[receiver], cache.Line/2)
	}
	sender := a.nodes[t.From]
	hidden := a.mesh.HiddenHops(sender.name, t.Packet)
	a.Events.Emit(event.Event{
		Kind: event.Transmitted, Node: t.From, Transmission: t, PacketID: id, Relay: relay, HiddenHops: hidden,
	})
	if sender.Running() {
		sender.last = t.Packet
		sender.driver.Transmitted(t.Packet)
	}
	for _, receiver := range a.receivers {
		if n := a.nodes[receiver]; n.Running() {
			n.last = t.Packet
			n.driver.Heard(t.Packet)
		}
	}
}

// fetchByNumber has the processor fetch what the tally and the roster keep under a node's number.
func (a air) fetchByNumber(id int32) {
	cache.PrefetchItems(a.Tally.Nodes[id : id+1])
	cache.PrefetchItems(a.nodes[id : id+1])
}

func (a air) Printed(at *engine.Station, data []byte) {
	if n := a.nodes[at.ID()]; n.Running() {
		n.driver.Printed(data)
	}
}

func (a air) Rebooting(at *engine.Station) { host{a.nodes[at.ID()]}.Reboot() }

// Failed journals the failure: whether a node hangs is judged by the wall clock.
func (a air) Failed(at *engine.Station, err error) {
	n := a.nodes[at.ID()]
	if errors.Is(err, nodes.ErrSwitchedOff) {
		n.note(event.PowerOff, "%v", err)
		n.powerOff()
		return
	}
	a.Journal(&pb.Input{Input: &pb.Input_Failed{Failed: &pb.NodeFailure{Node: n.Name(), Reason: text.Valid(err.Error())}}})
	n.fail(err)
	if !n.spec.SimulatedTime {
		n.Reconnect()
	}
}
