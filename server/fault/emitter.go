package fault

import (
	"cmp"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var emitter = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, _ *World) error {
		snr, duty := emitterSNR(f), f.GetEmitter().DutyPercent
		if !(snr >= -30 && snr <= 150) || duty != nil && !(*duty > 0 && *duty <= 100) {
			return apierr.Invalid.Errorf(
				"an emitter has snr_db from -30 to 150, and duty_percent above 0 and up to 100")
		}
		return nil
	},
	start: placeEmitter,
	target: func(env Env) Target {
		toNode := func(_, to int32) bool { return to == env.Node.ID() }
		return packetsOver(env, "no packet came to "+env.Node.Name(), toNode)
	},

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	draw: func(d draw) *pb.Fault {
		noise := &pb.EmitterFault{SnrDb: new(float64(d.upTo(40)))}
		return d.brief(&pb.Fault{Kind: &pb.Fault_Emitter{Emitter: noise}})
	},
}

func emitterSNR(f *pb.Fault) float64 { return *cmp.Or(f.GetEmitter().SnrDb, new(30.0)) }

// placeEmitter adds a node, named as the fault is, about 100 m north of the one that it disturbs.
func placeEmitter(env Env) (remove func(), err error) {
	const northward = 0.0009 // degrees
	victim, snr := env.Node.Describe(), emitterSNR(env.Fault)
	spec := &pb.Node{
		Name: env.GetId(), Role: pb.Role_ROLE_EMITTER, Radio: victim.GetRadio(),
		DutyPercent: env.GetEmitter().DutyPercent,
	}
	var links []*pb.Link
	if f := env.roster.Fixture; !fixtures.PositionsDecide(f) || len(f.GetLinks()) > 0 && victim.Lat == nil {
		links = []*pb.Link{{From: spec.GetName(), To: victim.GetName(), SnrDb: snr, OneWay: true}}
	} else if victim.Lat != nil {
		spec.Lat, spec.Lon = new(min(victim.GetLat()+northward, 90)), victim.Lon
	}
	added, err := env.roster.Add(spec, links)
	if err != nil {
		return nil, err
	}
	// Its power is set so that the noise at the node is as asked, and others get what the geography gives them.
	station := added.Station()
	station.SetPower(station.Power().Plus(rf.DB(snr - added.BudgetTo(env.Node).GetSnrDb())))
	station.Relink()
	return added.Remove, nil
}
