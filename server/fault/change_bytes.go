package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var changeBytes = damage{
	choice: func(f *pb.Fault) choice {
		change := f.GetChangeBytes()
		return choice{change.GetFrames(), change.Probability, change.GetCount()}
	},
	harm: func(env Env, frame link.Chunk) link.Chunk {
		before, picked, after := pickByte(env, frame)
		picked.Data[0] ^= byte(1 + env.Random.IntN(255))
		picked.Changed(env.GetId())
		return before.Join(picked).Join(after)
	},
	verb: "changed a byte of",
	draw: func(d draw) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_ChangeBytes{ChangeBytes: &pb.ChangeBytesFault{Count: d.upTo(2)}}})
	},
}.kind()
