package roster

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
)

// What a trace needs to give its reasons: those that models report, and the settings of firmware that reports none.

var (
	_ engine.ReportEvents = air{}
	_ nodes.SettingsHost  = host{}
)

func (a air) Reported(t *engine.Transmission) {
	id := a.Protocol.Identify(t.Packet)
	a.Events.Emit(event.Event{Kind: event.Reported, Node: t.From, Transmission: t, PacketID: id})
}

func (a air) ReportedLater(at *engine.Station, packet uint64, why engine.Reason) {
	a.Events.Emit(event.Event{Kind: event.Withdrawn, Node: at.ID(), PacketID: packet, Reason: why})
}

func (h host) Configured(settings []byte) {
	h.emit(event.Event{Kind: event.Configured, Data: settings})
}
