package fault

import (
	"cmp"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// cut is more loss than any link has to spare.
const cut rf.DB = 300

func checkLoss(kind string, db float64) error {
	if !(db > 0 && db <= float64(cut)) {
		return apierr.Invalid.Errorf("%s needs db above 0 and up to %g", kind, cut)
	}
	return nil
}

// addLoss adds loss to the paths that match.
func addLoss(env Env, loss rf.DB, match func(from, to int32) bool) (lift func()) {
	return env.Obstruct(&engine.Obstacle{Name: env.GetId(), Loss: func(from, to int32) rf.DB {
		if match(from, to) {
			return loss
		}
		return 0
	}})
}

func lowerPower(f *pb.LowerPowerFault) (Start, error) {
	return onNode(func(env Env, node Node) (func(), error) {
		id := node.Station().ID()
		return addLoss(env, rf.DB(f.GetDb()), func(from, _ int32) bool { return from == id }), nil
	}), checkLoss("lower_power", f.GetDb())
}

func weakenLink(f *pb.WeakenLinkFault, world World) (Start, error) {
	if f.GetTo() == "" {
		return nil, apierr.Invalid.Errorf("a fault on a link needs its other end in `to`")
	}
	other, err := world.Node(f.GetTo())
	return onNode(func(env Env, node Node) (func(), error) {
		a, b := node.Station().ID(), other.Station().ID()
		if a == b {
			return nil, apierr.Invalid.Errorf("%s has no link to itself; give the other end in `to`", node.Name())
		}
		return addLoss(env, rf.DB(f.GetDb()), func(from, to int32) bool {
			return from == a && to == b || !f.GetOneWay() && from == b && to == a
		}), nil
	}), cmp.Or(err, checkLoss("weaken_link", f.GetDb()))
}

func partition(f *pb.PartitionFault, world World) (Start, error) {
	if len(f.GetNodes()) == 0 || slices.Contains(f.GetNodes(), "") {
		return nil, apierr.Invalid.Errorf("partition needs the nodes of one side")
	}
	inside := map[int32]bool{}
	for _, name := range f.GetNodes() {
		node, err := world.Node(name)
		if err != nil {
			return nil, err
		}
		inside[node.Station().ID()] = true
	}
	return func(env Env) (func(), error) {
		return addLoss(env, cut, func(from, to int32) bool { return inside[from] != inside[to] }), nil
	}, nil
}
