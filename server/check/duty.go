package check

import (
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func dutyBelow(a *pb.DutyAssertion, find Finder) (*Check, error) {
	if !(a.GetPercent() > 0 && a.GetPercent() <= 100) {
		return nil, apierr.Invalid.Errorf(
			"a duty_below assertion needs a percent above 0 and up to 100, not %g",
			a.GetPercent(),
		)
	}
	only, err := find.optional(a.GetNode())
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("duty cycle below %g%%", a.GetPercent())
	if only != event.NoNode {
		name = a.GetNode() + " has a " + name
	}
	return &Check{Name: name, Judge: func(run Run) Verdict {
		if why := couldNotSend(run, only); why != "" {
			return inconclusive("%s", why)
		}
		busiest := &run.Nodes[max(only, 0)]
		for i := range run.Nodes {
			if only == event.NoNode && run.Nodes[i].Airtime > busiest.Airtime {
				busiest = &run.Nodes[i]
			}
		}
		duty := busiest.DutyPercent(run.Now - run.Start)
		return verdict(duty < a.GetPercent(), "%.1f%% at %s", duty, busiest.Name)
	}}, nil
}

// couldNotSend says why the run gave a node, or the mesh for event.NoNode, no occasion to send; or returns "".
func couldNotSend(run Run, node int32) string {
	switch {
	case node == event.NoNode:
	case run.History.nodes[node].role == pb.Role_ROLE_EMITTER:
		return run.Nodes[node].Name + " is an emitter, whose noise is not counted"
	case run.Nodes[node].Transmissions > 0:
		return ""
	}
	return nothingSent(run, node)
}
