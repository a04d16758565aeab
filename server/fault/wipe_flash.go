package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

var wipeFlash = &Kind{
	scope:     onNode,
	momentary: true,
	start: func(env Env) (func(), error) {
		return nil, restart(env, roster.Restart{Why: "by a fault", Erase: true})
	},
	target: anAppThatLeft,

	draw: func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_WipeFlash{}} },
}
