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

func counted(kind, noun string, a bounds, atMost *uint64, find Finder, of func(*tally.Node) uint64) (*Check, error) {
	only, err := find.optional(a.GetNode())
	if err != nil {
		return nil, err
	}
	c, atLeast := &Check{}, a.GetAtLeast()
	switch {
	case atMost == nil && atLeast == 0:
		return nil, apierr.Invalid.Errorf("a %s assertion needs at_least or at_most, or it cannot fail", kind)
	case atMost == nil:
		c.Name, c.Awaits = "at least "+plural(atLeast, noun), []event.Kind{event.Transmitted}
	case atLeast == 0:
		c.Name = "at most " + plural(*atMost, noun)
	default:
		c.Name = fmt.Sprintf("%d to %s", atLeast, plural(*atMost, noun))
	}
	if only != event.NoNode {
		c.Name += " by " + a.GetNode()
	}
	c.Judge = func(run Run) Verdict {
		nodes := run.Nodes
		if only != event.NoNode {
			nodes = nodes[only : only+1]
		}
		var n uint64
		for i := range nodes {
			n += of(&nodes[i])
		}
		return verdict(n >= atLeast && (atMost == nil || n <= *atMost), "%s", plural(n, noun))
	}
	return c, nil
}
