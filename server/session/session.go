// Package session wires a fixture into a running world, and journals what changes it.
//
// A Session is what any goroutine may hold. Its State belongs to its loop, and is reached only inside the
// functions that Read, Call, Wait and Await run there. The packages clock, roster, applink and fault/scheduler
// own the parts, and features such as Echo, load and real radios attach from outside.
package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// Session is one world, with its own clock, seed, nodes, storage, endpoints and recording.
type Session struct {
	clock.Handle[*State]
	id        string
	recording *record.Recording // which any goroutine may read

	ended   chan struct{}
	final   *pb.Session
	failure error
}

// Start builds and provisions a world, and returns it at time zero. After an error nothing is left running.
func Start(ctx context.Context, c Config) (*Session, error) {
	c.Log = c.Log.With("session", c.ID)
	st := newState(c)
	s := &Session{Handle: clock.Share(st.Loop, st), id: c.ID, ended: make(chan struct{})}
	st.Session = s
	if err := clock.Catch(func() error { return st.start(ctx) }); err != nil {
		s.release(st)
		return nil, explainPanic(err, c.Log)
	}
	s.recording = st.recording
	go func() {
		defer s.release(st)
		s.try(c.Log, func() {
			st.Loop.Run()
			s.final = st.describe()
		})
	}()
	return s, nil
}

// release stops every process, closes every endpoint and file, and unlocks the storage.
func (s *Session) release(st *State) {
	st.release(s.final, func(step func()) { s.try(st.config.Log, step) })
	why := apierr.Unavailable.Errorf("session %s has ended", s.id)
	if s.failure != nil {
		why = fmt.Errorf("session %s has ended: %w", s.id, s.failure)
	}
	close(s.ended)
	st.Loop.Close(why)
}

// try makes a panic the session's failure, so that it ends no other.
func (s *Session) try(log *slog.Logger, f func()) {
	s.failure = errors.Join(s.failure, explainPanic(clock.Try(f), log))
}

func explainPanic(err error, log *slog.Logger) error {
	p, ok := errors.AsType[*clock.Panic](err)
	if !ok {
		return err
	}
	log.Error("session panicked", "panic", p.Value, "stack", string(p.Stack))
	return apierr.Internal.Errorf("the bench has a bug (%v); the daemon's log has the stack, please report it", p.Value)
}

// ID returns the session's id, which also names its recording.
func (s *Session) ID() string { return s.id }

// Recording returns what the session is recording.
func (s *Session) Recording() *record.Recording { return s.recording }

// Ended is closed once the session has let go of everything.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// End stops the session, waits for that, and returns its last state. It may be called again.
// The error is what ended the session by itself, if something did.
func (s *Session) End() (*pb.Session, error) {
	s.Post(func(st *State) { st.Loop.Stop() })
	<-s.ended
	return s.final, s.failure
}

// Read is clock.Read on a session.
func Read[R any](ctx context.Context, s *Session, f func(*State) (R, error)) (R, error) {
	return clock.Read(ctx, s.Handle, f)
}

// Call is clock.Call on a session.
func Call[R any](ctx context.Context, s *Session, f func(*State) (R, error)) (R, error) {
	return clock.Call(ctx, s.Handle, f)
}

// Wait is clock.Wait on a session. It also waits for endpoints, as Await does.
func Wait[R any](ctx context.Context, s *Session, start clock.Start[*State, R]) (R, error) {
	return settled(ctx, s, clock.Wait, start)
}

// Await is clock.Await on a session. It also waits for the endpoints that are opening or closing by then,
// so that an address that was dropped is free, and one that is back answers.
func Await[R any](ctx context.Context, s *Session, start clock.Start[*State, R]) (R, error) {
	return settled(ctx, s, clock.Await, start)
}

type waiter[R any] func(context.Context, clock.Handle[*State], clock.Start[*State, R]) (R, error)

func settled[R any](ctx context.Context, s *Session, wait waiter[R], start clock.Start[*State, R]) (R, error) {
	var endpoints <-chan struct{}
	reply, err := wait(ctx, s.Handle, func(st *State, done func(R, error)) func() {
		stop := start(st, done)
		return func() {
			if stop != nil {
				stop()
			}
			endpoints = st.Links.Settled()
		}
	})
	if err != nil || endpoints == nil {
		return reply, err
	}
	select {
	case <-endpoints:
		return reply, nil
	case <-ctx.Done():
		return reply, ctx.Err()
	}
}
