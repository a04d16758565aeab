package check

import (
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Wait is a Check that is asked again and again until it holds. The arrival of a message at a node meets one Wait
// only, and so does its acknowledgement.
type Wait struct {
	*Check
	// unjudged has the matching messages that have changed since the last Poll.
	unjudged []*tally.Message
	stop     func()
}

// Wait begins to wait for the check in a run. The caller must Stop it.
func (c *Check) Wait(run Run) *Wait {
	w := &Wait{Check: c, stop: func() {}}
	if c.message != nil {
		w.unjudged = c.message.matching(run)
		w.stop = run.Watch(func(m *tally.Message) {
			if c.message.matches(m) {
				w.unjudged = append(w.unjudged, m)
			}
		})
	}
	return w
}

// NextMessage returns the check that a node has reported a message with that text, later than since.
func NextMessage(node int32, name, text string, since time.Duration) *Check {
	a := &pb.MessageAssertion{To: name, Text: text}
	return (&messageCheck{MessageAssertion: a, to: node, since: since, reported: true}).check()
}

// Stop ends the wait.
func (w *Wait) Stop() { w.stop() }

// Poll reports whether the check holds now, and if so takes what met it. Its cost does not grow with the run.
func (w *Wait) Poll(run Run) (Verdict, bool) {
	if w.message == nil {
		v := w.Judge(run)
		return v, v.Answer == Held
	}
	var first Verdict
	for _, m := range slices.DeleteFunc(w.unjudged, w.message.spent) {
		found := w.message.follow(m, run, true)
		if found.Answer == Held && (first.Answer != Held || cameAt(found.Verdict) < cameAt(first)) {
			first = found.Verdict
		}
	}
	w.unjudged = w.unjudged[:0]
	if first.Answer == Held {
		w.message.take(first.Message, first.Arrival)
	}
	return first, first.Answer == Held
}

// Unmet says why the last Poll did not end the wait.
func (w *Wait) Unmet(run Run) Verdict {
	if w.message == nil {
		return w.Judge(run)
	}
	return w.message.nearest(w.message.matching(run), run, true)
}

// cameAt returns when the message by which a verdict holds is known to have arrived.
func cameAt(v Verdict) time.Duration {
	if v.Arrival == nil {
		return v.Message.AckedAt
	}
	return v.Arrival.At
}

// spent reports whether earlier waits have left nothing of a message for this one. It is quicker than follow.
func (c *messageCheck) spent(m *tally.Message) bool {
	if c.Acked || c.To == "" || len(m.Arrivals) == 0 {
		return c.taken(m, nil)
	}
	return !slices.ContainsFunc(m.Arrivals, func(got tally.Arrival) bool { return got.Node == c.to && !got.Taken })
}

// taken reports whether what this check would take of a message has met a wait. The arrival may be nil.
func (c *messageCheck) taken(m *tally.Message, got *tally.Arrival) bool {
	switch {
	case c.Acked:
		return m.AckTaken
	case c.To == "" || got == nil:
		return m.Taken
	}
	return got.Taken
}

func (c *messageCheck) take(m *tally.Message, got *tally.Arrival) {
	if c.Acked {
		m.AckTaken = true
		return
	}
	m.Taken = true
	if got != nil {
		got.Taken = true
	}
}
