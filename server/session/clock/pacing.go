package clock

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// MaxTime is as far as a clock goes.
	MaxTime = 50 * 365 * 24 * time.Hour
	// maxSpeed is far above what any mesh reaches, and keeps the arithmetic in range.
	maxSpeed = 1e6
	// freshness is how old Handle.Now may get on an idle, paced clock.
	freshness = 200 * time.Millisecond
)

// pacing is the policy that moves simulated time. What the world does never depends on it.
type pacing struct {
	mode     pb.Clock // unspecified is paused until AutoStart
	speed    float64
	realTime bool // nothing else is allowed

	anchorWall time.Time
	anchorSim  time.Duration
}

// Pacing returns how the simulated clock follows the wall clock.
func (l *Loop) Pacing() *pb.Pacing {
	return &pb.Pacing{Clock: cmp.Or(l.mode, pb.Clock_CLOCK_PAUSED), Speed: l.speed}
}

// Paused reports whether the clock moves only for calls that wait.
func (l *Loop) Paused() bool { return l.mode != pb.Clock_CLOCK_PACED && l.mode != pb.Clock_CLOCK_FAST }

// Lag returns how far a paced clock is behind the wall clock.
func (l *Loop) Lag() time.Duration { return time.Duration(l.lag.Load()) }

// Pace sets the pacing. A speed alone means a paced clock, and no speed means 1.
func (l *Loop) Pace(mode pb.Clock, speed float64) error {
	if mode == pb.Clock_CLOCK_UNSPECIFIED && speed != 0 {
		mode = pb.Clock_CLOCK_PACED
	}
	speed = cmp.Or(speed, 1)
	switch {
	case !(speed >= 1/maxSpeed && speed <= maxSpeed):
		return apierr.Invalid.Errorf("speed %g is not above 0 and up to %.0f", speed, maxSpeed)
	case pb.Clock_name[int32(mode)] == "":
		return apierr.Invalid.Errorf("clock %d is none of paused, paced and fast", mode)
	case l.realTime && (mode != pb.Clock_CLOCK_PACED || speed != 1):
		return apierr.State.Errorf("a session with a real radio runs in real time")
	}
	l.set(mode, speed)
	return nil
}

// AutoStart runs the clock in real time, unless a pacing has been chosen.
func (l *Loop) AutoStart() {
	if l.mode == pb.Clock_CLOCK_UNSPECIFIED {
		l.set(pb.Clock_CLOCK_PACED, 1)
	}
}

// Pause stops a clock that runs by itself, and leaves it to AutoStart.
func (l *Loop) Pause() {
	if !l.Paused() {
		l.set(pb.Clock_CLOCK_UNSPECIFIED, l.speed)
	}
}

// KeepRealTime runs the clock in real time from now on, and has Pace refuse anything else.
func (l *Loop) KeepRealTime() {
	l.realTime = true
	l.set(pb.Clock_CLOCK_PACED, 1)
}

// CheckSpan returns an error unless a clock can go on from now for d, which the request calls name.
func CheckSpan(name string, now, d time.Duration) error {
	if d < 0 {
		return apierr.Invalid.Errorf("%s %v is negative: the clock does not go back", name, d)
	}
	if d > MaxTime-now {
		return apierr.Limit.Errorf("%s %v goes past the 50 years that a session can run", name, d)
	}
	return nil
}

func (l *Loop) set(mode pb.Clock, speed float64) {
	l.mode, l.speed = mode, speed
	l.anchor()
}

func (l *Loop) anchor() {
	l.anchorWall, l.anchorSim = time.Now(), l.world.Now()
	l.lag.Store(0)
}

// tick runs the world as far as the pacing allows, or until there is mail, and returns how long the loop may sleep.
func (l *Loop) tick() time.Duration {
	if l.mode == pb.Clock_CLOCK_PACED {
		return l.tickPaced()
	}
	for !l.mailbox.hasMail() {
		next := l.world.Next()
		if next > MaxTime || l.waiting == 0 && l.mode != pb.Clock_CLOCK_FAST {
			return time.Hour
		}
		l.runTo(next)
	}
	return 0
}

func (l *Loop) tickPaced() time.Duration {
	elapsed := min(float64(time.Since(l.anchorWall))*l.speed, float64(MaxTime))
	due := min(l.anchorSim+time.Duration(elapsed).Truncate(time.Millisecond), MaxTime)
	for l.world.Next() <= due {
		l.runTo(l.world.Next())
		l.lag.Store(int64(due - l.world.Now()))
		if l.mailbox.hasMail() || l.mode != pb.Clock_CLOCK_PACED {
			return 0
		}
	}
	l.runTo(due)
	l.lag.Store(0)
	if l.mailbox.hasMail() {
		return 0
	}
	ahead := float64(min(l.world.Next(), 2*MaxTime)-due) / l.speed
	return time.Duration(min(max(ahead, float64(time.Millisecond)), float64(freshness)))
}
