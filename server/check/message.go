package check

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

const noneSent = "no such message was sent"

// messageCheck holds if any matching message arrived as asked; with `never`, if one was sent and none did.
type messageCheck struct {
	*pb.MessageAssertion
	to     int32
	within time.Duration
	// since is the time that an arrival must be later than.
	since time.Duration
	// reported says that an acknowledgement does not stand for an arrival.
	reported bool
	// only, if set, narrows the messages that it is about.
	only func(*tally.Message) bool
}

// finding is the verdict on one message, and how far that got.
type finding struct {
	Verdict
	stage stage
}

type stage int

const (
	alreadyTaken stage = iota + 1
	notArrived
	outOfBounds // too late, or over too many hops
	arrived
	acknowledged
)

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
	m := &messageCheck{MessageAssertion: a, to: to, within: a.GetWithin().AsDuration(), since: -1}
	return m.check(), notNegative("message", m.within)
}

func (c *messageCheck) check() *Check {
	check := &Check{Name: c.name(), Judge: c.judge, message: c}
	if c.Never {
		check.brokenBy = c.isSentBy
	} else {
		check.Awaits = []event.Kind{event.MessageDelivered, event.MessageAcked}
	}
	return check
}

func (c *messageCheck) name() string {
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

func (c *messageCheck) matches(m *tally.Message) bool {
	return (c.From == "" || m.From == c.From) && strings.Contains(m.Text, c.Text) && (c.only == nil || c.only(m))
}

// matching returns the messages that the assertion is about, oldest first.
func (c *messageCheck) matching(run Run) (sent []*tally.Message) {
	for _, m := range run.candidates(c.From, c.Text) {
		if c.matches(m) {
			sent = append(sent, m)
		}
	}
	return sent
}

func (c *messageCheck) judge(run Run) Verdict {
	if c.Never {
		return c.judgeNever(c.matching(run), run)
	}
	v := c.nearest(c.matching(run), run, false)
	if v.Answer == Failed && run.Forgotten > 0 {
		return inconclusive("%s, but the oldest %s can no longer be checked",
			v.Detail, plural(run.Forgotten, "message"))
	}
	return v
}

// nearest returns the verdict on the first message that arrived as asked, or else on the one that came nearest.
// Of those that came as near, a check tells of the oldest and a wait of the newest.
func (c *messageCheck) nearest(sent []*tally.Message, run Run, waiting bool) Verdict {
	nearest := finding{Verdict: verdict(false, noneSent)}
	for _, m := range sent {
		found := c.follow(m, run, waiting)
		if found.Answer == Held {
			return found.Verdict
		}
		if found.stage > nearest.stage || waiting && found.stage == nearest.stage {
			nearest = found
		}
	}
	return nearest.Verdict
}

// follow judges one message. For a wait, what has met an earlier one does not count.
func (c *messageCheck) follow(m *tally.Message, run Run, waiting bool) finding {
	found := c.followArrivals(m, run)
	if found.stage > notArrived && waiting && c.taken(m, found.Arrival) {
		detail := "the one sent at %v met an earlier wait, and no other was sent"
		return finding{verdict(false, detail, brief(m.SentAt)), alreadyTaken}
	}
	found.Message, found.MessageTo = m, cmp.Or(c.To, m.To)
	return found
}

func (c *messageCheck) followArrivals(m *tally.Message, run Run) (best finding) {
	unreported := len(m.Arrivals)+len(m.Discards) == 0
	if !c.reported && unreported && m.Acked && m.To != "" && (c.To == "" || c.To == m.To) {
		return c.byAcknowledgement(m)
	}
	for i := range m.Arrivals {
		got := &m.Arrivals[i]
		if c.to != event.NoNode && got.Node != c.to || got.At <= c.since {
			continue
		}
		found := c.byArrival(got, run)
		found.Arrival = got
		if found.Answer == Held {
			return found
		}
		if found.stage > best.stage {
			best = found
		}
	}
	if best.stage > 0 {
		return best
	}
	if found, discarded := c.byDiscard(m, run); discarded {
		return found
	}
	if why := c.unobservable(m, run); why != "" {
		return finding{inconclusive("%s", why), notArrived}
	}
	return finding{verdict(false, "sent at %v and has not arrived", brief(m.SentAt)), notArrived}
}

// byAcknowledgement judges a message to a node that tells no one what it has got, such as a real radio.
func (c *messageCheck) byAcknowledgement(m *tally.Message) finding {
	took := m.AckedAt - m.SentAt
	switch {
	case c.MaxHops != nil:
		return finding{inconclusive("acknowledged in %v, but %s does not report the hops", brief(took), m.To), arrived}
	case c.Never && !c.inTime(took):
		v := inconclusive("acknowledged in %v, but %s does not report when it came", brief(took), m.To)
		return finding{v, arrived}
	}
	return finding{verdict(c.inTime(took), "acknowledged in %v", brief(took)), arrived}
}

func (c *messageCheck) byArrival(got *tally.Arrival, run Run) finding {
	m, name := got.Message, run.Nodes[got.Node].Name
	took := got.At - m.SentAt
	found := fmt.Sprintf("reached %s in %v", name, brief(took))
	if got.Hops >= 0 {
		found += " over " + plural(got.Hops, "hop")
	}
	switch {
	case !c.inTime(took) || c.MaxHops != nil && int64(got.Hops) > int64(c.GetMaxHops()):
		return finding{verdict(false, "%s", found), outOfBounds}
	case c.MaxHops != nil && got.Hops < 0:
		return finding{inconclusive("%s, but it does not report the hops of a direct message", found), outOfBounds}
	case m.Outside && c.within > 0:
		v := inconclusive("reached %s at %v, but the bench did not see it sent", name, brief(got.At))
		return finding{v, outOfBounds}
	case !c.Acked:
		return finding{verdict(true, "%s", found), arrived}
	case !m.Acked:
		return finding{verdict(false, "%s, and has not been acknowledged", found), arrived}
	}
	took = m.AckedAt - m.SentAt
	return finding{verdict(c.inTime(took), "%s, acknowledged in %v", found, brief(took)), acknowledged}
}

// unobservable says why the bench would not know if the message had arrived, or returns "".
func (c *messageCheck) unobservable(m *tally.Message, run Run) string {
	node, known := c.to, true
	if node == event.NoNode && m.To == "" {
		return ""
	} else if node == event.NoNode {
		node, known = run.History.numbers[m.To]
	}
	if !known {
		return fmt.Sprintf("it is for %s, which is no node of the session", m.To)
	}
	role, name := run.History.nodes[node].role, run.Nodes[node].Name
	if role == pb.Role_ROLE_COMPANION || role == pb.Role_ROLE_ROOM && m.To == name {
		return ""
	}
	return fmt.Sprintf("the %s %s does not read such a message, even if it hears or relays it; "+
		"name a companion, or assert on its packets with receives or relays", codec.Word(role), name)
}

func (c *messageCheck) inTime(took time.Duration) bool { return c.within <= 0 || took <= c.within }
