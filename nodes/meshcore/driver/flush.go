package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// lazyWrite is how long the firmware waits before it saves a change to its contacts or its access list.
const lazyWrite = 5*time.Second + 10*time.Millisecond

// Flush gives the node a second for the commands that it has yet to read, and then the time to save.
func (n *node) Flush(rig *engine.Rig) error {
	if err := rig.Idle(time.Second); err != nil {
		return err
	}
	return rig.Idle(lazyWrite)
}
