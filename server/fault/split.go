package fault

import (
	"cmp"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

type splitStage struct {
	link.Delay
	size func() int
	gap  time.Duration
}

func (s *splitStage) Write(c link.Chunk) {
	for len(c.Data) > 0 {
		var piece link.Chunk
		piece, c = c.Cut(s.size())
		s.Hold(piece, s.Last()+s.gap)
	}
}

func split(f *pb.SplitFault) (Start, error) {
	size, gap := cmp.Or(f.GetSize(), 3), cmp.Or(f.GetGap().AsDuration(), time.Millisecond)
	return inStream(func(s stream) link.Stage {
		return &splitStage{s.delay(), func() int { return 1 + int(s.Random.Uint32N(size)) }, gap}
	}), positive("split", "a gap", gap)
}
