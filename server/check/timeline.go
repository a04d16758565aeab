package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault"
)

// maxFailures bounds the faults that AddFailure reports.
const maxFailures = 100

// Timeline follows the faults and the traffic that were written, to tell which of them did not happen.
// It is an event.Sink.
type Timeline struct {
	// Awaits is what it is held for at first, if anything.
	Awaits pb.Milestone

	faults   []*Fault
	traffic  []*Traffic
	failures []*Fault
	// watching has the faults that have started and have yet to act.
	watching []*Fault
}

// Fault is what became of one fault.
type Fault struct {
	*pb.Fault
	timeline  *Timeline
	id        string
	started   bool
	acted     bool
	reachedAt time.Duration // when the milestone of its `since` came
	liftedAt  time.Duration
	failure   error
	target    fault.Target
}

// Traffic is what became of one line of the fixture's traffic.
type Traffic struct {
	*pb.Traffic
	number         int
	turns, excused uint64
	refused        uint64
	skipped        uint64
	why            error // it was first refused or skipped
	at             time.Duration
}

// AddFault follows the next of a fixture's faults.
func (t *Timeline) AddFault(f *pb.Fault) {
	t.faults = append(t.faults, &Fault{
		Fault: f, timeline: t, id: cmp.Or(f.GetId(), fault.KindOf(f)), reachedAt: forever, liftedAt: forever,
	})
}

// Faults returns the faults that were added, in their order.
func (t *Timeline) Faults() []*Fault { return t.faults }

// AddFailure reports a fault that was not on the timeline, and failed when there was no caller left to tell.
func (t *Timeline) AddFailure(id string, err error) {
	if len(t.failures) < maxFailures {
		t.failures = append(t.failures, &Fault{id: id, failure: err})
	}
}

// AddTraffic follows the next line of a fixture's traffic.
func (t *Timeline) AddTraffic(line *pb.Traffic) {
	t.traffic = append(t.traffic, &Traffic{Traffic: line, number: len(t.traffic) + 1})
}

// Traffic returns the lines that were added, in their order.
func (t *Timeline) Traffic() []*Traffic { return t.traffic }

// Named gives the fault the id that the session has made for it.
func (f *Fault) Named(id string) { f.id = id }

// Reached says that the app has come to the milestone from which the fault's time counts.
func (f *Fault) Reached(now time.Duration) { f.reachedAt = now }

// Started says that the fault is caused, and what it needs to act on.
func (f *Fault) Started(target fault.Target) {
	f.started, f.target = true, target
	f.acted = f.acted || target.Meets == nil
	if !f.acted {
		f.timeline.watching = append(f.timeline.watching, f)
	}
}

// Fired says that the fault has done something.
func (f *Fault) Fired() { f.acted = true }

// Lifted says that the fault is over, or will not come.
func (f *Fault) Lifted(now time.Duration) {
	if !f.target.Afterwards {
		f.liftedAt = now
	}
}

// Failed says that the fault could not be caused.
func (f *Fault) Failed(err error) { f.failure = err }

// Due says that the line's turn has come.
func (l *Traffic) Due() { l.turns++ }

// Skipped says that this turn is left out since the sender is not running. Where a fault has cut its power,
// that was written too, and a line that repeats need only be sent at other times.
func (l *Traffic) Skipped(now time.Duration, why error, powerCut bool) {
	if powerCut {
		l.excused++
	} else {
		l.skipped++
	}
	l.note(now, why)
}

// Refused says that the sender did not take it this turn.
func (l *Traffic) Refused(now time.Duration, why error) {
	if l.refused == 0 {
		l.why = nil
	}
	l.refused++
	l.note(now, why)
}

func (l *Traffic) note(now time.Duration, why error) {
	if l.why == nil {
		l.why, l.at = why, now
	}
}

// longestPacket is more than any packet's airtime.
const longestPacket = 2 * time.Minute

// Observe implements event.Sink.
func (t *Timeline) Observe(e *event.Event) {
	if len(t.watching) == 0 {
		return
	}
	began := e.At
	if e.Kind == event.Transmitted {
		began = e.Transmission.Start
	}
	for _, f := range t.watching {
		f.acted = f.acted || began < f.liftedAt && f.target.Meets(e)
	}
	t.watching = slices.DeleteFunc(t.watching, func(f *Fault) bool {
		return f.acted || e.At-longestPacket > f.liftedAt
	})
}

// Unmet returns a result for each entry that has not happened as written. None of them has passed.
// Held says that the timeline still waits for an app.
func (t *Timeline) Unmet(run Run, held bool) (results []*pb.AssertionResult) {
	add := func(entry, name string, v Verdict) {
		if v.Answer != Held {
			result := v.Result(name)
			result.TimelineEntry = entry
			results = append(results, result)
		}
	}
	for _, f := range slices.Concat(t.faults, t.failures) {
		add(f.id, fmt.Sprintf("fault %s takes effect", f.id), f.judge(run, held))
	}
	for _, l := range t.traffic {
		entry := fmt.Sprint("traffic ", l.number)
		add(entry, fmt.Sprintf("%s from %s is sent", entry, l.GetFrom()), l.judge(held, t.Awaits))
	}
	return results
}

// awaiting is the verdict on an entry that waits for a milestone, itself or with the whole timeline.
func awaiting(who string, m pb.Milestone) Verdict {
	if m == pb.Milestone_MILESTONE_READY {
		return inconclusive("it never came: %s waits for an app to be ready, and none has been", who)
	}
	return inconclusive("it never came: %s waits for an app, and none has attached", who)
}

func (f *Fault) judge(run Run, held bool) Verdict {
	at, ownStart := f.GetAt().AsDuration(), f.GetSince() != pb.Milestone_MILESTONE_UNSPECIFIED
	if ownStart {
		run.Start = f.reachedAt
	}
	switch {
	case f.failure != nil:
		return verdict(false, "it could not be caused: %v", f.failure)
	case f.acted:
		return Verdict{Answer: Held}
	case f.started:
		return inconclusive("it had nothing to act on: %s", f.target.Lacks)
	case f.liftedAt != forever:
		return inconclusive("it was lifted before it came")
	case ownStart && f.reachedAt == forever:
		return awaiting("it", f.GetSince())
	case held && !ownStart:
		return awaiting("the timeline", f.timeline.Awaits)
	case at <= run.Now-run.Start:
		return inconclusive("it never came: it names no node, and none is served")
	}
	return inconclusive("it never came: it is due at %v, and the run has lasted %v", at, brief(run.Now-run.Start))
}

// judge passes a line that is not due yet: a fixture has traffic for longer sessions than its test.
func (l *Traffic) judge(held bool, awaits pb.Milestone) Verdict {
	const outOf = "%s at %v, %d of %s: %v"
	turns := plural(l.turns, "time")
	switch {
	case l.refused > 0:
		return verdict(false, outOf, "refused", brief(l.at), l.refused, turns, l.why)
	case l.skipped > 0 || l.excused > 0 && l.excused == l.turns:
		return inconclusive(outOf, "skipped", brief(l.at), l.skipped+l.excused, turns, l.why)
	case held:
		return awaiting("the timeline", awaits)
	}
	return Verdict{Answer: Held}
}
