package driver

import (
	"math"
	"time"
)

// clock follows a node's real-time clock, so that a restart can resume it. Peers ignore an advert or a login
// that is no newer than the last they saw, so a node whose clock fell back would be shut out.
type clock struct {
	// ahead is how many seconds the clock is past the world's date.
	ahead int64
	// fresh is the first stamp that no peer can have seen, and latest the last reading that was worked out.
	fresh, latest uint32
}

// at returns what the clock reads at a date of the world.
func (c *clock) at(date time.Time) uint32 {
	c.latest = uint32(min(max(date.Unix()+c.ahead, 0), math.MaxUint32))
	return c.latest
}

// resume returns what the clock must be set to after a boot.
func (c *clock) resume(date time.Time) uint32 {
	c.read(date, c.fresh)
	return c.at(date)
}

// read takes note that the clock has reached a time.
func (c *clock) read(date time.Time, seconds uint32) {
	c.ahead = max(c.ahead, int64(seconds)-date.Unix())
	c.at(date)
}

// stamped takes note of a stamp that the node sent. The node's seconds do not start when the world's do,
// so one second more is no sign that the clock was set.
func (c *clock) stamped(date time.Time, stamp uint32) {
	c.read(date, max(stamp, 1)-1)
	c.fresh = max(c.fresh, stamp+1)
}

// stampedUnseen takes note of a stamp inside an encrypted packet. The firmware makes each later than the last.
func (c *clock) stampedUnseen(date time.Time) { c.fresh = max(c.fresh, c.at(date)+1) + 1 }
