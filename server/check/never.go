package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// roomPushes is how long a room is given to pass a post on to its members, one after another.
const roomPushes = 2 * time.Minute

// judgeNever holds if none of the messages arrived as asked, none still can, and at least one had its chance.
func (c *messageCheck) judgeNever(sent []*tally.Message, run Run) Verdict {
	var underWay []*tally.Message
	var tested *tally.Message
	var untested string
	for _, m := range sent {
		found := c.follow(m, run, false)
		switch {
		case found.Answer == Held:
			found.Answer = Failed
			return found.Verdict
		case found.Answer == Inconclusive:
			untested = cmp.Or(untested, found.Detail)
		case c.mayYetArrive(m, run):
			underWay = append(underWay, m)
		case found.stage > notArrived:
			tested = m
		default:
			why := c.noChance(m, run)
			if why == "" {
				tested = cmp.Or(tested, m)
			}
			untested = cmp.Or(untested, why)
		}
	}
	switch {
	case len(underWay) > 0:
		v := inconclusive("sent at %v and may still be on its way; run for longer", brief(underWay[0].SentAt))
		if tested != nil {
			underWay = append(underWay, tested)
		}
		v.Again = func(later Run) Verdict { return c.judgeNever(underWay, later) }
		return v
	case run.Forgotten > 0:
		return inconclusive("the oldest %s can no longer be checked", plural(run.Forgotten, "message"))
	case tested != nil:
		return verdict(true, "%s", c.follow(tested, run, false).Detail)
	}
	return inconclusive("%s", cmp.Or(untested, noneSent))
}

// isSentBy reports whether a line of traffic sends a message that the assertion is about.
func (c *messageCheck) isSentBy(line *pb.Traffic) bool {
	if c.From != "" && line.GetFrom() != c.From {
		return false
	}
	if line.GetCommand() != "" {
		return c.Text != "" && strings.Contains(line.GetCommand(), c.Text)
	}
	return strings.Contains(line.GetText(), c.Text)
}

// mayYetArrive reports whether a message that has not arrived as asked still can.
func (c *messageCheck) mayYetArrive(m *tally.Message, run Run) bool {
	if m.Outside || !c.inTime(run.Now-m.SentAt) {
		return false
	}
	if slices.ContainsFunc(m.Arrivals, func(got tally.Arrival) bool { return got.Node == c.to }) {
		return false
	}
	if m.To != "" && len(m.Arrivals) > 0 {
		first := m.Arrivals[0]
		return run.History.nodes[first.Node].role == pb.Role_ROLE_ROOM && run.Now < first.At+roomPushes
	}
	return run.History.onItsWay(m, run.Now)
}

// noChance says why a message that did not arrive proves nothing, or returns "".
func (c *messageCheck) noChance(m *tally.Message, run Run) string {
	if m.Outside {
		return "the bench did not see it sent"
	}
	if m.Departure == (tally.Span{}) {
		return fmt.Sprintf("%s took it at %v, and did not put it on the simulated air", m.From, brief(m.SentAt))
	}
	h, window := run.History, launchWindow(m)
	if c.within > 0 {
		window.End = min(window.End, m.SentAt+c.within)
	}
	receiver, named := c.to, c.to != event.NoNode
	if !named && m.To != "" {
		receiver, named = h.numbers[m.To] // follow has found it
	}
	if named && run.Nodes[receiver].Name == m.From {
		return fmt.Sprintf("%s sent it, and a node does not receive its own message", m.From)
	}
	if named {
		if h.onThroughout(receiver, window) {
			return ""
		}
		name := run.Nodes[receiver].Name
		return fmt.Sprintf("%s was off or not in the mesh as the message of %v went round", name, brief(m.SentAt))
	}
	for i, p := range h.nodes {
		if p.role == pb.Role_ROLE_COMPANION && run.Nodes[i].Name != m.From && h.onThroughout(int32(i), window) {
			return ""
		}
	}
	return fmt.Sprintf("no other companion was on as the message of %v went round", brief(m.SentAt))
}
