package check

import (
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// bounds is an assertion that a count, at one node or over the whole mesh, lies in a range.
type bounds interface {
	GetAtLeast() uint64
	GetNode() string
}

// counter is something that each node has a count of.
type counter struct {
	kind, noun string
	of         func(*tally.Node) uint64
	// oldest is when the oldest packet in a node's count began.
	oldest func(*tally.Node) time.Duration
	// idle says why the count at a node, or over the mesh for event.NoNode, could not have risen; or returns "".
	idle func(run Run, node int32) string
}

var deliveries = counter{
	kind: "delivered", noun: "first reception",
	of: func(n *tally.Node) uint64 { return n.Deliveries }, idle: nothingSent,
	oldest: func(n *tally.Node) time.Duration { return n.OldestDelivered },
}

var relays = counter{
	kind: "relays", noun: "relay",
	of: func(n *tally.Node) uint64 { return n.Relays }, idle: nothingToRelay,
	oldest: func(n *tally.Node) time.Duration { return n.OldestRelayed },
}

func (k counter) check(a bounds, atMost *uint64, find Finder) (*Check, error) {
	only, err := find.optional(a.GetNode())
	if err != nil {
		return nil, err
	}
	c, atLeast := &Check{}, a.GetAtLeast()
	switch {
	case atMost == nil && atLeast == 0:
		return nil, apierr.Invalid.Errorf("a %s assertion needs at_least or at_most, or it cannot fail", k.kind)
	case atMost == nil:
		c.Name, c.Awaits = "at least "+plural(atLeast, k.noun), []event.Kind{event.Transmitted}
	case atLeast == 0:
		c.Name = "at most " + plural(*atMost, k.noun)
	default:
		c.Name = fmt.Sprintf("%d to %s", atLeast, plural(*atMost, k.noun))
	}
	if only != event.NoNode {
		c.Name += " by " + a.GetNode()
	}
	if atMost != nil {
		c.brokenBy = func(*pb.Traffic) bool { return true }
	}
	c.Judge = func(run Run) Verdict {
		n := run.sum(only, k.of)
		if n == 0 && atLeast == 0 && *atMost == 0 {
			return k.judgeNone(only, run.Now, run)
		}
		if n == 0 && atLeast == 0 {
			if why := k.idle(run, only); why != "" {
				return inconclusive("%s", why)
			}
		}
		return verdict(n >= atLeast && (atMost == nil || n <= *atMost), "%s", plural(n, k.noun))
	}
	return c, nil
}

// judgeNone is for a count that must be 0, and was at the run's end. As with `never`, the packets that were
// going round then still count. Later ones do not.
func (k counter) judgeNone(only int32, end time.Duration, run Run) Verdict {
	late := run.sum(only, func(n *tally.Node) uint64 {
		if k.oldest(n) > end {
			return 0
		}
		return k.of(n)
	})
	if late > 0 {
		return verdict(false, "%s, just after the end: a packet was still on its way", plural(late, k.noun))
	}
	v, settled := verdict(true, "%s", plural(0, k.noun)), run.AtRest(end, run.Now)
	if why := k.idle(run, only); why != "" {
		v = inconclusive("%s", why)
	} else if !settled && !run.FirstAtRest(run.Now) {
		v = inconclusive("the first packet may still be on its way; run for longer")
	}
	if !settled {
		v.Again = func(later Run) Verdict { return k.judgeNone(only, end, later) }
	}
	return v
}

// sum returns a count at one node, or over the mesh for event.NoNode.
func (run Run) sum(only int32, of func(*tally.Node) uint64) (n uint64) {
	if only != event.NoNode {
		return of(&run.Nodes[only])
	}
	for i := range run.Nodes {
		n += of(&run.Nodes[i])
	}
	return n
}

// nothingSent finds a mesh that was silent, or a node that was there for no packet of another.
func nothingSent(run Run, node int32) string {
	switch {
	case run.History.transmissions == 0:
		return "nothing was sent on the simulated air"
	case node != event.NoNode && run.History.witnessed(node) <= run.Nodes[node].Transmissions:
		return fmt.Sprintf("no other node sent anything while %s was on", run.Nodes[node].Name)
	}
	return ""
}

func nothingToRelay(run Run, node int32) string {
	switch {
	case run.sum(node, func(n *tally.Node) uint64 { return n.Receptions }) > 0:
		return ""
	case node == event.NoNode:
		return "no node received a packet, so there was none to relay"
	}
	return run.Nodes[node].Name + " received no packet, so it had none to relay"
}
