package driver

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// headStart runs a node for its own while before time zero, as boards are not all switched on in one instant.
// Nodes that were would all measure the noise together, which changes how they judge a busy channel,
// and a flood would fare better in some seconds than in others.
func (n *node) headStart(rig *engine.Rig, boot nodes.Boot) error {
	if !boot.Provision {
		return nil
	}
	random := engine.Stream(n.spec.Seed, "meshcore head start", n.spec.GetName())
	return rig.Idle(time.Duration(random.Int64N(wire.NoisePeriod.Milliseconds())) * time.Millisecond)
}
