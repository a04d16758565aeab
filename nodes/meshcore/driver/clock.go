package driver

import (
	"math"
	"time"
)

// clock follows a node's real-time clock, so that a restart can resume it. Peers ignore an advert or a login
// that is no newer than the last they saw, so a node whose clock fell back would be shut out. It resumes no
// later than it must, since the firmware refuses an app's sync if its clock is ahead.
type clock struct {
	// ahead is how far the clock is past the world's date. The node's seconds turn at moments of their own,
	// so its reading may be one more.
	ahead time.Duration
	// fresh is the earliest time at which it may resume, and latest the last reading that was worked out.
	fresh, latest uint32
	// beforeShift is where the next session resumes it once a fault has shifted it, and otherwise 0.
	beforeShift uint32
	// shifted is how far this session's faults have moved it, and lost says that it was not set at the last boot.
	shifted time.Duration
	lost    bool
}

// leap takes note that the world's date has moved forward. It catches up with a clock that was ahead, but for what
// faults have added.
func (c *clock) leap(by time.Duration) { c.ahead = max(c.ahead-by, c.shifted) }

// at returns what the clock reads at a date of the world.
func (c *clock) at(date time.Time) uint32 {
	c.latest = uint32(min(max(date.Add(c.ahead).Unix(), 0), math.MaxUint32))
	return c.latest
}

// resume returns what the clock must be set to after a boot.
func (c *clock) resume(date time.Time) uint32 {
	c.set(date, c.fresh)
	return c.at(date)
}

// set takes note that the clock has been set, which moves it only forward.
func (c *clock) set(date time.Time, seconds uint32) {
	c.ahead = max(c.ahead, time.Unix(int64(seconds), 0).Sub(date))
	c.at(date)
}

// read takes note of a reading that the node has given.
func (c *clock) read(date time.Time, seconds uint32) {
	c.set(date, max(seconds, 1)-1)
	c.fresh = max(c.fresh, seconds)
}

// stamped takes note of a stamp that a peer will remember.
func (c *clock) stamped(stamp uint32) { c.fresh = max(c.fresh, stamp+1) }
