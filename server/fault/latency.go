package fault

import (
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var latency = &Kind{
	directions: eitherWay,
	check: func(f *pb.Fault, _ *World) error {
		delay, jitter := f.GetLatency().GetDelay().AsDuration(), f.GetLatency().GetJitter().AsDuration()
		if delay < 0 || jitter < 0 {
			return apierr.Invalid.Errorf("latency cannot have a negative delay or jitter")
		}
		return positive("latency", "a delay or a jitter", max(delay, jitter))
	},
	start:  inStream(func(s stream) link.Stage { return &latencyStage{s.delay(), s.GetLatency(), s.Random} }),
	target: anyBytes,

	group: pb.FaultGroup_FAULT_GROUP_TIMING,
	draw: func(d draw) *pb.Fault {
		late := &pb.LatencyFault{Delay: d.span(5*ms, 200*ms), Jitter: d.span(ms, 100*ms)}
		return d.shaping(&pb.Fault{Kind: &pb.Fault_Latency{Latency: late}})
	},
}

type latencyStage struct {
	link.Delay
	late   *pb.LatencyFault
	random *rand.Rand
}

func (l *latencyStage) Write(c link.Chunk) {
	jitter := time.Duration(l.random.Int64N(int64(l.late.GetJitter().AsDuration()) + 1))
	l.Hold(c, l.Clock.Now()+l.late.GetDelay().AsDuration()+jitter)
}
