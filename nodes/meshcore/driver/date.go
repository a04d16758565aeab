package driver

import (
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
)

var (
	_ nodes.DateFollower = (*companion)(nil)
	_ nodes.DateFollower = (*console)(nil)
)

// followDate starts the call that sets the clock, or ends at once and returns nil if there is none to set.
func (n *node) followDate(by time.Duration, done func(error)) *call {
	n.clock.leap(by)
	if !n.on || n.clock.lost {
		done(nil)
		return nil
	}
	return n.breaking(done)
}

// FollowDate takes no refusal for an error: the firmware refuses only if its clock is later already.
func (c *companion) FollowDate(by time.Duration, done func(error)) {
	if call := c.followDate(by, done); call != nil {
		set := ask(timeCommand(c.clock.at(c.host.Date())))
		c.submit(&request{exchange: set, call: call, done: func([][]byte) { call.answer("") }})
	}
}

func (c *console) FollowDate(by time.Duration, done func(error)) {
	if call := c.followDate(by, done); call != nil {
		line := fmt.Sprint("time ", c.clock.at(c.host.Date()))
		c.Type(line, patience, func(_ string, err error) { call.End(err) })
	}
}
