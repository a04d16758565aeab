package rf

import "math"

// deltaBullington is the method for a general path (section 4.5.2): Bullington's loss over the real ground,
// and what that method misses of the loss over a smooth earth.
func (p Path) deltaBullington() DB {
	smooth := p
	smooth.FromM, smooth.ToM = p.effectiveHeights()
	return p.Bullington() + max(0, smooth.MissedByBullington(len(p.Ground)-1))
}

// MissedByBullington returns how much more a smooth earth takes than Bullington's method gives for a profile of it
// in so many steps. It may be negative.
func (p Path) MissedByBullington(steps int) DB {
	p.Ground = make([]float64, steps+1)
	return p.sphericalEarth() - p.Bullington()
}

// Ends returns the antennas' heights above sea level.
func (p Path) Ends() (fromM, toM float64) {
	if len(p.Ground) == 0 {
		return p.FromM, p.ToM
	}
	return p.Ground[0] + p.FromM, p.Ground[len(p.Ground)-1] + p.ToM
}

// Bullington returns the loss of the one knife edge that stands for all the ground (section 4.5.1).
func (p Path) Bullington() DB {
	edge, last := p.Edge(p.Ends()), len(p.Ground)-1
	for i := 1; i < last; i++ {
		edge.Add(p.DistanceKm*float64(i)/float64(last), p.Ground[i])
	}
	return BullingtonLoss(edge.V(), p.DistanceKm)
}

// BullingtonLoss returns the loss over a path whose edge has the diffraction parameter v.
func BullingtonLoss(v, km float64) DB {
	edge := KnifeEdge(v)
	return edge + DB((1-math.Exp(-float64(edge)/6))*(10+0.02*km))
}

// Edge finds Bullington's knife edge from points of the ground, in any order. Only the horizons of the two ends
// count or, within sight, the point of least clearance, so a caller who knows those can leave out the rest.
type Edge struct {
	km, fromM, climb float64 // the ray, which climbs so many metres a kilometre
	bulge, zone      float64 // times km * (distance - km), they give the bulge and the Fresnel radius squared
	// Heights are taken above the ray, so that slopes are too.
	fromSlope, toSlope float64
	clearance          float64 // the least, in Fresnel radii, squared
}

// Edge starts that search, for antennas at those heights above sea level.
func (p Path) Edge(fromM, toM float64) Edge {
	return Edge{
		km: p.DistanceKm, fromM: fromM, climb: (toM - fromM) / p.DistanceKm,
		bulge: 500 / p.earthKm(), zone: 1000 * p.wavelengthM() / p.DistanceKm, clearance: math.Inf(1),
	}
}

// Add takes the ground at a distance from the first end.
func (e *Edge) Add(km, groundM float64) {
	left := e.km - km
	above := groundM + e.bulge*km*left - (e.fromM + e.climb*km)
	if above > 0 {
		e.fromSlope, e.toSlope = max(e.fromSlope, above/km), max(e.toSlope, above/left)
	} else if e.fromSlope == 0 {
		e.clearance = min(e.clearance, above*above/(e.zone*km*left))
	}
}

// V returns the edge's diffraction parameter.
func (e *Edge) V() float64 {
	if e.fromSlope > 0 { // the edge is where the two horizons cross
		return math.Sqrt(2 * e.fromSlope * e.toSlope / e.zone)
	}
	return -math.Sqrt(2 * e.clearance)
}

// KnifeEdge returns the loss behind an edge with the diffraction parameter v (section 4.1).
func KnifeEdge(v float64) DB {
	if v <= -0.78 {
		return 0
	}
	v -= 0.1
	return DB(6.9 + 20/math.Ln10*math.Log(math.Sqrt(v*v+1)+v))
}

// effectiveHeights returns the antennas' heights above the smooth surface that stands for the ground.
func (p Path) effectiveHeights() (fromM, toM float64) {
	last := len(p.Ground) - 1
	surface, stepKm := p.Surface(p.Ground[0], p.Ground[last]), p.DistanceKm/float64(last)
	var sums GroundSums
	for i := 1; i <= last; i++ {
		km := float64(i) * stepKm
		sums.Add(km-stepKm, p.Ground[i-1], km, p.Ground[i])
		if i < last {
			surface.Add(km, p.Ground[i])
		}
	}
	return surface.Heights(sums)
}

// GroundSums is what it takes to fit a straight line to the ground.
type GroundSums struct{ area, moment float64 }

// Add takes the stretch between two points.
func (s *GroundSums) Add(nearKm, nearM, farKm, farM float64) {
	s.area += (farKm - nearKm) * (farM + nearM)
	s.moment += (farKm - nearKm) * (farM*(2*farKm+nearKm) + nearM*(farKm+2*nearKm))
}

// Surface is a straight line that is fitted to the ground, then lowered for the highest obstruction, and never above
// the ground at the ends. Of the points that it is given, only the highest and the two horizons count, all
// without the earth's bulge.
type Surface struct {
	km, fromGroundM, toGroundM, fromM, toM, climb float64
	obstruction, fromSlope, toSlope               float64
}

// Surface starts that line, from the ground under the two antennas.
func (p Path) Surface(fromGroundM, toGroundM float64) Surface {
	fromM, toM := fromGroundM+p.FromM, toGroundM+p.ToM
	return Surface{
		km: p.DistanceKm, fromGroundM: fromGroundM, toGroundM: toGroundM,
		fromM: fromM, toM: toM, climb: (toM - fromM) / p.DistanceKm,
	}
}

// Add takes the ground at a distance from the first end.
func (s *Surface) Add(km, groundM float64) {
	if above := groundM - (s.fromM + s.climb*km); above > 0 {
		s.obstruction = max(s.obstruction, above)
		s.fromSlope, s.toSlope = max(s.fromSlope, above/km), max(s.toSlope, above/(s.km-km))
	}
}

// Heights returns the antennas' heights above the line. It takes the sums over the whole path.
func (s *Surface) Heights(sums GroundSums) (fromM, toM float64) {
	area, moment := sums.area/s.km, sums.moment/(s.km*s.km)
	fromBase, toBase := 2*area-moment, moment-area
	if s.obstruction > 0 {
		lowering := s.obstruction / (s.fromSlope + s.toSlope)
		fromBase -= lowering * s.fromSlope
		toBase -= lowering * s.toSlope
	}
	return s.fromM - min(fromBase, s.fromGroundM), s.toM - min(toBase, s.toGroundM)
}
