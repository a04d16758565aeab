package check

import (
	"fmt"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func receives(a *pb.ReceivesAssertion, find Finder) (*Check, error) {
	node, err := find(a.GetNode())
	if err != nil {
		return nil, err
	}
	name, within := a.GetNode()+" receives a packet", a.GetWithin().AsDuration()
	if within > 0 {
		name += fmt.Sprintf(" within %v", within)
	}
	return &Check{Name: name, Awaits: []event.Kind{event.Transmitted}, Judge: func(run Run) Verdict {
		n := &run.Nodes[node]
		if n.Receptions == 0 {
			return verdict(false, "it has received nothing")
		}
		return verdict(within <= 0 || n.FirstHeard-run.Start <= within, "the first came at %v", brief(n.FirstHeard))
	}}, notNegative("receives", within)
}
