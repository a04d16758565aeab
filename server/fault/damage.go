package fault

import (
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// damage is a kind that harms some frames as they pass.
type damage struct {
	choice func(f *pb.Fault) choice
	// harm returns what is left of a frame, and verb says what it did.
	harm func(env Env, frame link.Chunk) (left link.Chunk)
	verb string
	draw func(d draw) *pb.Fault
}

func (d damage) kind() *Kind {
	return &Kind{
		directions: eitherWay,
		check:      func(f *pb.Fault, w *World) error { return d.choice(f).checkFrames(w) },
		start:      func(env Env) (func(), error) { return d.choice(env.Fault).pickFrames(env, d.stage), nil },
		target:     func(env Env) Target { return d.choice(env.Fault).frameTarget(env) },
		group:      pb.FaultGroup_FAULT_GROUP_DAMAGE,
		draw:       d.draw,
	}
}

func (d damage) stage(s stream) frameStage {
	return frameStage{strike: func(name string, frame link.Chunk) {
		left := d.harm(s.Env, frame)
		s.Fired("%s %s", d.verb, name)
		s.next(left)
	}}
}

// pickByte cuts a frame around one of its bytes.
func pickByte(env Env, frame link.Chunk) (before, picked, after link.Chunk) {
	before, rest := frame.Cut(env.Random.IntN(len(frame.Data)))
	picked, after = rest.Cut(1)
	return before, picked, after
}
