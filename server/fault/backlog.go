package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var backlog = &Kind{
	scope:     onNode,
	momentary: true,
	standing:  true,
	check:     func(f *pb.Fault, _ *World) error { return checkMadeUp("backlog", f.GetBacklog().GetCount()) },
	start: onCompanion(func(env Env, driver nodes.Breakable) func() {
		first := firstMadeUp(env)
		for i := range int(cmp.Or(env.GetBacklog().GetCount(), 10)) {
			env.Node.Deliver(driver.Backlog(first + i))
		}
		return nil
	}),
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_STATE,
	needs: aCompanion,
	draw: func(d draw) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_Backlog{Backlog: &pb.BacklogFault{Count: d.upTo(20)}}}
	},
}
