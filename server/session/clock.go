package session

import (
	"context"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

const (
	// maxTime is as far as a clock goes.
	maxTime = 50 * 365 * 24 * time.Hour
	// maxSpeed is far above what any mesh reaches, and keeps the arithmetic in range.
	maxSpeed = 1e6
	// freshness is how old Session.Now may get on an idle, paced clock.
	freshness = 200 * time.Millisecond
)

// clock is the policy that moves simulated time. What the world does never depends on it.
type clock struct {
	mode       pb.Clock // unspecified is paused until a node is served
	speed      float64
	anchorWall time.Time
	anchorSim  time.Duration

	waiting  int      // calls that need time to pass
	finished []func() // calls to release once the instant is complete
	watches  []*watch
	stirred  uint32 // a bit for each kind of event since the watches were last asked
}

// watch is a condition that a call waits for.
type watch struct {
	kinds uint32
	check func()
}

// Pace sets how the simulated clock follows the wall clock.
func (s *Session) Pace(ctx context.Context, req *pb.PaceRequest) (*pb.Session, error) {
	return query(ctx, s, func() (*pb.Session, error) {
		if req.GetClock() == pb.Clock_CLOCK_UNSPECIFIED && req.GetSpeed() == 0 {
			return nil, apierr.Invalid.Errorf("say which clock: paused, paced or fast")
		}
		if err := s.setPacing(req.GetClock(), req.GetSpeed()); err != nil {
			return nil, err
		}
		return s.describe(), nil
	})
}

func (s *Session) setPacing(mode pb.Clock, speed float64) error {
	if mode == pb.Clock_CLOCK_UNSPECIFIED && speed != 0 {
		mode = pb.Clock_CLOCK_PACED
	}
	if speed == 0 {
		speed = 1
	}
	switch {
	case !(speed >= 1/maxSpeed && speed <= maxSpeed):
		return apierr.Invalid.Errorf("speed %g is not above 0 and up to %.0f", speed, maxSpeed)
	case pb.Clock_name[int32(mode)] == "":
		return apierr.Invalid.Errorf("clock %d is none of paused, paced and fast", mode)
	case s.hasHardware() && (mode != pb.Clock_CLOCK_PACED || speed != 1):
		return apierr.State.Errorf("a session with a real radio runs in real time")
	}
	s.mode, s.speed = mode, speed
	s.anchor()
	return nil
}

func (s *Session) anchor() {
	s.anchorWall, s.anchorSim = time.Now(), s.world.Now()
	s.lag.Store(0)
}

// tick runs the world as far as the pacing allows, or until there is mail, and returns how long the loop may sleep.
func (s *Session) tick() time.Duration {
	if s.mode == pb.Clock_CLOCK_PACED {
		return s.tickPaced()
	}
	for !s.hasMail.Load() {
		next := s.next()
		if next > maxTime || s.waiting == 0 && s.mode != pb.Clock_CLOCK_FAST {
			return time.Hour
		}
		s.runTo(next)
	}
	return 0
}

func (s *Session) tickPaced() time.Duration {
	elapsed := min(float64(time.Since(s.anchorWall))*s.speed, float64(maxTime))
	due := min(s.anchorSim+time.Duration(elapsed).Truncate(time.Millisecond), maxTime)
	for s.next() <= due {
		s.runTo(s.next())
		s.lag.Store(int64(due - s.world.Now()))
		if s.hasMail.Load() || s.mode != pb.Clock_CLOCK_PACED {
			return 0
		}
	}
	s.runTo(due)
	s.lag.Store(0)
	if s.hasMail.Load() {
		return 0
	}
	ahead := float64(min(s.next(), 2*maxTime)-due) / s.speed
	return time.Duration(min(max(ahead, float64(time.Millisecond)), float64(freshness)))
}

// next returns when the world or a replayed journal next has something to do.
func (s *Session) next() time.Duration {
	if s.replay.next != nil {
		return min(s.world.Next(), max(replayTime(s.replay.next), s.world.Now()))
	}
	return s.world.Next()
}

// runTo does everything that is due up to and at t, which is not after next, and releases the calls that are done.
func (s *Session) runTo(t time.Duration) {
	for s.replay.next != nil && replayTime(s.replay.next) <= t {
		s.replayNext()
	}
	s.world.RunUntil(t)
	s.now.Store(int64(s.world.Now()))
	if stirred := s.stirred; stirred != 0 {
		s.stirred = 0
		for _, w := range s.watches {
			if w.kinds&stirred != 0 {
				w.check()
			}
		}
	}
	for _, release := range s.finished {
		release()
	}
	s.finished = s.finished[:0]
}

// until calls check now, after each instant with an event of these kinds, and with last set once limit
// has passed. The function that it returns stops that.
func (s *Session) until(limit time.Duration, kinds []event.Kind, check func(last bool)) (stop func()) {
	w := &watch{check: func() { check(false) }}
	for _, kind := range kinds {
		w.kinds |= 1 << kind
	}
	s.watches = append(s.watches, w)
	var timer *engine.Timer
	if check(limit == 0); limit > 0 {
		// Asked as a watch, so that the whole of the last instant counts.
		timer = s.world.After(limit, func() { w.kinds, w.check, s.stirred = deadline, func() { check(true) }, s.stirred|deadline })
	}
	return func() {
		timer.Stop()
		s.watches = slices.DeleteFunc(s.watches, func(other *watch) bool { return other == w })
	}
}

// deadline is a bit of clock.stirred that no kind of event has.
const deadline = 1 << 31

// span checks a wait that a caller asks for.
func (s *Session) span(name string, d time.Duration) error {
	if d < 0 {
		return apierr.Invalid.Errorf("%s %v is negative: the clock does not go back", name, d)
	}
	if d > maxTime-s.Now() {
		return apierr.Limit.Errorf("%s %v goes past the 50 years that a session can run", name, d)
	}
	return nil
}

// Nudge advances a paused session by d, and reports whether it was paused. It is a record.Nudge.
func (s *Session) Nudge(ctx context.Context, d time.Duration) (bool, error) {
	return await(ctx, s, func(done func(bool, error)) func() {
		if err := s.span("wait", d); err != nil || s.mode == pb.Clock_CLOCK_PACED || s.mode == pb.Clock_CLOCK_FAST {
			done(false, err)
			return nil
		}
		return s.world.After(d, func() { done(true, nil) }).Stop
	})
}
