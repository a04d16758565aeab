package check

import (
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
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
	// idle says why the count at a node, or over the mesh for event.NoNode, could not have risen; or returns "".
	idle func(run Run, node int32) string
}

var deliveries = counter{
	kind: "delivered", noun: "first reception",
	of: func(n *tally.Node) uint64 { return n.Deliveries }, idle: nothingSent,
}

var relays = counter{
	kind: "relays", noun: "relay",
	of: func(n *tally.Node) uint64 { return n.Relays }, idle: nothingToRelay,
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
	c.Judge = func(run Run) Verdict {
		n := run.sum(only, k.of)
		if n == 0 && atLeast == 0 {
			if why := k.idle(run, only); why != "" {
				return inconclusive("%s", why)
			}
		}
		return verdict(n >= atLeast && (atMost == nil || n <= *atMost), "%s", plural(n, k.noun))
	}
	return c, nil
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
