package core

import (
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// Millis is an uptime or a delay. The firmware knows no finer time.
type Millis int64

// Longer delays.
const (
	Second Millis = 1000
	Minute        = 60 * Second
	Hour          = 60 * Minute
)

const never Millis = math.MaxInt64

func millis(d time.Duration) Millis { return Millis(d / time.Millisecond) }

func (m Millis) duration() time.Duration {
	if m >= millis(engine.Never) {
		return engine.Never
	}
	return time.Duration(m) * time.Millisecond
}

// Now returns the uptime.
func (n *Node) Now() Millis { return n.now }

// Timer is the uptime at which a role has something to do. The zero value is stopped.
type Timer Millis

// Start sets a timer. Like the firmware's, it is due in the first millisecond after the delay has passed.
func (n *Node) Start(t *Timer, delay Millis) {
	*t = Timer(n.now + delay + 1)
	n.roleAt = min(n.roleAt, Millis(*t))
}

// Due stops a timer whose time has come, and reports that. For one that is still running, it has the role run again then.
func (n *Node) Due(t *Timer) bool {
	switch at := Millis(*t); {
	case at == 0:
		return false
	case at > n.now:
		n.roleAt = min(n.roleAt, at)
		return false
	}
	*t = 0
	return true
}

// RunSoon has the role run once the current call has returned.
func (n *Node) RunSoon() { n.roleAt = n.now }

// bootDate is where the clock of a native build starts, so that a fixture's epoch suits both kinds of node.
const bootDate = 1754700000

// clock is the date in Unix seconds. It steps with each whole second of uptime.
type clock struct {
	atBoot    uint32
	lastStamp uint32
}

// Date returns the clock.
func (n *Node) Date() uint32 { return n.clock.atBoot + uint32(n.now/Second) }

// SetDate sets the clock.
func (n *Node) SetDate(date uint32) { n.clock.atBoot = date - uint32(n.now/Second) }

// Stamp returns the date, or a later one where that is needed to make it differ from every earlier stamp.
func (n *Node) Stamp() uint32 {
	n.clock.lastStamp = max(n.Date(), n.clock.lastStamp+1)
	return n.clock.lastStamp
}
