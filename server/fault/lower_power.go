package fault

import (
	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var lowerPower = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, _ *World) error { return checkLoss("lower_power", f.GetLowerPower().GetDb()) },
	start: func(env Env) (func(), error) {
		sender := env.Node.ID()
		return addLoss(env, env.GetLowerPower().GetDb(), func(from, _ int32) bool { return from == sender }), nil
	},
	target: func(env Env) Target {
		sent := func(t *engine.Transmission) bool { return t.From == env.Node.ID() }
		return packets(env, env.Node.Name()+" sent no packet", sent)
	},

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	draw: func(d draw) *pb.Fault {
		lower := &pb.LowerPowerFault{Db: float64(5 + d.upTo(35))}
		return d.brief(&pb.Fault{Kind: &pb.Fault_LowerPower{LowerPower: lower}})
	},
}
