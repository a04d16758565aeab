package model

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// polling is how late the firmware learns of things. meshtasticd takes no interrupts: it looks at the chip whenever
// its loop wakes, and at its app on a timer. The model works on an event at once and delays what follows from it,
// which spares it a wake-up.
type polling struct {
	// listensAt is when the firmware finds the chip's last event, and starts its receiver again.
	listensAt time.Duration
	// resumesAt is when the wait before a transmission can start.
	resumesAt time.Duration
	// eagerUntil ends the time after an app's last bytes in which the firmware looks all the time.
	eagerUntil time.Duration
}

const (
	loopPeriod  = 100 * time.Millisecond
	appPeriod   = 250 * time.Millisecond
	eagerPeriod = 5 * time.Millisecond
	eagerFor    = 2 * time.Second
)

// lag draws the time to the next turn of something that has a period.
func (n *node) lag(period time.Duration) time.Duration {
	if n.now < n.eagerUntil {
		period = eagerPeriod
	}
	return time.Duration(n.random.Int64N(int64(period)))
}

// noticeChip is called when the chip has ended a packet. The loop wakes about twice in its period.
func (n *node) noticeChip() {
	n.listensAt = n.now + min(n.lag(loopPeriod), n.lag(loopPeriod))
	n.resumesAt = max(n.resumesAt, n.listensAt)
}

// noticeApp is called when the app has written. Its answers do not wait, so that apps are tested at full speed.
func (n *node) noticeApp() {
	n.resumesAt = max(n.resumesAt, n.now+n.lag(appPeriod))
	n.eagerUntil, n.due[serveApp] = n.now+eagerFor, engine.Never
}

// holdForApp keeps what a packet has brought until the firmware next turns to its app.
func (n *node) holdForApp() {
	if n.connected && n.due[serveApp] == engine.Never && len(n.backlog)+len(n.statuses) > 0 {
		n.due[serveApp] = n.listensAt + n.lag(appPeriod)
	}
}

// missesPreamble reports whether a packet that starts now is too far gone when the receiver starts again.
func (n *node) missesPreamble() bool {
	const lockSymbols = 4
	return n.listensAt > n.now && n.listensAt-n.now >= n.tuned.Symbols(n.tuned.Preamble-lockSymbols)
}
