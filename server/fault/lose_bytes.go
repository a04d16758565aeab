package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var loseBytes = damage{
	choice: func(f *pb.Fault) choice {
		lose := f.GetLoseBytes()
		return choice{lose.GetFrames(), lose.Probability, lose.GetCount()}
	},
	harm: func(env Env, frame link.Chunk) link.Chunk {
		before, picked, after := pickByte(env, frame)
		picked.Drop(env.GetId())
		return before.Join(after)
	},
	verb: "lost a byte of",
	draw: func(d draw) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_LoseBytes{LoseBytes: &pb.LoseBytesFault{Count: d.upTo(2)}}})
	},
}.kind()
