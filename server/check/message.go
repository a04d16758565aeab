package check

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// messageCheck holds if any matching message arrived as asked; with `never`, if one was sent and none did.
type messageCheck struct {
	*pb.MessageAssertion
	to     int32
	within time.Duration
}

func message(a *pb.MessageAssertion, find Finder) (*Check, error) {
	if _, err := find.optional(a.GetFrom()); err != nil {
		return nil, err
	}
	to, err := find.optional(a.GetTo())
	if err != nil {
		return nil, err
	}
	if a.GetNever() && a.GetAcked() {
		return nil, apierr.Invalid.Errorf("a message assertion cannot have both never and acked")
	}
	m := messageCheck{a, to, a.GetWithin().AsDuration()}
	c := &Check{Name: m.name(), Judge: m.judge}
	if !a.GetNever() {
		c.Awaits = []event.Kind{event.MessageDelivered, event.MessageAcked}
	}
	return c, nil
}

func (c messageCheck) name() string {
	words := []string{"a message"}
	add := func(when bool, format string, args ...any) {
		if when {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	if c.Text != "" {
		words[0] = fmt.Sprintf("%q", c.Text)
	}
	add(c.From != "", "from %s", c.From)
	add(c.Never, "never")
	add(c.To != "", "reaches %s", c.To)
	add(c.To == "", "arrives")
	add(c.MaxHops != nil, "in at most %s", plural(c.GetMaxHops(), "hop"))
	add(c.Acked, "and is acknowledged")
	add(c.within > 0, "within %v", c.within)
	return strings.Join(words, " ")
}

func (c messageCheck) judge(run Run) Verdict {
	nearest, progress := verdict(false, "no such message was sent"), -1
	for _, m := range run.Messages {
		if c.From != "" && m.From != c.From || !strings.Contains(m.Text, c.Text) {
			continue
		}
		v, steps := c.follow(m, run)
		if v.Passed && !c.Never {
			return v
		}
		v.Trace, v.TraceTo = m.Text, cmp.Or(c.To, m.To)
		if v.Passed {
			v.Passed = false
			return v
		}
		if steps > progress {
			nearest, progress = v, steps
		}
	}
	switch {
	case run.Forgotten > 0:
		return verdict(false, "%s, but the oldest %s can no longer be checked", nearest.Detail, plural(run.Forgotten, "message"))
	case c.Never && progress >= 0:
		return verdict(true, "%s", nearest.Detail)
	}
	return nearest
}

// follow judges one message, and counts the conditions that it met before one that it did not.
func (c messageCheck) follow(m *tally.Message, run Run) (Verdict, int) {
	best, steps := verdict(false, "sent at %v and has not arrived", brief(m.SentAt)), 0
	if len(m.Arrivals) == 0 && m.Acked && (c.To == "" || c.To == m.To) && m.To != "" {
		// A room or a real radio tells no one what it has got. Its acknowledgement is the proof.
		took := m.AckedAt - m.SentAt
		return verdict(c.inTime(took) && c.MaxHops == nil, "acknowledged in %v", brief(took)), 1
	}
	for _, got := range m.Arrivals {
		if c.to != event.NoNode && got.Node != c.to {
			continue
		}
		took := got.At - m.SentAt
		found := fmt.Sprintf("reached %s in %v over %s", run.Nodes[got.Node].Name, brief(took), plural(got.Hops, "hop"))
		switch {
		case !c.inTime(took) || c.MaxHops != nil && uint32(got.Hops) > c.GetMaxHops():
			if steps < 1 {
				best, steps = verdict(false, "%s", found), 1
			}
		case !c.Acked:
			return verdict(true, "%s", found), 2
		case !m.Acked:
			best, steps = verdict(false, "%s, and has not been acknowledged", found), 2
		default:
			took = m.AckedAt - m.SentAt
			return verdict(c.inTime(took), "%s, acknowledged in %v", found, brief(took)), 3
		}
	}
	return best, steps
}

func (c messageCheck) inTime(took time.Duration) bool { return c.within <= 0 || took <= c.within }
