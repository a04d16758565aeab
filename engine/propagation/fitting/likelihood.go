package fitting

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// The unknowns. All but the last are factors of a sample's features, in units that make them alike in size.
const (
	level  = iota // what is added to free space at the samples' centre, in tens of dB
	slope         // the exponent, less 2
	weight        // of the obstacles
	endWeight
	logScale // of the deviation in dB
	unknowns
)

// belief is what is held of an unknown before any measurement. It decides what the samples leave open, such as the
// exponent when all are at one distance.
type belief struct{ usual, deviation, least, most float64 }

var beliefs = [unknowns]belief{
	level:     {usual: 3, deviation: 3, least: -10, most: 15},
	slope:     {usual: 0, deviation: 1, least: propagation.LeastExponent - 2, most: propagation.MostExponent - 2},
	weight:    {usual: 1, deviation: 0.5, least: 0, most: 1},
	endWeight: {usual: 1, deviation: 0.5, least: 0, most: 1},
	logScale:  {usual: math.Log(7), deviation: 0.5, least: math.Log(0.5), most: math.Log(propagation.MostShadowing)},
}

// point is a sample as the likelihood takes it, with free space and the excess loss taken off its losses.
type point struct {
	features    [logScale]float64
	loss, limit float64
	saturated   bool
}

// mostLikely returns the model under which the samples are most likely, given the beliefs.
func mostLikely(m propagation.Model, samples []Sample) propagation.Model {
	count := float64(len(samples))
	fit := propagation.Fit{NearestKm: math.Inf(1)}
	var meanDecades, meanObstacles, meanEnds, meanLoss float64
	for _, s := range samples {
		fit.NearestKm, fit.FarthestKm = min(fit.NearestKm, s.DistanceKm), max(fit.FarthestKm, s.DistanceKm)
		meanDecades += math.Log10(s.DistanceKm) / count
		meanObstacles += float64(s.Obstacles) / count
		meanEnds += float64(s.Ends) / count
		meanLoss += float64(s.Loss-s.FreeSpace-m.Excess) / count
	}
	points := make([]point, len(samples))
	for i, s := range samples {
		known := s.FreeSpace + m.Excess
		points[i] = point{
			features: [...]float64{
				level: 10, slope: 10 * (math.Log10(s.DistanceKm) - meanDecades),
				weight: float64(s.Obstacles) - meanObstacles, endWeight: float64(s.Ends) - meanEnds,
			},
			loss: float64(s.Loss - known), limit: float64(s.Limit - known), saturated: s.Saturated,
		}
	}
	x := minimise(points, []float64{level: meanLoss / 10, weight: 0.5, endWeight: 1, logScale: math.Log(10)})
	fit.Exponent, fit.ObstacleWeight, fit.EndWeight = 2+x[slope], x[weight], x[endWeight]
	fit.Offset = rf.DB(10*x[level] - 10*x[slope]*meanDecades - x[weight]*meanObstacles - x[endWeight]*meanEnds)
	m.Fit, m.Shadowing = fit, rf.DB(math.Exp(x[logScale]))
	return m
}

func minimise(points []point, start []float64) []float64 {
	var at, gradientAt [unknowns]float64 // the search mostly asks for the gradient where it has just asked for the cost
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			copy(at[:], x)
			return cost(points, x, gradientAt[:])
		},
		Grad: func(gradient, x []float64) {
			if slices.Equal(at[:], x) {
				copy(gradient, gradientAt[:])
			} else {
				cost(points, x, gradient)
			}
		},
	}
	settings := &optimize.Settings{GradientThreshold: 1e-5, MajorIterations: 200}
	// The search ends in an error where rounding keeps it from going lower. Its result is still the best that it saw.
	result, _ := optimize.Minimize(problem, start, settings, &optimize.BFGS{})
	for i, b := range beliefs {
		result.X[i] = max(b.least, min(b.most, result.X[i]))
	}
	return result.X
}

// cost returns the negative logarithm of the posterior for each point, and sets its gradient.
//
// A loss is normal about the median. It is known only given that it was within the limit (it is truncated), and a
// saturated one is known only to be no more than it seems (it is censored).
func cost(points []point, x, gradient []float64) (total float64) {
	clear(gradient)
	scale, count := math.Exp(x[logScale]), float64(len(points))
	for _, p := range points {
		var median float64
		for i, feature := range p.features {
			median += x[i] * feature
		}
		z, limit := (p.loss-median)/scale, (p.limit-median)/scale
		own, byZ, byScale := x[logScale]+z*z/2, z, 1.0
		if p.saturated {
			logChance, rise := logBelow(z)
			own, byZ, byScale = -logChance, -rise, 0
		}
		logLogged, byLimit := logBelow(limit)
		total += own + logLogged
		for i, feature := range p.features {
			gradient[i] -= (byZ + byLimit) / scale * feature
		}
		gradient[logScale] += byScale - byZ*z - byLimit*limit
	}
	stiffness := 1000 * count // of the bounds
	for i, b := range beliefs {
		off, past := (x[i]-b.usual)/b.deviation, x[i]-max(b.least, min(b.most, x[i]))
		total += (off*off + stiffness*past*past) / 2
		gradient[i] = (gradient[i] + off/b.deviation + stiffness*past) / count
	}
	return total / count
}

// logBelow returns the logarithm of the chance that a standard normal value is below z, and its derivative.
func logBelow(z float64) (logChance, derivative float64) {
	logDensity := -z*z/2 - math.Log(2*math.Pi)/2
	if z < -30 { // the chance would round to 0, so take its asymptote
		derivative = -z - 1/z
		return logDensity - math.Log(derivative), derivative
	}
	chance := math.Erfc(-z/math.Sqrt2) / 2
	return math.Log(chance), math.Exp(logDensity) / chance
}

// meanBetween returns the mean of the standard normal values between two bounds.
func meanBetween(least, most float64) float64 {
	if least > 0 { // chances near 1 have no digits left to tell them apart
		return -meanBetween(-most, -least)
	}
	logLeast, slopeLeast := logBelow(least)
	logMost, slopeMost := logBelow(most)
	share := math.Exp(logLeast - logMost)
	return (share*slopeLeast - slopeMost) / (1 - share)
}
