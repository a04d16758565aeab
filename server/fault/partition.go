package fault

import (
	"slices"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

var partition = &Kind{
	scope:  onMesh,
	check:  checkPartition,
	start:  func(env Env) (func(), error) { return addLoss(env, cutDB, crossings(env)), nil },
	target: func(env Env) Target { return packetsOver(env, "no packet would have crossed it", crossings(env).Has) },

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	draw: func(d draw) *pb.Fault {
		alone := &pb.PartitionFault{Nodes: []string{d.site.GetNode()}}
		return d.brief(&pb.Fault{Kind: &pb.Fault_Partition{Partition: alone}})
	},
}

func checkPartition(f *pb.Fault, w *World) error {
	side := f.GetPartition().GetNodes()
	if len(side) == 0 || slices.Contains(side, "") {
		return apierr.Invalid.Errorf("partition needs the nodes of one side")
	}
	for _, name := range side {
		if _, err := w.roster.Find(name); err != nil {
			return err
		}
	}
	return nil
}

func crossings(env Env) event.Paths {
	return event.Paths{Near: env.numbers(env.GetPartition().GetNodes()...), ToAll: true}
}
