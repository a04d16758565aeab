package coverage

import (
	"context"
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// ReachAt works out how well a station serves some places, each by its whole profile. The grid does not count, but
// for how it counts longitudes.
func (s *Survey) ReachAt(ctx context.Context, station Station, places []rf.Position) ([]Reach, error) {
	from, b, reaches := rf.At(station.Lat, station.Lon), s.newBudget(station), make([]Reach, len(places))
	err := inParallel(ctx, len(places), func() func(int) {
		return func(i int) { reaches[i] = s.reachAt(b, station.Beam, from, places[i]) }
	})
	return reaches, err
}

func (s *Survey) reachAt(b *budget, beam rf.Beam, from, to rf.Position) Reach {
	path := b.over(from.DistanceKm(to))
	if path.DistanceKm > s.RadiusKm {
		return Reach{Margin: NoMargin}
	}
	if s.Ground != nil {
		steps := s.Ground.Steps(path.DistanceKm)
		for i := range steps + 1 {
			lat, lon := from.Toward(to, float64(i)/float64(steps)).LatLon()
			path.Ground = append(path.Ground, s.Ground.Height(lat, s.Grid.Unwrap(lon)))
		}
		if math.IsNaN(path.Ground[0] + path.Ground[steps]) {
			return Reach{Margin: NoMargin}
		}
		terrain.Bridge(path.Ground)
	}
	return b.reach(path.DistanceKm, s.Model.Median(path)+beam.Loss(from.Bearing(to)))
}
