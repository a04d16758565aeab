package server

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/echo"
	"github.com/meshbenchd/meshbench/server/feed"
	"github.com/meshbenchd/meshbench/server/radio"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// sessions is those that a daemon is running.
type sessions struct {
	mu       sync.Mutex
	running  map[string]*session.Session
	starting map[string]context.CancelFunc
	closing  bool
	all      sync.WaitGroup
}

// start runs a session until it is ended.
func (s *Server) start(
	ctx context.Context,
	spec *pb.SessionSpec,
	progress func(started, total int),
) (*session.Session, error) {
	id := fmt.Sprintf("%s-%08x", time.Now().UTC().Format("20060102-150405"), rand.Uint32())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := s.sessions.reserve(id, cancel); err != nil {
		return nil, err
	}
	started, err := session.Start(ctx, session.Config{
		ID: id, Spec: spec, Version: version.Exact(), Library: s.library, Recordings: s.recordings, Metrics: s.metrics,
		NodeFS: s.nodeFS, PortDir: s.config.Home.Ports(), Progress: progress, Log: s.config.Log,
		Scraped: s.config.servesHTTP(), Attachments: []func(*session.State){echo.Attach, feed.Attach, radio.Attach},
	})
	s.sessions.settle(id, started)
	return started, err
}

func (ss *sessions) reserve(id string, cancel context.CancelFunc) error {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	switch {
	case ss.closing:
		return apierr.Unavailable.Errorf("the daemon is stopping")
	case len(ss.running)+len(ss.starting) >= MaxSessions:
		return apierr.Limit.Errorf("%d sessions are running already; end some first", MaxSessions)
	case ss.running == nil:
		ss.running, ss.starting = map[string]*session.Session{}, map[string]context.CancelFunc{}
	}
	ss.starting[id] = cancel
	ss.all.Add(1)
	return nil
}

// settle follows reserve, with the session or with nil if it did not start.
func (ss *sessions) settle(id string, s *session.Session) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	delete(ss.starting, id)
	if s == nil {
		ss.all.Done()
		return
	}
	ss.running[id] = s
	go func(closing bool) {
		defer ss.all.Done()
		if closing {
			_, _ = s.End() // no one has been told of it yet
		}
		<-s.Ended()
		ss.forget(s)
	}(ss.closing)
}

func (ss *sessions) forget(s *session.Session) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	delete(ss.running, s.ID())
}

// end ends a session. It is no longer listed once this returns.
func (ss *sessions) end(s *session.Session) (*pb.Session, error) {
	defer ss.forget(s)
	return s.End()
}

// list returns the sessions, oldest first.
func (ss *sessions) list() []*session.Session {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return slices.SortedFunc(
		maps.Values(ss.running),
		func(a, b *session.Session) int { return strings.Compare(a.ID(), b.ID()) },
	)
}

// find returns the session with that id, or the only one for no id.
func (ss *sessions) find(id string) (*session.Session, error) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	switch s := ss.running[id]; {
	case s != nil:
		return s, nil
	case id != "":
		return nil, apierr.NotFound.Errorf("no session %q is running; `meshctl status` lists those that are", id)
	case len(ss.running) > 1:
		return nil, apierr.Invalid.Errorf(
			"%d sessions are running; name one, as `meshctl status` lists them",
			len(ss.running),
		)
	}
	for _, s := range ss.running {
		return s, nil
	}
	return nil, apierr.State.Errorf("no session is running; start one with `meshctl serve`")
}

func (ss *sessions) endAll() error {
	ss.mu.Lock()
	ss.closing = true
	for _, cancel := range ss.starting {
		cancel()
	}
	ss.mu.Unlock()
	for _, s := range ss.list() {
		go s.End() //nolint:errcheck // its owner is told
	}
	ss.all.Wait()
	return nil
}

// sessionRequest is any request that names a session.
type sessionRequest interface{ GetSession() string }

// sessionCall answers a request in a session.
type sessionCall[Q, R any] func(context.Context, *session.Session, Q) (R, error)

// method makes a method of Session a sessionCall.
func method[Q, R any](m func(*session.Session, context.Context, Q) (R, error)) sessionCall[Q, R] {
	return func(ctx context.Context, s *session.Session, req Q) (R, error) { return m(s, ctx, req) }
}

// in answers a request in the session that it names.
func in[Q sessionRequest, R any](ctx context.Context, s *Server, req Q, answer sessionCall[Q, R]) (R, error) {
	found, err := s.sessions.find(req.GetSession())
	if err != nil {
		var none R
		return none, err
	}
	return answer(ctx, found, req)
}

// read answers from the state of the session that the request names, also while one of its nodes boots.
func read[Q sessionRequest, R any](
	ctx context.Context,
	s *Server,
	req Q,
	f func(*session.State, Q) (R, error),
) (R, error) {
	return in(ctx, s, req, func(ctx context.Context, found *session.Session, req Q) (R, error) {
		return session.Read(ctx, found, func(st *session.State) (R, error) { return f(st, req) })
	})
}

// call is read for a method that changes something, or that needs the instant to be complete.
func call[Q sessionRequest, R any](
	ctx context.Context,
	s *Server,
	req Q,
	f func(*session.State, Q) (R, error),
) (R, error) {
	return in(ctx, s, req, func(ctx context.Context, found *session.Session, req Q) (R, error) {
		return session.Call(ctx, found, func(st *session.State) (R, error) { return f(st, req) })
	})
}

func describe(ctx context.Context, s *session.Session) (*pb.Session, error) {
	return session.Read(ctx, s, func(st *session.State) (*pb.Session, error) { return st.Describe(nil) })
}

// ofRoster makes a method of the roster one of the state.
func ofRoster[Q, R any](f func(*roster.Roster, Q) (R, error)) func(*session.State, Q) (R, error) {
	return func(st *session.State, req Q) (R, error) { return f(st.Roster, req) }
}
