package fault

import "github.com/meshbenchd/meshbench/transports/link"

// harm returns what is left of a frame, and says what it did.
type harm func(env Env, frame link.Chunk) (left link.Chunk, what string)

// pickByte cuts a frame around one of its bytes.
func pickByte(env Env, frame link.Chunk) (before, picked, after link.Chunk) {
	before, rest := frame.Cut(env.Random.IntN(len(frame.Data)))
	picked, after = rest.Cut(1)
	return before, picked, after
}

func loseByte(env Env, frame link.Chunk) (link.Chunk, string) {
	before, picked, after := pickByte(env, frame)
	picked.Drop(env.GetId())
	return before.Join(after), "lost a byte of"
}

func changeByte(env Env, frame link.Chunk) (link.Chunk, string) {
	before, picked, after := pickByte(env, frame)
	picked.Data[0] ^= byte(1 + env.Random.IntN(255))
	picked.Changed(env.GetId())
	return before.Join(picked).Join(after), "changed a byte of"
}

func cutFrame(env Env, frame link.Chunk) (link.Chunk, string) {
	head, rest := frame.Cut(1 + env.Random.IntN(max(len(frame.Data)-1, 1)))
	rest.Drop(env.GetId())
	return head, "cut"
}

func dropFrame(env Env, frame link.Chunk) (link.Chunk, string) {
	frame.Drop(env.GetId())
	return link.Chunk{}, "dropped"
}

func damage(f frameChoice, probability *float64, world World, do harm) (Start, error) {
	return pickFrames(f, probability, world, func(s stream) (strike, func()) {
		return func(name string, frame link.Chunk) {
			left, what := do(s.Env, frame)
			s.Fired("%s %s", what, name)
			s.next(left)
		}, func() {}
	})
}
