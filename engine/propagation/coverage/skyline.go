package coverage

import (
	"math"
	"slices"
)

// skyline answers in a few steps which point of a profile decides the view, for the profile up to any of its points.
// Distances are in steps from the station, which stands at point 0.
type skyline []landmark

type landmark struct {
	// height is above the station's antenna, and slope is that over the distance.
	height, slope float64
	// horizon is the point up to here that stands highest as the station sees it.
	horizon int32
	// before is the point that comes before this one on the upper convex hull up to here, or 0.
	before int32
}

// build takes the ground, the height of the station's antenna, and how far the ground has fallen away after one step.
func (s *skyline) build(ground []float64, antennaM, dropM float64) {
	points := slices.Grow((*s)[:0], len(ground))[:len(ground)]
	horizon, steepest := int32(0), math.Inf(-1)
	for i := int32(1); i < int32(len(ground)); i++ {
		distance := float64(i)
		height := ground[i] - antennaM - dropM*distance*distance
		slope, before := height/distance, int32(0)
		if slope >= steepest {
			horizon, steepest = i, slope
		}
		if i > 1 {
			before = points.seenFrom(i-1, distance, height)
		}
		points[i] = landmark{height, slope, horizon, before}
	}
	*s = points
}

// seenFrom returns the point up to last that stands highest as seen from a place beyond it.
func (s skyline) seenFrom(last int32, distance, height float64) int32 {
	for {
		here := &s[last]
		if here.before == 0 ||
			(s[here.before].height-height)*(distance-float64(last)) < (here.height-height)*(distance-float64(here.before)) {
			return last
		}
		last = here.before
	}
}

// highestAbove returns the point that stands highest above a line with that slope. The search goes back from last.
func (s skyline) highestAbove(last int32, slope float64) int32 {
	for {
		here := &s[last]
		if here.before == 0 || here.height-s[here.before].height > slope*float64(last-here.before) {
			return last
		}
		last = here.before
	}
}

// tightest returns the point up to last with the least clearance in Fresnel radii, under a line of sight with that
// slope and length. It returns 0 if no point comes within enough, in the units of clearance.
//
// A point that is hidden from the station has more clearance than the one that hides it, so only horizons count.
func (s skyline) tightest(last int32, slope, distance, enough float64) (tightest int32) {
	for last > 0 {
		at := s[last].horizon
		// Clearance changes slowly far from both ends, so the search need not stop at each point there.
		next := at - 1 - min(at, int32(distance)-at)/16
		gap := slope - s[at].slope
		gap *= gap
		// The clearance, squared, is gap * at / (distance - at), times what is the same for the whole path.
		if gap*float64(at) < enough*(distance-float64(at)) {
			tightest, enough, last = at, gap*float64(at)/(distance-float64(at)), next
			continue
		}
		// Gaps only widen from here back, so a tighter point must be nearer the station by at least this much.
		last = min(next, int32(distance*enough/(gap+enough)))
	}
	return tightest
}
