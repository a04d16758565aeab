package fault

import (
	"slices"
)

// harm returns what is left of a frame, and says what it did.
type harm func(env Env, frame []byte) (left []byte, what string)

func loseByte(env Env, frame []byte) ([]byte, string) {
	i := env.Random.IntN(len(frame))
	return slices.Delete(frame, i, i+1), "lost a byte of"
}

func changeByte(env Env, frame []byte) ([]byte, string) {
	frame[env.Random.IntN(len(frame))] ^= byte(1 + env.Random.IntN(255))
	return frame, "changed a byte of"
}

func cutFrame(env Env, frame []byte) ([]byte, string) {
	return frame[:1+env.Random.IntN(max(len(frame)-1, 1))], "cut"
}

func dropFrame(Env, []byte) ([]byte, string) { return nil, "dropped" }

func damage(f frameChoice, probability *float64, world World, do harm) (Start, error) {
	return pickFrames(f, probability, world, func(s stream) (func(string, []byte), func()) {
		return func(name string, frame []byte) {
			left, what := do(s.Env, frame)
			s.Fired("%s %s", what, name)
			s.next(left)
		}, func() {}
	})
}
