package fault

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

var stray = &Kind{
	directions: towardApp,
	momentary:  true,
	start: func(env Env) (func(), error) {
		framing := env.link.Framing()
		return nil, env.write(framing.Wrap(framing.Stray(), false), false)
	},

	group: pb.FaultGroup_FAULT_GROUP_NOISE,
	draw:  func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Stray{}} },
}
