package fault

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func clockOffset(f *pb.ClockOffsetFault) (Start, error) {
	offset := f.GetOffset().AsDuration()
	if offset < time.Second || offset > 20*365*24*time.Hour {
		return nil, apierr.Invalid.Errorf("clock_offset needs an offset from 1s to 20 years; firmware never sets its clock back, so for a slow clock give the session an earlier epoch")
	}
	return onDriver(func(env Env, _ Node, driver nodes.Breakable) func() {
		driver.ShiftClock(offset, env.Failed)
		return nil
	}), nil
}

// onDriver starts a fault that works through the firmware's own inputs.
func onDriver(start func(Env, Node, nodes.Breakable) func()) Start {
	return onNode(func(env Env, node Node) (func(), error) {
		driver, err := node.Breakable()
		if err != nil {
			return nil, err
		}
		return start(env, node, driver), nil
	})
}
