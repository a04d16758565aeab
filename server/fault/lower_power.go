package fault

import (
	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

var lowerPower = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, _ *World) error { return checkLoss("lower_power", f.GetLowerPower().GetDb()) },
	start: func(env Env) (func(), error) {
		outward := event.Paths{Near: []int32{env.Node.ID()}, ToAll: true, OneWay: true}
		return addLoss(env, env.GetLowerPower().GetDb(), outward), nil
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
