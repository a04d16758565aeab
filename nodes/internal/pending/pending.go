// Package pending keeps the requests that a driver has taken from its session and has yet to answer.
package pending

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// Clock is the part of a nodes.Host that times requests.
type Clock interface {
	After(d time.Duration, f func()) *engine.Timer
}

// Set is a driver's requests that have not ended, oldest first.
type Set struct {
	open []*Request
}

// Request ends once: with its result, at its timeout, or when its node stops.
type Request struct {
	set   *Set
	timer *engine.Timer
	done  func(error)
}

// Begin starts a request that fails with what late returns, unless it has ended within timeout.
func (s *Set) Begin(clock Clock, timeout time.Duration, late func() error, done func(error)) *Request {
	r := &Request{set: s, done: done}
	r.timer = clock.After(timeout, func() { r.End(late()) })
	s.open = append(s.open, r)
	return r
}

// EndAll ends every request with an error.
func (s *Set) EndAll(err error) {
	for len(s.open) > 0 {
		s.open[0].End(err)
	}
}

// Ended reports whether the request has had its answer.
func (r *Request) Ended() bool { return r.done == nil }

// End answers the request, unless it has ended.
func (r *Request) End(err error) {
	if r.Ended() {
		return
	}
	done := r.done
	r.done = nil
	r.timer.Stop()
	if i := slices.Index(r.set.open, r); i == 0 {
		r.set.open = r.set.open[1:]
	} else {
		r.set.open = slices.Delete(r.set.open, i, i+1)
	}
	done(err)
}
