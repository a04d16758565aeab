package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

func delayFrames(f *pb.DelayFramesFault, world World) (Start, error) {
	wait := f.GetDelay().AsDuration()
	if err := positive("delay_frames", "a delay", wait); err != nil {
		return nil, err
	}
	return pickFrames(f, f.Probability, world, func(s stream) (strike, func()) {
		delay := s.delay()
		return func(name string, frame link.Chunk) {
			s.Fired("held %s for %v", name, wait)
			delay.Hold(frame, s.Now()+wait)
		}, delay.Flush
	})
}
