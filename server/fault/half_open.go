package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var halfOpen = &Kind{
	directions: eitherWay,
	start: func(env Env) (func(), error) {
		if !env.link.Attached() {
			return nil, errNoClient
		}
		remove := env.insert(halfOpenStage)
		if !env.goes(false) {
			return remove, nil // the client still hears of the node
		}
		lift := env.link.KeepHalfOpen(env.GetId())
		return func() {
			remove()
			lift()
		}, nil
	},

	group: pb.FaultGroup_FAULT_GROUP_OUTAGE,
	draw:  func(draw) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_HalfOpen{}} },
}

// halfOpenStage is silence until it is first flushed, which the end of the connection does.
func halfOpenStage(s stream) link.Stage {
	dead := true
	return s.byToken(flushing{flush: func() { dead = false }, Func: func(token link.Chunk) {
		if dead {
			token.Drop(s.GetId())
		} else {
			s.next(token)
		}
	}})
}
