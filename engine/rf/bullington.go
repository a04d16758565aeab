package rf

import "math"

// deltaBullington is the method for a general path (section 4.5.2): Bullington's loss over the real ground,
// and what that method misses of the loss over a smooth earth.
func (p Path) deltaBullington() DB {
	smooth := p
	smooth.Ground = make([]float64, len(p.Ground))
	smooth.FromM, smooth.ToM = p.effectiveHeights()
	return p.Bullington() + max(0, smooth.sphericalEarth()-smooth.Bullington())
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
	from, to := p.Ends()
	d, last := p.DistanceKm, len(p.Ground)-1
	// Heights are taken above the ray, so that slopes are too.
	worst, fromSlope, toSlope := math.Inf(-1), 0.0, 0.0
	for i := 1; i < last; i++ {
		km := d * float64(i) / float64(last)
		above := p.Ground[i] + p.BulgeM(km) - (from + (to-from)*km/d)
		if above > 0 {
			fromSlope, toSlope = max(fromSlope, above/km), max(toSlope, above/(d-km))
		} else if fromSlope == 0 {
			worst = max(worst, above/p.FresnelM(km))
		}
	}
	if fromSlope > 0 {
		km := d * toSlope / (fromSlope + toSlope) // where the two horizons cross
		worst = fromSlope * km / p.FresnelM(km)
	}
	edge := KnifeEdge(math.Sqrt2 * worst)
	return edge + DB((1-math.Exp(-float64(edge)/6))*(10+0.02*d))
}

// KnifeEdge returns the loss behind an edge with the diffraction parameter v (section 4.1).
func KnifeEdge(v float64) DB {
	if v <= -0.78 {
		return 0
	}
	return DB(6.9 + 20*math.Log10(math.Hypot(v-0.1, 1)+v-0.1))
}

// effectiveHeights returns the antennas' heights above a straight line that is fitted to the ground,
// then lowered for the highest obstruction, and never above the ground at the ends.
func (p Path) effectiveHeights() (fromM, toM float64) {
	from, to := p.Ends()
	last := len(p.Ground) - 1
	step := 1 / float64(last) // distances here are shares of the path
	var area, moment, obstruction, fromSlope, toSlope float64
	for i := 1; i <= last; i++ {
		at, h, before := float64(i)*step, p.Ground[i], p.Ground[i-1]
		area += step * (h + before)
		moment += step * (h*(3*at-step) + before*(3*at-2*step))
		if above := h - (from + (to-from)*at); above > 0 && i < last {
			obstruction = max(obstruction, above)
			fromSlope, toSlope = max(fromSlope, above/at), max(toSlope, above/(1-at))
		}
	}
	fromBase, toBase := 2*area-moment, moment-area
	if obstruction > 0 {
		fromBase -= obstruction * fromSlope / (fromSlope + toSlope)
		toBase -= obstruction * toSlope / (fromSlope + toSlope)
	}
	return from - min(fromBase, p.Ground[0]), to - min(toBase, p.Ground[last])
}
