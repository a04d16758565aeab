package metrics

import (
	"sort"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// State is what a session's events do not tell.
type State struct {
	// Now is the simulated time, and Lag how far a paced clock is behind the wall clock.
	Now, Lag time.Duration
	// RecordingFailed is set once the recording has stopped early.
	RecordingFailed bool
	// Expected and AcksExpected are the arrivals and the ACKs that there would be if nothing were lost.
	Expected, AcksExpected uint64
	// Headroom is the unused bytes of boards' stacks, by node and task.
	Headroom map[int32]map[string]int
}

// Session is an event.Sink that keeps one session's figures until Close.
type Session struct {
	registry *Registry
	id       string
	info     []string // the labels of meshbench_session_info
	state    func() State

	mu sync.Mutex // a scrape holds it only to copy
	figures
}

// figures are plain numbers, so that an event costs a few additions.
type figures struct {
	nodes     []node
	outcomes  [engine.Outcomes]uint64
	relays    uint64
	sent      uint64
	acked     uint64
	outside   uint64
	discarded uint64
	failures  uint64
	faults    uint64
	latency   histogram
	hops      histogram
}

type node struct {
	busy          busy
	receptions    uint64
	transmissions uint64
	airtime       time.Duration
	restarts      uint64
	name          string
	number        int32
	attached      bool
	removed       bool
}

// Session starts the series of a session. state must be safe from any goroutine, and must not wait for the session.
func (r *Registry) Session(origin *pb.Origin, state func() State) *Session {
	fixture := origin.GetFixture()
	s := &Session{
		registry: r, id: text.Valid(origin.GetSession()), state: state,
		info: []string{text.Valid(fixture.GetName()), text.Valid(fixture.GetProtocol()), text.Valid(origin.GetFirmware())},
	}
	s.nodes = make([]node, 0, len(fixture.GetNodes()))
	s.latency.bounds, s.hops.bounds = &latencyBounds, &hopBounds
	r.started.Inc()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[s.id] = s
	return s
}

// Close ends the session's series.
func (s *Session) Close() {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	if s.registry.sessions[s.id] == s {
		delete(s.registry.sessions, s.id)
	}
}

// Observe implements event.Sink.
func (s *Session) Observe(e *event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e.Kind {
	case event.Joined:
		s.nodes = append(s.nodes, node{name: text.Valid(e.Spec.GetName()), number: e.Node})
	case event.Transmitted:
		s.transmitted(e)
	case event.MessageSent:
		s.sent++
	case event.MessageAcked:
		s.acked++
	case event.MessageDelivered:
		s.delivered(e)
	case event.MessageDiscarded:
		if e.Message.WasDelivered {
			s.discarded++
		}
	case event.Noted:
		s.noted(e)
	}
}

func (f *figures) delivered(e *event.Event) {
	if e.Message.Outside {
		f.outside++
		return
	}
	f.latency.observe((e.At - e.Message.SentAt).Seconds())
	if e.Message.Hops >= 0 {
		f.hops.observe(float64(e.Message.Hops))
	}
}

func (f *figures) transmitted(e *event.Event) {
	tx := e.Transmission
	sender := &f.nodes[tx.From]
	sender.transmissions++
	sender.airtime += tx.End - tx.Start
	sender.busy.add(tx.Start, tx.End)
	if e.Relay {
		f.relays++
	}
	for i := range tx.Receptions {
		got := &tx.Receptions[i]
		f.outcomes[got.Outcome]++
		if got.Outcome == engine.TooWeak {
			continue
		}
		n := &f.nodes[got.Station]
		n.busy.add(tx.Start, tx.End)
		if got.Outcome == engine.Received {
			n.receptions++
		}
	}
}

func (f *figures) noted(e *event.Event) {
	if e.Note == event.Fault {
		f.faults++
	}
	if e.Node == event.NoNode {
		return
	}
	switch n := &f.nodes[e.Node]; e.Note {
	case event.Attached:
		n.attached = true
	case event.Detached, event.Dropped:
		n.attached = false
	case event.Removed:
		n.attached, n.removed = false, true
	case event.Restarted:
		n.restarts++
	case event.Failed:
		f.failures++
	}
}

// busy sums the time that at least one packet was on the air at a node. Packets are reported as they end,
// so a long one can reach back over gaps between short ones. It fills the last gap, and leaves earlier ones.
type busy struct {
	total            time.Duration
	gapStart, gapEnd time.Duration
	end              time.Duration
}

func (b *busy) add(start, end time.Duration) {
	if start > b.end {
		b.gapStart, b.gapEnd, b.end = b.end, start, start
	} else if start < b.gapEnd {
		filled := max(start, b.gapStart)
		b.total, b.gapEnd = b.total+b.gapEnd-filled, filled
	}
	b.total, b.end = b.total+end-b.end, end
}

const buckets = 12

var (
	latencyBounds = [buckets]float64{.25, .5, 1, 2, 3, 5, 8, 13, 20, 30, 60, 120}
	hopBounds     = [buckets]float64{0, 1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64}
)

type histogram struct {
	bounds *[buckets]float64
	counts [buckets + 1]uint64
	count  uint64
	sum    float64
}

func (h *histogram) observe(v float64) {
	h.counts[sort.SearchFloat64s(h.bounds[:], v)]++
	h.count++
	h.sum += v
}
