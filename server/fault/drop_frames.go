package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var dropFrames = damage{
	choice: func(f *pb.Fault) choice {
		drop := f.GetDropFrames()
		return choice{drop.GetFrames(), drop.Probability, drop.GetCount()}
	},
	harm: func(env Env, frame link.Chunk) link.Chunk {
		frame.Drop(env.GetId())
		return link.Chunk{}
	},
	verb: "dropped",
	draw: func(d draw) *pb.Fault {
		direction := d.direction()
		drop := &pb.DropFramesFault{Count: d.upTo(2)}
		return &pb.Fault{Direction: direction, Kind: &pb.Fault_DropFrames{DropFrames: drop}}
	},
}.kind()
