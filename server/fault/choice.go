package fault

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/transports/link"
)

// choice is the fields by which a fault strikes only some of the frames or packets that it could.
type choice struct {
	// names is their kinds, or empty for all.
	names       []string
	probability *float64
	count       uint32
}

func (c choice) checkProbability() error {
	if p := c.probability; p != nil && !(*p > 0 && *p <= 1) {
		return apierr.Invalid.Errorf("probability %g is not above 0 and up to 1", *p)
	}
	return nil
}

func (c choice) checkFrames(w *World) error {
	return cmp.Or(c.checkProbability(), apierr.InProtocol("frame", c.names, w.roster.Protocol.FrameNames()))
}

func (c choice) checkPackets(w *World) error {
	return cmp.Or(c.checkProbability(), apierr.InProtocol("packet type", c.names, w.roster.Protocol.PacketTypes()))
}

// covers reports whether a frame or packet of that name could be struck. A token that is no frame has no name.
func (c choice) covers(name string) bool {
	return name != "" && (len(c.names) == 0 || slices.Contains(c.names, name))
}

// chooser returns a function that decides each frame or packet in turn, by its name.
func (c choice) chooser(env Env) func(name string) bool {
	struck := uint32(0)
	report := func() {
		if c.count > 0 {
			env.Remaining(c.count - struck)
		}
	}
	report()
	return func(name string) bool {
		if !c.covers(name) || c.count > 0 && struck == c.count {
			return false
		}
		if c.probability != nil && env.Random.Float64() >= *c.probability {
			return false
		}
		struck++
		report()
		return true
	}
}

// hasReceiver reports whether anyone is at the stream's far end.
func (s stream) hasReceiver() bool { return s.link.Attached() && (!s.toNode || s.Node.Running()) }

// frameStage takes the frames that a fault has chosen.
type frameStage struct {
	strike func(name string, frame link.Chunk)
	// flush may be nil.
	flush func()
}

// pickFrames starts a fault whose stage gets the frames that are chosen. The rest pass, and so do those that no one
// is there to get: they must not use up its count.
func (c choice) pickFrames(env Env, build func(stream) frameStage) (lift func()) {
	chooses := c.chooser(env)
	return env.insert(func(s stream) link.Stage {
		stage := build(s)
		pick := link.Func(func(token link.Chunk) {
			name := s.frameName(token)
			if s.hasReceiver() && chooses(name) {
				stage.strike(name, token)
			} else {
				s.next(token)
			}
		})
		if stage.flush == nil {
			return s.byToken(pick)
		}
		return s.byToken(flushing{pick, stage.flush})
	})
}

// frameTarget is met by a frame that chance has spared. One that is struck is told by Env.Fired.
func (c choice) frameTarget(env Env) Target {
	crosses := anyBytes(env).Meets
	return Target{
		Lacks: fmt.Sprintf("no such frame went between %s and an app while it was in force", env.Node.Name()),
		Meets: func(e *event.Event) bool {
			return c.probability != nil && crosses(e) && c.covers(env.link.Framing().Name(e.Data, e.ToNode))
		},
	}
}
