package fault

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var silentPowerCut = &Kind{
	start: func(env Env) (func(), error) {
		if !env.link.OverNetwork() {
			return nil, apierr.State.Errorf(
				"%s is not served over TCP, and on other links an app learns of a loss of power; use power_cut",
				env.Node.Name())
		}
		return cutPower(env, func(env Env) func() { return env.link.CutSilently(env.GetId()) })
	},
	target: anApp,

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	needs: &need{(*Site).GetOverNetwork, "needs a TCP endpoint"},
	draw:  func(d draw) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_SilentPowerCut{}}) },
}
