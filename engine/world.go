package engine

import (
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Config describes a World.
type Config struct {
	Events Events
	Medium Medium
	// Capture is how much stronger a packet must be than others at its spreading factor that overlap all of it.
	Capture rf.DB
	// Layout has the numbers of the first stations, in the order in which they lie in memory. It may be nil.
	Layout []int
}

// World is a clock, the air, and the stations in it.
type World struct {
	events  Events
	reports ReportEvents // nil unless events is one
	medium  Medium
	fading  FadingMedium // nil unless medium is one
	capture rf.Capture
	normals *normals

	now       time.Duration
	queue     queue
	timers    uint64
	stations  []*Station
	laidOut   []*Station // by number, until they are added
	due       []*Station
	detecting []*Station
	tunings   map[rf.Radio]int32 // numbers the settings that radios have had

	linkState
	quietest    rf.DB // the lowest noise figure of any station
	obstacles   []*Obstacle
	transmitted uint64
	emitters    []*Station
	spare       []*flight

	landing   *flight // while its receivers get it
	landingAt int32   // the reception whose turn it is
}

// New returns an empty World at time zero.
func New(c Config) *World {
	reports, _ := c.Events.(ReportEvents)
	fading, _ := c.Medium.(FadingMedium)
	return &World{
		events: c.Events, reports: reports, medium: c.Medium, fading: fading,
		capture: rf.NewCapture(c.Capture), normals: normalQuantiles(), linkState: linkState{linkVersion: 1},
		tunings: map[rf.Radio]int32{}, laidOut: layOut(c.Layout),
	}
}

// Now returns the simulated time.
func (w *World) Now() time.Duration { return w.now }

// Transmissions returns how many have begun, which is the ID of the latest.
func (w *World) Transmissions() uint64 { return w.transmitted }

// Next returns when something is next due, or Never.
func (w *World) Next() time.Duration { return w.queue.first().at }

// Step moves the clock to Next and does everything that is due then, with all that it causes at that instant.
func (w *World) Step() {
	next := w.queue.first()
	if next.entry == nil {
		return
	}
	for w.now = next.at; next.at == w.now; next = w.queue.first() {
		switch what := next.entry.what.(type) {
		case *Station:
			w.wakeStations()
		case *flight:
			w.queue.remove(next.entry)
			w.fetchNext()
			w.land(what)
		case func():
			w.queue.remove(next.entry)
			what()
		}
	}
}

// RunUntil does everything that is due up to and at t, and moves the clock there.
func (w *World) RunUntil(t time.Duration) {
	for w.Next() <= min(t, Never-1) {
		w.Step()
	}
	w.now = max(w.now, t)
}

// wakeStations advances the nodes that are due now, in the order of their stations. None of them hears
// what another starts until all have run: no radio detects a packet in the instant that it begins.
func (w *World) wakeStations() {
	w.due = w.due[:0]
	for next := w.queue.first(); next.at == w.now; next = w.queue.first() {
		s := next.entry.what.(*Station)
		if len(w.due) > 0 && w.outgrowsCaches() { // fetchNext has seen to the first
			s.fetchToWake()
		}
		w.queue.remove(&s.wake)
		w.due = append(w.due, s)
		if s.pipelined != nil && s.failure == nil {
			s.pipelined.Prepare(s.uptime())
		}
	}
	w.fetchNext()
	for _, s := range w.due {
		s.waking = true
		s.advance()
		s.waking = false
	}
	for _, s := range w.due {
		if p := s.outgoing; p != nil {
			s.outgoing = nil
			s.launch(p, true)
		}
	}
}

// Timer is a call that is due at a simulated time.
type Timer struct {
	world *World
	entry entry
}

// After calls f once d has passed. Calls that are due at the same time keep their order.
func (w *World) After(d time.Duration, f func()) *Timer {
	t := &Timer{world: w, entry: entry{index: -1, what: f}}
	w.timers++
	w.queue.set(&t.entry, w.now, w.now+min(max(d, 0), Never-1-w.now), phaseTimer|w.timers)
	return t
}

// Stop cancels the call, if it is still to come. A nil Timer may be stopped.
func (t *Timer) Stop() {
	if t != nil {
		t.world.queue.remove(&t.entry)
	}
}
