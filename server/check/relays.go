package check

import (
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func relays(a *pb.RelaysAssertion, find Finder) (*Check, error) {
	only, err := find.optional(a.GetNode())
	if err != nil {
		return nil, err
	}
	c := &Check{}
	switch {
	case a.AtMost == nil && a.GetAtLeast() == 0:
		return nil, apierr.Invalid.Errorf("a relays assertion needs at_most or at_least, or it cannot fail")
	case a.AtMost == nil:
		c.Name, c.Awaits = "at least "+plural(a.GetAtLeast(), "relay"), []event.Kind{event.Transmitted}
	case a.GetAtLeast() == 0:
		c.Name = "at most " + plural(a.GetAtMost(), "relay")
	default:
		c.Name = fmt.Sprintf("%d to %d relays", a.GetAtLeast(), a.GetAtMost())
	}
	if only != event.NoNode {
		c.Name += " by " + a.GetNode()
	}
	c.Judge = func(run Run) Verdict {
		counted := run.Nodes
		if only != event.NoNode {
			counted = counted[only : only+1]
		}
		var n uint64
		for i := range counted {
			n += counted[i].Relays
		}
		return verdict(n >= a.GetAtLeast() && (a.AtMost == nil || n <= a.GetAtMost()), "%s", plural(n, "relay"))
	}
	return c, nil
}
