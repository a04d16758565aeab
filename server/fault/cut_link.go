package fault

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

var cutLink = &Kind{
	scope:  onNode,
	check:  func(f *pb.Fault, w *World) error { return checkLink(f.GetCutLink(), w) },
	start:  func(env Env) (func(), error) { return addLinkLoss(env, env.GetCutLink(), cutDB) },
	target: func(env Env) Target { return linkTarget(env, env.GetCutLink()) },

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	needs: aLink,
	draw: func(d draw) *pb.Fault {
		l := pick(d, d.site.GetLinks())
		cut := &pb.CutLinkFault{To: l.GetTo(), OneWay: d.either()}
		return d.brief(&pb.Fault{Node: l.GetFrom(), Kind: &pb.Fault_CutLink{CutLink: cut}})
	},
}
