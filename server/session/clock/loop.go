// Package clock is a session's loop: the one goroutine that owns its world, the mailbox by which others
// reach that goroutine, and the pacing of simulated time to the wall clock.
//
// The types say what runs where. A *Loop, and every value that a Handle wraps, is used on the loop alone.
// Other goroutines hold a Handle, which gives them its value only inside a function that the loop runs.
package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// World is what a Loop runs.
type World interface {
	Now() time.Duration
	// Next returns when something is next due, or a time past MaxTime.
	Next() time.Duration
	// RunTo does everything that is due up to and at t, which is not after Next, and moves the clock there.
	RunTo(t time.Duration)
}

// Loop runs a World, and between its instants the work that Handles send.
type Loop struct {
	world   World
	mailbox *mailbox
	pacing

	life     context.Context
	endLife  context.CancelFunc
	closed   chan struct{}
	why      error // it was closed
	now, lag atomic.Int64

	stopping bool
	waiting  int      // calls that need time to pass
	finished []func() // calls to release once the instant is complete
	tasks    int      // that are blocked
}

// New returns a paused Loop. It takes work from Handles at once, and does it once Run is called.
func New(world World) *Loop {
	l := &Loop{world: world, mailbox: newMailbox(), pacing: pacing{speed: 1}, closed: make(chan struct{})}
	l.life, l.endLife = context.WithCancel(context.Background())
	return l
}

// Run is the loop. It returns after Stop. Work from outside is done between instants: after everything that is
// due at the simulated time, and followed by everything that it causes at that time. A replay does the same.
func (l *Loop) Run() {
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	l.anchor()
	l.runTo(l.world.Now())
	for !l.stopping {
		if sleep := l.tick(); sleep > 0 {
			alarm.Reset(sleep)
			select {
			case <-alarm.C:
			case <-l.mailbox.signal:
			}
			l.tick()
		}
		for range l.mailbox.count.Load() {
			if do := l.mailbox.take(anyMail); do != nil {
				do()
				l.runTo(l.world.Now())
			}
		}
	}
}

// Stop has Run return, once it has done the work that it has taken.
func (l *Loop) Stop() { l.stopping = true }

// Close comes last of all. It fails every call that has no answer, and every later one, with why.
func (l *Loop) Close(why error) {
	l.why = why
	close(l.closed)
}

// runTo runs the world, and releases the calls that are done.
func (l *Loop) runTo(t time.Duration) {
	l.world.RunTo(t)
	l.now.Store(int64(l.world.Now()))
	for _, release := range l.finished {
		release()
	}
	l.finished = l.finished[:0]
}
