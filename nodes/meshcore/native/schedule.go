package native

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// schedule decides when a build runs, and where on its clock each input falls. It sees simulated state alone.
// The times that it returns are whole milliseconds.
type schedule interface {
	tuned(r rf.Radio)
	typed(now time.Duration, data []byte)
	printed(now time.Duration)
	// received, lost and sent return the time, up to now, at which the build gets the event.
	received(now time.Duration, p *engine.Packet) time.Duration
	lost(now time.Duration) time.Duration
	sent(now time.Duration) time.Duration
	// transmitted notes a packet that the build started between two times. It returns when the build must
	// be told that it has ended, even if it has not, or engine.Never.
	transmitted(from, to time.Duration, data []byte) time.Duration
	// next returns when the build next runs. If it returns now, the build's clock is behind that.
	next(now time.Duration, s radioState) time.Duration
}

// radioState is what a node knows of its build between ticks.
type radioState struct {
	clock   time.Duration // the last tick
	sending bool
	heldOff bool // the firmware sees a busy channel
}

// lockstep runs a build at every step of the world's clock.
type lockstep struct {
	uartPace
	port engine.Port
	step time.Duration
}

func (l *lockstep) grid() grid { return grid{step: l.step, phase: -l.port.Origin()} }

func (l *lockstep) tuned(rf.Radio) {}

func (l *lockstep) received(now time.Duration, _ *engine.Packet) time.Duration { return l.lost(now) }
func (l *lockstep) lost(now time.Duration) time.Duration                       { return l.grid().before(now) }
func (l *lockstep) sent(now time.Duration) time.Duration                       { return l.lost(now) }

func (l *lockstep) transmitted(_, _ time.Duration, _ []byte) time.Duration { return engine.Never }

func (l *lockstep) next(now time.Duration, s radioState) time.Duration {
	return min(l.grid().next(now, s.clock), l.uartPace.next(s.clock))
}

// uartPace runs a build at once after UART input, and then at doubling intervals while it keeps printing.
// The firmware takes one command or gives one frame a millisecond.
type uartPace struct {
	started, active time.Duration // the last input, and the last input or output
	inUse           bool
}

const (
	// uartLongest keeps what a build prints in one tick under the most that a bridge message holds.
	uartLongest = 64 * time.Millisecond
	uartQuiet   = 3 * time.Millisecond
)

func (u *uartPace) typed(now time.Duration, _ []byte) {
	now = floor(now, time.Millisecond)
	*u = uartPace{started: now, active: now, inUse: true}
}

func (u *uartPace) printed(now time.Duration) {
	if u.inUse {
		u.active = floor(now, time.Millisecond)
	}
}

func (u *uartPace) next(clock time.Duration) time.Duration {
	u.inUse = u.inUse && clock-u.active < uartQuiet
	if !u.inUse {
		return engine.Never
	}
	return clock + min(max(2*(clock-u.started), time.Millisecond), uartLongest)
}

// grid is the times that are a whole number of steps from a phase.
type grid struct{ step, phase time.Duration }

// before returns the last point before t.
func (g grid) before(t time.Duration) time.Duration { return floor(t-1-g.phase, g.step) + g.phase }

// next returns the first point from now on that is past a build's clock.
func (g grid) next(now, clock time.Duration) time.Duration {
	return g.before(max(now, clock+1)) + g.step
}

func floor(t, step time.Duration) time.Duration { return t - (t%step+step)%step }
func ceil(t, step time.Duration) time.Duration  { return floor(t+step-1, step) }
