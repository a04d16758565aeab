package check

import (
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func delivered(a *pb.DeliveredAssertion) (*Check, error) {
	if a.GetAtLeast() == 0 {
		return nil, apierr.Invalid.Errorf("a delivered assertion needs at_least, or it cannot fail")
	}
	return &Check{
		Name:   fmt.Sprintf("at least %d delivered", a.GetAtLeast()),
		Awaits: []event.Kind{event.Transmitted},
		Judge: func(run Run) Verdict {
			return verdict(run.Deliveries >= a.GetAtLeast(), "%s", plural(run.Deliveries, "first reception"))
		},
	}, nil
}
