package clock

import (
	"context"
	"time"
)

// Handle is how any goroutine reaches a value that belongs to a loop.
type Handle[T any] struct {
	loop  *Loop
	value T
}

// Share returns a Handle to a value that belongs to the loop.
func Share[T any](l *Loop, value T) Handle[T] { return Handle[T]{l, value} }

// Now returns the simulated time, a moment ago at most.
func (h Handle[T]) Now() time.Duration { return time.Duration(h.loop.now.Load()) }

// Lag returns how far a paced clock is behind the wall clock.
func (h Handle[T]) Lag() time.Duration { return time.Duration(h.loop.lag.Load()) }

// Post has f run on the loop, unless that stops first. It does not wait.
func (h Handle[T]) Post(f func(T)) {
	h.loop.mailbox.post(change, func() { f(h.value) })
}

// Read runs f on the loop, and returns what it returns. It is answered during a Hold too, so f must change nothing.
func Read[T, R any](ctx context.Context, h Handle[T], f func(T) (R, error)) (R, error) {
	c := newCall[R]()
	h.loop.mailbox.post(read, func() {
		c.value, c.err = f(h.value)
		close(c.done)
	})
	return c.wait(ctx, h.loop)
}

// Call runs f on the loop, and returns what it returns once the instant is complete. The clock does not run for it.
func Call[T, R any](ctx context.Context, h Handle[T], f func(T) (R, error)) (R, error) {
	return Wait(ctx, h, func(value T, done func(R, error)) func() {
		done(f(value))
		return nil
	})
}

// Start begins something that has its answer later, and gives that to done. The function that it returns,
// if any, is called on the loop once the wait is over for any reason.
type Start[T, R any] func(value T, done func(R, error)) (stop func())

// Wait runs start on the loop, and returns its answer once that instant is complete. The clock does not run for it.
func Wait[T, R any](ctx context.Context, h Handle[T], start Start[T, R]) (R, error) {
	return wait(ctx, h, start, 0)
}

// Await is Wait for an answer that needs simulated time to pass. A paused clock runs until it comes.
func Await[T, R any](ctx context.Context, h Handle[T], start Start[T, R]) (R, error) {
	return wait(ctx, h, start, 1)
}

// wait counts as that many of the calls that keep the clock running.
func wait[T, R any](ctx context.Context, h Handle[T], start Start[T, R], counts int) (R, error) {
	l, c := h.loop, newCall[R]()
	var stop func()
	over := false
	finish := func(value R, err error) {
		if over {
			return
		}
		over = true
		c.value, c.err = value, err
		l.waiting -= counts
		l.finished = append(l.finished, func() {
			if stop != nil {
				stop()
			}
			close(c.done)
		})
	}
	h.Post(func(value T) {
		l.waiting += counts
		stop = start(value, finish)
	})
	value, err := c.wait(ctx, l)
	if ctx.Err() != nil {
		h.Post(func(T) { finish(value, err) })
	}
	return value, err
}

// call is an answer on its way from the loop.
type call[R any] struct {
	value R
	err   error
	done  chan struct{}
}

func newCall[R any]() *call[R] { return &call[R]{done: make(chan struct{})} }

func (c *call[R]) wait(ctx context.Context, l *Loop) (none R, err error) {
	select {
	case <-c.done:
		return c.value, c.err
	case <-l.closed:
		return none, l.why
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
