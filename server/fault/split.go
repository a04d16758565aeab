package fault

import (
	"cmp"
	"math/rand/v2"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var split = &Kind{
	directions: eitherWay,
	check:      func(f *pb.Fault, _ *World) error { return positive("split", "a gap", splitGap(f)) },
	start: inStream(func(s stream) link.Stage {
		return &splitStage{s.delay(), s.Random, cmp.Or(s.GetSplit().GetSize(), 3), splitGap(s.Fault)}
	}),
	target: anyBytes,

	group: pb.FaultGroup_FAULT_GROUP_TIMING,
	draw: func(d draw) *pb.Fault {
		return d.shaping(&pb.Fault{Kind: &pb.Fault_Split{Split: &pb.SplitFault{Size: 1 + d.upTo(19)}}})
	},
}

func splitGap(f *pb.Fault) time.Duration { return cmp.Or(f.GetSplit().GetGap().AsDuration(), ms) }

type splitStage struct {
	link.Delay
	random  *rand.Rand
	longest uint32
	gap     time.Duration
}

func (s *splitStage) Write(c link.Chunk) {
	for len(c.Data) > 0 {
		var piece link.Chunk
		piece, c = c.Cut(1 + int(s.random.Uint32N(s.longest)))
		s.Hold(piece, s.Last()+s.gap)
	}
}
