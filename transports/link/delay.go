package link

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// Clock is the simulated clock.
type Clock interface {
	Now() time.Duration
	After(d time.Duration, f func()) *engine.Timer
}

// maxHeld bounds the writes that a Delay holds. Past it the oldest goes on early, as from a full buffer.
const maxHeld = 1 << 16

// Delay holds writes until their times. It is for stages to embed: it has their Flush.
type Delay struct {
	Clock Clock
	Next  func(Chunk)

	held  []heldWrite // in order of time
	timer *engine.Timer
}

type heldWrite struct {
	at   time.Duration
	data Chunk
}

// Last returns when the last write that it holds goes on, or now if it holds none.
func (d *Delay) Last() time.Duration {
	if len(d.held) == 0 {
		return d.Clock.Now()
	}
	return d.held[len(d.held)-1].at
}

// Hold hands data on at a time, or after the writes that it holds already if that is later.
func (d *Delay) Hold(data Chunk, at time.Duration) {
	if len(d.held) == maxHeld {
		d.pop()
	}
	d.held = append(d.held, heldWrite{max(at, d.Last()), data})
	if d.timer == nil {
		d.arm()
	}
}

func (d *Delay) arm() {
	d.timer = d.Clock.After(d.held[0].at-d.Clock.Now(), func() {
		for len(d.held) > 0 && d.held[0].at <= d.Clock.Now() {
			d.pop()
		}
		d.timer = nil
		if len(d.held) > 0 {
			d.arm()
		}
	})
}

func (d *Delay) pop() {
	data := d.held[0].data
	d.held = d.held[1:]
	d.Next(data)
}

// Flush hands on all that it holds.
func (d *Delay) Flush() {
	d.timer.Stop()
	held := slices.Clone(d.held)
	d.held, d.timer = nil, nil
	for _, w := range held {
		d.Next(w.data)
	}
}
