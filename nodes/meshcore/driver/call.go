package driver

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// call is a request of the session. It ends once: with its result, at its timeout, or when the node stops.
type call struct {
	node  *node
	done  func(string, error)
	timer *engine.Timer
	// silent names the node that the call is waiting for, and hint ends the error if it stays so.
	silent, hint string
}

// begin starts a call, or fails it and returns nil if the node is off.
func (n *node) begin(timeout time.Duration, done func(string, error)) *call {
	if !n.on {
		done("", apierr.State.Errorf("%s is off; power it on first", n.spec.GetName()))
		return nil
	}
	c := &call{node: n, done: done, silent: n.spec.GetName()}
	c.timer = n.host.After(timeout, func() {
		c.fail(apierr.Timeout.Errorf("%s gave no answer within %v of simulated time%s", c.silent, timeout, c.hint))
	})
	n.calls = append(n.calls, c)
	return c
}

func (c *call) over() bool { return c.done == nil }

func (c *call) fail(err error)       { c.end("", err) }
func (c *call) answer(result string) { c.end(result, nil) }

func (c *call) end(result string, err error) {
	if c.over() {
		return
	}
	done := c.done
	c.done = nil
	c.timer.Stop()
	if i := slices.Index(c.node.calls, c); i == 0 {
		c.node.calls = c.node.calls[1:]
	} else {
		c.node.calls = slices.Delete(c.node.calls, i, i+1)
	}
	done(result, err)
}
