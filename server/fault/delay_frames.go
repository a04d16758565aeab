package fault

import (
	"cmp"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var delayFrames = &Kind{
	directions: eitherWay,
	check: func(f *pb.Fault, w *World) error {
		wait := f.GetDelayFrames().GetDelay().AsDuration()
		return cmp.Or(positive("delay_frames", "a delay", wait), delayed(f).checkFrames(w))
	},
	start:  func(env Env) (func(), error) { return delayed(env.Fault).pickFrames(env, delayStage), nil },
	target: func(env Env) Target { return delayed(env.Fault).frameTarget(env) },

	group: pb.FaultGroup_FAULT_GROUP_DAMAGE,
	draw: func(d draw) *pb.Fault {
		delay := &pb.DelayFramesFault{Count: d.upTo(2), Delay: d.span(50*ms, time.Second)}
		return toApp(&pb.Fault{Kind: &pb.Fault_DelayFrames{DelayFrames: delay}})
	},
}

func delayed(f *pb.Fault) choice {
	delay := f.GetDelayFrames()
	return choice{delay.GetFrames(), delay.Probability, delay.GetCount()}
}

func delayStage(s stream) frameStage {
	delay, wait := s.delay(), s.GetDelayFrames().GetDelay().AsDuration()
	return frameStage{flush: delay.Flush, strike: func(name string, frame link.Chunk) {
		s.Fired("held %s for %v", name, wait)
		delay.Hold(frame, s.Now()+wait)
	}}
}
