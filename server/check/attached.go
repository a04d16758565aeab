package check

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func attached(a *pb.AttachedAssertion, find Finder) (*Check, error) {
	node, err := find(a.GetNode())
	if err != nil {
		return nil, err
	}
	name, times := "a client attaches to "+a.GetNode(), max(a.GetTimes(), 1)
	if times > 1 {
		name += " " + plural(times, "time")
	}
	if a.AtMost != nil {
		name += ", and at most " + plural(a.GetAtMost(), "time")
	}
	return &Check{Name: name, Awaits: []event.Kind{event.Noted}, Judge: func(run Run) Verdict {
		n := run.Nodes[node].Attachments
		return verdict(n >= times && (a.AtMost == nil || n <= a.GetAtMost()), "%s", plural(n, "attachment"))
	}}, nil
}
