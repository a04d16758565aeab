package fault

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

var unplug = &Kind{
	start:  func(env Env) (func(), error) { return env.link.Unplug(env.GetId()) },
	target: anApp,

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(d draw) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_Unplug{}}) },
}
