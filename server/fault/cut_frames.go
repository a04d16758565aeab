package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var cutFrames = damage{
	choice: func(f *pb.Fault) choice {
		cut := f.GetCutFrames()
		return choice{cut.GetFrames(), cut.Probability, cut.GetCount()}
	},
	harm: func(env Env, frame link.Chunk) link.Chunk {
		head, rest := frame.Cut(1 + env.Random.IntN(max(len(frame.Data)-1, 1)))
		rest.Drop(env.GetId())
		return head
	},
	verb: "cut",
	draw: func(d draw) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_CutFrames{CutFrames: &pb.CutFramesFault{Count: d.upTo(2)}}})
	},
}.kind()
