package fault

import (
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// flashWatchStep is how often the flash is looked at. A board is never further than that behind the world.
const flashWatchStep = time.Millisecond

// midWriteCut is a power cut that waits for an erase or a write.
type midWriteCut struct {
	Env
	timer   *engine.Timer
	restore func()
}

func cutPowerMidWrite(env Env) (lift func(), err error) {
	if env.Node.FlashWriter() == nil {
		return nil, apierr.Unsupported.Errorf(
			"%s is not a board, so its flash is written in no time; give it a .uf2, or leave out mid_write", env.Node.Name())
	}
	c := &midWriteCut{Env: env, restore: func() {}}
	c.watch()
	return func() {
		c.timer.Stop()
		c.restore()
	}, nil
}

func (c *midWriteCut) busyFor() time.Duration {
	if c.Node.Life() != roster.On { // a node that boots is another goroutine's
		return 0
	}
	return c.Node.FlashWriter().FlashBusyFor()
}

func (c *midWriteCut) watch() {
	if left := c.busyFor() - flashWatchStep; left > 0 {
		c.timer = c.After(time.Duration(c.Random.Int64N(int64(left))), c.cut)
	} else {
		c.timer = c.After(flashWatchStep, c.watch)
	}
}

func (c *midWriteCut) cut() {
	if c.busyFor() == 0 { // something else has stopped the node meanwhile
		c.watch()
		return
	}
	restore, err := cutPower(c.Env, unplugIfServed)
	if err != nil {
		c.Failed(err)
		return
	}
	c.restore = restore
	c.Fired("cut the power in the middle of a write to flash")
}

// aWrite is met by no event, since the cut is told by Env.Fired.
func aWrite(env Env) Target {
	return Target{
		Lacks: fmt.Sprintf("%s did not write to its flash while it was in force", env.Node.Name()),
		Meets: func(*event.Event) bool { return false },
	}
}
