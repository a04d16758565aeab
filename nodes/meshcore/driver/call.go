package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes/internal/pending"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// call is a request of the session, whose result is a text.
type call struct {
	*pending.Request
	result string
	// silent names the node that the call is waiting for, and hint ends the error if it stays so.
	silent, hint string
}

// begin starts a call, or fails it and returns nil if the node is off.
func (n *node) begin(timeout time.Duration, done func(string, error)) *call {
	if !n.on {
		done("", apierr.State.Errorf("%s is off; power it on first", n.spec.GetName()))
		return nil
	}
	c := &call{silent: n.spec.GetName()}
	late := func() error {
		return apierr.Timeout.Errorf("%s gave no answer within %v of simulated time%s", c.silent, timeout, c.hint)
	}
	c.Request = n.calls.Begin(n.host, timeout, late, func(err error) { done(c.result, err) })
	return c
}

func (c *call) fail(err error) { c.End(err) }

func (c *call) answer(result string) {
	c.result = result
	c.End(nil)
}
