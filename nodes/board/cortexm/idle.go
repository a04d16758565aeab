package cortexm

import "math"

// idleWatch finds the passes of a polling loop in which nothing can change.
//
// It takes a snapshot of the core, and waits for the program to come back to the same place. If the registers and the
// RAM are then as they were, and the program has written to no device and read only what is steady, it will do just
// the same again and again, until the next event. So the clock can move on by a whole number of such passes. That is
// exact: every later instruction runs in the cycle in which it would have run anyway. A loop that counts its passes
// never ends one as it began, and runs in full.
type idleWatch struct {
	snapshot
	// period is the length of a pass, once the program is known to repeat it; and else 0.
	period uint64

	// A snapshot may lie outside the loop, or before it has settled. So a new one is taken at each deadline. The
	// first wait is short, for a loop of a few instructions. The next fits the last longer pass, and then they grow.
	deadline uint64
	waits    uint64
	longPass uint64

	skipped uint64 // the cycles of all the passes that did not have to run
}

const (
	shortWait = 64
	// maxWaits bounds the growth, and with it the longest pass that is found: about 4 ms at 64 MHz.
	maxWaits = 64
)

// restart begins the search anew, because the program has been given something new to do.
func (w *idleWatch) restart() {
	w.disturb()
	w.waits, w.deadline = 0, 0
}

// disturb says that this pass may not be like the next.
func (w *idleWatch) disturb() {
	w.anchor = noAddress
	if w.period != 0 {
		w.period, w.deadline = 0, 0
	}
}

func (w *idleWatch) watching() bool { return w.anchor != noAddress }

func (w *idleWatch) nextWait() uint64 {
	waits := w.waits
	w.waits = min(waits+1, maxWaits)
	if waits == 0 {
		return shortWait
	}
	return w.longPass + waits*waits*shortWait
}

// watchForIdle is called between blocks, at the anchor or past the deadline.
func (c *CPU) watchForIdle() {
	w := &c.idle
	switch {
	case c.config.EveryCycle:
		w.deadline = math.MaxUint64
	case c.r[PC] == w.anchor && c.matchesSnapshot():
		w.anchor, w.period, w.deadline = noAddress, c.cycles-w.takenAt, math.MaxUint64
		if w.period > 4*shortWait {
			w.longPass = w.period
		}
		c.recheck()
	case c.cycles >= w.deadline:
		c.takeSnapshot()
		w.deadline = c.cycles + w.nextWait()
	}
}

// skipIdlePasses moves the clock on by as many whole passes as come before the next event.
func (c *CPU) skipIdlePasses() {
	if w := &c.idle; w.period != 0 {
		skip := (c.limit - c.cycles) / w.period * w.period
		c.cycles += skip
		w.skipped += skip
	}
}
