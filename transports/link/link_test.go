package link_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

// lines splits a stream after each line feed.
func lines(data []byte, _ bool) (int, []byte, error) {
	size := bytes.IndexByte(data, '\n') + 1
	return size, data[:size], nil
}

// hoarder holds what it is given, and now and then lets some bytes on.
type hoarder struct {
	random *rand.Rand
	next   func(link.Chunk)
	held   link.Chunk
}

func (h *hoarder) Write(c link.Chunk) {
	var head link.Chunk
	head, h.held = h.held.Join(c).Cut(h.random.IntN(20))
	h.next(head)
}

func (h *hoarder) Flush() {
	held := h.held
	h.held = link.Chunk{}
	h.next(held)
}

// vandal drops some lines, and takes the first byte of others.
func vandal(random *rand.Rand, next func(link.Chunk)) link.Stage {
	return link.Tokens(lines, link.Func(func(line link.Chunk) {
		lost, left := line.Cut([]int{0, 0, 1, len(line.Data)}[random.IntN(4)])
		lost.Drop("vandal")
		next(left)
	}), next)
}

func TestTheFatesOfTheFramesAddUpToWhatCameOut(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var out []byte
		last := map[string]link.Passage{}
		pipe := link.NewPipe(link.Ends{
			Split: lines, Now: func() time.Duration { return 0 },
			Out: func(data []byte) bool {
				out = append(out, data...)
				return true
			},
			Report: func(frame []byte, p link.Passage) {
				before, again := last[string(frame)]
				if again != p.Late || again && before.Fate != pb.FrameFate_FRAME_FATE_HELD {
					t.Fatalf("seed %d: %q is %+v after %+v", seed, frame, p, before)
				}
				last[string(frame)] = p
			},
		})
		for range random.IntN(4) {
			if random.IntN(2) == 0 {
				pipe.Insert("hoarder", func(next func(link.Chunk)) link.Stage {
					return &hoarder{random: random, next: next}
				})
			} else {
				pipe.Insert("vandal", func(next func(link.Chunk)) link.Stage { return vandal(random, next) })
			}
		}
		var stream []byte
		for i := range 30 {
			stream = fmt.Appendf(stream, "frame %d\n", i)
		}
		for rest := stream; len(rest) > 0; {
			size := 1 + random.IntN(min(len(rest), 25))
			pipe.Write(rest[:size])
			rest = rest[size:]
		}
		pipe.Reset()

		var told []byte
		for frame := range bytes.Lines(stream) {
			switch p := last[string(frame)]; p.Fate {
			case pb.FrameFate_FRAME_FATE_DELIVERED:
				told = append(told, frame...)
			case pb.FrameFate_FRAME_FATE_HELD, pb.FrameFate_FRAME_FATE_UNSPECIFIED:
				t.Fatalf("seed %d: %q ends as %v", seed, frame, p.Fate)
			default:
				told = append(told, p.Arrived...)
			}
		}
		if !bytes.Equal(told, out) {
			t.Fatalf("seed %d: the reports say %q, and %q came out", seed, told, out)
		}
	}
}
