package fault

import (
	"cmp"
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports/link"
)

// chance is the fields by which a fault strikes only some of what it could.
type chance struct {
	probability *float64
	count       uint32
}

func (c chance) check() error {
	if p := c.probability; p != nil && !(*p > 0 && *p <= 1) {
		return apierr.Invalid.Errorf("probability %g is not above 0 and up to 1", *p)
	}
	return nil
}

// striker returns a function that decides each case in turn.
func (c chance) striker(env Env) func() bool {
	struck := uint32(0)
	return func() bool {
		if c.count > 0 && struck == c.count || c.probability != nil && env.Random.Float64() >= *c.probability {
			return false
		}
		struck++
		return true
	}
}

// frameChoice is a fault that picks frames.
type frameChoice interface {
	GetFrames() []string
	GetCount() uint32
}

// strike takes a frame that a fault has chosen, with its name.
type strike func(name string, frame link.Chunk)

// pickFrames starts a fault whose stage, a strike and its Flush, gets the frames that are chosen. The rest pass.
func pickFrames(f frameChoice, probability *float64, world World, stage func(stream) (strike, func())) (Start, error) {
	c := chance{probability, f.GetCount()}
	if err := cmp.Or(c.check(), apierr.InProtocol("frame", f.GetFrames(), world.Protocol().FrameNames())); err != nil {
		return nil, err
	}
	return func(env Env) (func(), error) {
		strikes := c.striker(env)
		return inStream(func(s stream) link.Stage {
			strike, flush := stage(s)
			return link.Tokens(s.framing.Split(s.toNode), picker{flush: flush, Func: func(token link.Chunk) {
				name := s.framing.Name(token.Data, s.toNode)
				if name != "" && matches(f.GetFrames(), name) && strikes() {
					strike(name, token)
				} else {
					s.next(token)
				}
			}}, s.next)
		})(env)
	}, nil
}

type picker struct {
	link.Func
	flush func()
}

func (p picker) Flush() { p.flush() }

func matches(chosen []string, name string) bool {
	return len(chosen) == 0 || slices.Contains(chosen, name)
}
