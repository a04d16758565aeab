package fault

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var move = &Kind{
	scope: onNode,
	check: func(f *pb.Fault, _ *World) error {
		if f.GetMove().Lat == nil || f.GetMove().Lon == nil {
			return apierr.Invalid.Errorf("move needs both lat and lon")
		}
		return nil
	},
	start: moveNode,
	target: func(env Env) Target {
		return packets(env, "no packet was sent", func(*engine.Transmission) bool { return true })
	},

	group: pb.FaultGroup_FAULT_GROUP_AIR,
	needs: &need{func(s *Site) bool { return s.Lat != nil }, "needs a fixture with positions and no links"},
	draw:  drawMove,
}

// place is where a node was, or where a fault has put it. World.places has the first, then those of the moves in force.
type place struct {
	lat, lon float64
	fault    string
}

// moveNode leaves the node where the latest move in force has it, whichever is lifted first.
func moveNode(env Env) (back func(), err error) {
	n := env.Node
	if len(env.places[n]) <= 1 {
		env.places[n] = []*place{{lat: n.Place().GetLat(), lon: n.Place().GetLon()}}
	}
	to := &place{env.GetMove().GetLat(), env.GetMove().GetLon(), env.GetId()}
	if err := n.MoveBy(to.fault, to.lat, to.lon, nil); err != nil {
		return nil, err
	}
	env.places[n] = append(env.places[n], to)
	return func() {
		if n.Removed() {
			return
		}
		left := slices.DeleteFunc(env.places[n], func(p *place) bool { return p == to })
		env.places[n] = left
		latest := left[len(left)-1]
		env.roster.Events.WarnOf(n.MoveBy(latest.fault, latest.lat, latest.lon, nil))
	}, nil
}

// drawMove makes each doubling of the distance as likely as the next, since loss grows by the doubling.
func drawMove(d draw) *pb.Fault {
	const nearestKm, furthestKm = 0.5, 200
	from := rf.At(d.site.GetLat(), d.site.GetLon())
	// Any other point on earth gives a direction, and the poles and the date line need no care.
	toward := rf.At(math.Asin(2*d.Float64()-1)*180/math.Pi, 360*d.Float64()-180)
	km := nearestKm * math.Pow(furthestKm/nearestKm, d.Float64())
	lat, lon := from.Along(toward, km).LatLon()
	short := func(degrees float64) *float64 { return new(math.Round(degrees*1e4) / 1e4) }
	return d.brief(&pb.Fault{Kind: &pb.Fault_Move{Move: &pb.MoveFault{Lat: short(lat), Lon: short(lon)}}})
}
