package fault

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

var reset = &Kind{
	momentary: true,
	start: func(env Env) (func(), error) {
		if !env.link.Attached() {
			return nil, errNoClient
		}
		env.link.Reset()
		return nil, nil
	},

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Reset_{}} },
}
