package fault

import (
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var fullContacts = &Kind{
	scope:     onNode,
	momentary: true,
	standing:  true,
	check: func(f *pb.Fault, _ *World) error {
		return checkMadeUp("full_contacts", f.GetFullContacts().GetCount())
	},
	start: onCompanion(func(env Env, driver nodes.Breakable) func() {
		driver.FillContacts(int(env.GetFullContacts().GetCount()), env.Failed)
		return nil
	}),
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_STATE,
	needs: aCompanion,
	draw:  func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_FullContacts{}} },
}
