package coverage

import "github.com/meshbenchd/meshbench/engine/rf"

// The axes of smoothEarth, in kilometres and in metres.
var (
	smoothDistances = newOctaves(0.25, 512, 4)
	smoothHeights   = newOctaves(0.125, 16384, 4)
)

// smoothEarth has rf.Path.MissedByBullington for one frequency, by the two heights and the distance.
type smoothEarth struct{ *table }

func (s *Survey) smoothEarth(freq rf.Hz) *smoothEarth {
	kept, ok := s.smoothEarths.Load(freq)
	if !ok {
		kept, _ = s.smoothEarths.LoadOrStore(freq, s.newSmoothEarth(freq))
	}
	return kept.(*smoothEarth)
}

func (s *Survey) newSmoothEarth(freq rf.Hz) *smoothEarth {
	heights := smoothHeights.nodes()
	return &smoothEarth{newTable(heights, heights, smoothDistances.nodes(), func(x, y, z int) float64 {
		p := rf.Path{
			Freq: freq, DistanceKm: smoothDistances.value(z), FromM: smoothHeights.value(y), ToM: smoothHeights.value(x),
		}
		return float64(p.MissedByBullington(s.Ground.Steps(p.DistanceKm)))
	})}
}

// missed returns what the delta-Bullington method adds to Bullington's loss.
func (s *smoothEarth) missed(km, fromM, toM float64) rf.DB {
	return rf.DB(max(0, s.space(smoothHeights.tick(toM), smoothHeights.tick(fromM), smoothDistances.tick(km))))
}
