package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// lazyWrite is how long the firmware waits before it saves a change to its contacts or its access list.
const lazyWrite = 5*time.Second + 10*time.Millisecond

// Flush gives the node a second for the commands that it has yet to read, and then the time to save.
func (n *node) Flush(rig *engine.Rig) error {
	if err := rig.Idle(time.Second); err != nil {
		return err
	}
	if err := finishSaving(rig); err != nil {
		return err
	}
	return awaitLazyWrite(rig)
}

func awaitLazyWrite(rig *engine.Rig) error {
	if err := rig.Idle(lazyWrite); err != nil {
		return err
	}
	return finishSaving(rig)
}

// finishSaving runs a node whose flash takes time until it has stopped writing.
func finishSaving(rig *engine.Rig) error {
	const limit = time.Minute
	writer, ok := rig.Node().(nodes.FlashWriter)
	if !ok {
		return nil
	}
	done, err := rig.RunUntil(limit, func() bool { return !writer.WritingFlash() })
	if err == nil && !done {
		return apierr.Timeout.Errorf("its firmware has been writing to its flash for %v", limit)
	}
	return err
}
