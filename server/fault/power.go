package fault

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func powerCut(env Env, node Node) (func(), error) {
	acquit := node.Station().CutBy(env.GetId())
	restore, err := node.CutPower()
	if err != nil {
		acquit()
		return nil, err
	}
	return func() {
		acquit()
		restore()
	}, nil
}

func restart(erase bool) Start {
	return onNode(func(env Env, node Node) (func(), error) {
		acquit := node.Station().CutBy(env.GetId())
		defer acquit()
		return nil, node.Restart(erase)
	})
}

func reboot(f *pb.RebootFault) Start {
	if !f.GetLoseClock() {
		return restart(false)
	}
	return onNode(func(env Env, node Node) (func(), error) {
		driver, err := node.Breakable()
		if err != nil {
			return nil, err
		}
		if _, ok := driver.(nodes.ClockLoser); !ok {
			return nil, apierr.Unsupported.Errorf("the bench always sets the clock of a %s node as it starts; leave lose_clock out", env.Protocol().Name())
		}
		acquit := node.Station().CutBy(env.GetId())
		defer acquit()
		return nil, node.RestartWithoutClock()
	})
}
