package check

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func ready(a *pb.ReadyAssertion, find Finder) (*Check, error) {
	node, err := find(a.GetNode())
	if err != nil {
		return nil, err
	}
	name, times := "the app at "+a.GetNode()+" becomes ready", max(a.GetTimes(), 1)
	if times > 1 {
		name += " " + plural(times, "time")
	}
	return &Check{Name: name, Awaits: []event.Kind{event.Noted}, Judge: func(run Run) Verdict {
		n := &run.Nodes[node]
		return verdict(n.TimesReady >= times, "%s, and ready on %d", plural(n.Attachments, "attachment"), n.TimesReady)
	}}, nil
}
