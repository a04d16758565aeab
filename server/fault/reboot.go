package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

var reboot = &Kind{
	scope:     onNode,
	momentary: true,
	start: func(env Env) (func(), error) {
		if env.GetReboot().GetLoseClock() {
			return nil, restartWithoutClock(env)
		}
		return nil, restart(env, roster.Restart{Why: "by a fault"})
	},
	target: anAppThatLeft,

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Reboot{}} },
}

// restart cycles the node's power, with the fault as the cause of what that loses.
func restart(env Env, how roster.Restart) error {
	n := env.Node
	if err := cmp.Or(n.Switchable(), n.Ready()); err != nil {
		return err
	}
	if how.Erase {
		n.Checkpoint()
	}
	unmark := n.Station().CutBy(env.GetId())
	defer unmark()
	return n.Restart(how)
}

func restartWithoutClock(env Env) error {
	driver, err := companionDriver(env.Node)
	if err != nil {
		return err
	}
	if _, ok := driver.(nodes.ClockLoser); !ok {
		return apierr.Unsupported.Errorf(
			"the bench always sets the clock of a %s node as it starts; leave lose_clock out",
			env.roster.Protocol.Name())
	}
	return restart(env, roster.Restart{Why: "by a fault, without its clock", Boot: nodes.Boot{LoseClock: true}})
}
