package coverage

import "github.com/meshbenchd/meshbench/engine/rf"

// The axes of the loss over a smooth earth, in kilometres and in metres.
var (
	smoothDistances = newOctaves(0.25, farKm, 4)
	smoothHeights   = newOctaves(0.125, 16384, 4)
)

// diffraction has the costly terms of the delta-Bullington method, for one frequency.
type diffraction struct {
	// missed is rf.Path.MissedByBullington, by the two heights and the distance.
	missed *table
	// near and far are rf.BullingtonLoss at 0 km and at farKm, between which it is straight.
	near, far curve
}

func (s *Survey) diffraction(freq rf.Hz) *diffraction {
	return shared(s, freq, func() *diffraction { return s.newDiffraction(freq) })
}

func (s *Survey) newDiffraction(freq rf.Hz) *diffraction {
	heights := smoothHeights.nodes()
	missed := newTable(heights, heights, smoothDistances.nodes(), func(x, y, z int) float64 {
		p := rf.Path{
			Freq: freq, DistanceKm: smoothDistances.value(z), FromM: smoothHeights.value(y), ToM: smoothHeights.value(x),
		}
		return float64(p.MissedByBullington(s.Ground.Steps(p.DistanceKm)))
	})
	return &diffraction{missed, bullingtonAt(0), bullingtonAt(farKm)}
}

// edges is the axis of the diffraction parameter, plus 1.
var edges = newOctaves(0.125, 1<<16, 32)

func bullingtonAt(km float64) curve {
	return newCurve(edges.nodes(), func(x int) float64 { return float64(rf.BullingtonLoss(edges.value(x)-1, km)) })
}

// loss returns the loss by the delta-Bullington method, from what a path's points have been added to.
func (s *diffraction) loss(km float64, edge *rf.Edge, surface *rf.Surface, sums rf.GroundSums) rf.DB {
	fromM, toM := surface.Heights(sums)
	missed := s.missed.space(smoothHeights.tick(toM), smoothHeights.tick(fromM), smoothDistances.tick(km))
	v := edges.tick(max(0, edge.V()+1))
	return rf.DB(blend(s.near.at(v), s.far.at(v), float32(km*(1.0/farKm))) + max(0, missed))
}
