package session

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// mailbox carries work to the loop. Posting never blocks, so the loop may post to itself.
type mailbox struct {
	mu      sync.Mutex
	posted  []func()
	hasMail atomic.Bool
	signal  chan struct{}
}

// post has f run on the loop, unless the session ends first. Any goroutine may call it.
func (b *mailbox) post(f func()) {
	b.mu.Lock()
	b.posted = append(b.posted, f)
	b.hasMail.Store(true)
	b.mu.Unlock()
	select {
	case b.signal <- struct{}{}:
	default:
	}
}

func (b *mailbox) take() []func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	posted := b.posted
	b.posted = nil
	b.hasMail.Store(false)
	return posted
}

// run is the loop. Work from outside is done between instants: after everything that is due at the
// simulated time, and followed by everything that it causes at that time. A replay does the same.
func (s *Session) run() {
	defer s.release()
	defer func() { s.failure = recovered(recover(), s.config.Log) }()
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	s.runTo(0)
	for !s.ending {
		if sleep := s.tick(); sleep > 0 {
			alarm.Reset(sleep)
			select {
			case <-alarm.C:
			case <-s.signal:
			}
			s.tick()
		}
		for _, f := range s.take() {
			f()
			s.runTo(s.world.Now())
		}
	}
	s.final = s.describe()
}

// recovered turns what recover returned into an error, so that one session's panic ends no other.
func recovered(value any, log *slog.Logger) error {
	if value == nil {
		return nil
	}
	log.Error("session panicked", "panic", value, "stack", string(debug.Stack()))
	return apierr.Internal.Errorf("the bench has a bug (%v); the daemon's log has the stack, please report it", value)
}

// query runs f on the loop, and returns what it returns. The clock does not run for it.
func query[T any](ctx context.Context, s *Session, f func() (T, error)) (T, error) {
	return await(ctx, s, func(done func(T, error)) func() {
		done(f())
		return nil
	})
}

// await runs start on the loop, and keeps the clock running until start's done has been called.
// The function that start returns, if any, is called on the loop once the wait is over for any reason.
func await[T any](ctx context.Context, s *Session, start func(done func(T, error)) (stop func())) (T, error) {
	var (
		value, none T
		failure     error
		stop        func()
		over        bool
		finished    = make(chan struct{})
	)
	finish := func() {
		if !over {
			over = true
			s.waiting--
			s.finished = append(s.finished, func() {
				if stop != nil {
					stop()
				}
				close(finished)
			})
		}
	}
	s.post(func() {
		s.waiting++
		stop = start(func(v T, err error) {
			if !over {
				value, failure = v, err
			}
			finish()
		})
	})
	select {
	case <-finished:
		return value, failure
	case <-s.ended:
		return none, s.errEnded()
	case <-ctx.Done():
		s.post(finish)
		return none, ctx.Err()
	}
}
