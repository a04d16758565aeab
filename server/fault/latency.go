package fault

import (
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

type latencyStage struct {
	link.Delay
	wait func() time.Duration
}

func (l *latencyStage) Write(c link.Chunk) { l.Hold(c, l.Clock.Now()+l.wait()) }

func latency(f *pb.LatencyFault) (Start, error) {
	delay, jitter := f.GetDelay().AsDuration(), f.GetJitter().AsDuration()
	if delay < 0 || jitter < 0 {
		return nil, apierr.Invalid.Errorf("latency cannot have a negative delay or jitter")
	}
	return inStream(func(s stream) link.Stage {
		return &latencyStage{s.delay(), func() time.Duration { return delay + time.Duration(s.Random.Int64N(int64(jitter)+1)) }}
	}), positive("latency", "a delay or a jitter", max(delay, jitter))
}
