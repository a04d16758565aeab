package check

import (
	"maps"
	"math"
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

const (
	// forever ends an outage that is not over.
	forever = time.Duration(math.MaxInt64)
	// maxOutages bounds those that are kept of a node. Older ones count as one.
	maxOutages = 256
)

// History is what tells whether a run has put an assertion to the test: which nodes were there and on, and which
// messages may still be on their way. It is an event.Sink.
type History struct {
	ledger        *tally.Ledger
	nodes         []presence // by node number
	numbers       map[string]int32
	transmissions uint64
	// flights has the packets that may carry a message, by their id.
	flights map[uint64]*flight
	pruneAt time.Duration
}

// presence is one node's part in the run.
type presence struct {
	role    pb.Role
	outages []tally.Span // oldest first
	// witnessed counts the mesh's transmissions while the node was on, up to its last outage.
	// The mesh had made switchedOnAt of them when the node last came on.
	witnessed, switchedOnAt uint64
	// queued has the messages that it has taken since it last started a packet.
	queued []uint64
	// Any packet that it starts until sendingUntil may carry a message.
	sendingUntil time.Duration
	flights      []*flight // oldest first
}

// flight is a packet on its way through the mesh.
type flight struct {
	started time.Duration
	restsAt time.Duration // unless it is sent on before then
}

// NewHistory returns the History of a run with no nodes yet. It notes in the ledger when each message left.
func NewHistory(ledger *tally.Ledger) *History {
	return &History{ledger: ledger, numbers: map[string]int32{}, flights: map[uint64]*flight{}}
}

// Observe implements event.Sink.
func (h *History) Observe(e *event.Event) {
	switch e.Kind {
	case event.Joined:
		h.numbers[e.Spec.GetName()] = e.Node
		h.nodes = append(h.nodes, presence{
			role: e.Spec.GetRole(), switchedOnAt: h.transmissions, outages: []tally.Span{{Start: -1, End: e.At}},
		})
	case event.MessageSent:
		h.nodes[e.Node].queued = append(h.nodes[e.Node].queued, e.Message.ID)
	case event.Transmitted:
		h.transmitted(e)
	case event.Noted:
		switch e.Note {
		case event.PowerOff, event.Failed, event.Removed:
			h.switchOff(e.Node, e.At)
		case event.PowerOn:
			h.switchOn(e.Node, e.At)
		case event.Restarted:
			h.switchOff(e.Node, e.At)
			h.switchOn(e.Node, e.At)
		}
	}
}

func (p *presence) on() bool { return p.outages[len(p.outages)-1].End != forever }

func (h *History) switchOff(node int32, now time.Duration) {
	p := &h.nodes[node]
	if !p.on() {
		return
	}
	if len(p.outages) == maxOutages {
		p.outages[1].Start = p.outages[0].Start
		p.outages = slices.Delete(p.outages, 0, 1)
	}
	p.outages = append(p.outages, tally.Span{Start: now, End: forever})
	p.witnessed += h.transmissions - p.switchedOnAt
	p.queued = nil
}

func (h *History) switchOn(node int32, now time.Duration) {
	if p := &h.nodes[node]; !p.on() {
		p.outages[len(p.outages)-1].End, p.switchedOnAt = now, h.transmissions
	}
}

func (h *History) transmitted(e *event.Event) {
	h.transmissions++
	h.prune(e.At)
	sender, onAir := &h.nodes[e.Node], tally.Span{Start: e.Transmission.Start, End: e.Transmission.End}
	restsAt := onAir.RestsAt()
	if !e.Relay {
		h.depart(sender, onAir)
	}
	if f := h.flights[e.PacketID]; f != nil {
		f.restsAt = restsAt
	} else if !e.Relay && onAir.Start <= sender.sendingUntil {
		f = &flight{started: onAir.Start, restsAt: restsAt}
		h.flights[e.PacketID], sender.flights = f, append(sender.flights, f)
	}
}

// depart notes a packet as the departure of the messages that its sender had taken by its start.
func (h *History) depart(sender *presence, onAir tally.Span) {
	for ; len(sender.queued) > 0; sender.queued = sender.queued[1:] {
		m := h.ledger.Numbered(sender.queued[0])
		if m == nil {
			continue
		}
		if m.SentAt > onAir.Start {
			return
		}
		m.Departure = onAir
		sender.sendingUntil = max(sender.sendingUntil, launchWindow(m).End)
	}
}

// launchWindow is when the packet with a message has left its sender, which may have had others to send first.
func launchWindow(m *tally.Message) tally.Span {
	return tally.Span{Start: m.SentAt, End: m.Departure.RestsAt()}
}

// prune forgets the packets that have come to rest, now and then.
func (h *History) prune(now time.Duration) {
	if now < h.pruneAt || len(h.flights) == 0 {
		return
	}
	h.pruneAt = now + time.Minute
	atRest := func(f *flight) bool { return f.restsAt < now }
	maps.DeleteFunc(h.flights, func(_ uint64, f *flight) bool { return atRest(f) })
	for i := range h.nodes {
		h.nodes[i].flights = slices.DeleteFunc(h.nodes[i].flights, atRest)
	}
}

// onItsWay reports whether a message that a node of the session has sent may yet reach one more.
func (h *History) onItsWay(m *tally.Message, now time.Duration) bool {
	sender := &h.nodes[h.numbers[m.From]]
	if m.Departure == (tally.Span{}) {
		return len(sender.queued) > 0 && sender.queued[0] <= m.ID && now < m.SentAt+tally.LongestQueue
	}
	window := launchWindow(m)
	return now < window.End || slices.ContainsFunc(sender.flights, func(f *flight) bool {
		return f.started >= window.Start && f.started <= window.End && now < f.restsAt
	})
}

// onThroughout reports whether a node was in the session and on for the whole of a span.
func (h *History) onThroughout(node int32, span tally.Span) bool {
	return !slices.ContainsFunc(h.nodes[node].outages, func(outage tally.Span) bool {
		return outage.Start < span.End && outage.End > span.Start
	})
}

// witnessed counts the mesh's transmissions while a node was on, its own too.
func (h *History) witnessed(node int32) uint64 {
	p := &h.nodes[node]
	if p.on() {
		return p.witnessed + h.transmissions - p.switchedOnAt
	}
	return p.witnessed
}
