// Package fitting fits a propagation.Model to measured links.
package fitting

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Sample is one measured link. Its losses are between isotropic antennas.
type Sample struct {
	propagation.Outline
	Loss rf.DB
	// Saturated is set if the receiver was at its ceiling, so that the true loss is Loss or less.
	Saturated bool
	// Limit is the loss past which the link would not have been logged. It is above Loss.
	Limit rf.DB
	// Ceiling is the loss below which the link would have been saturated, or 0 if it could not be.
	Ceiling rf.DB
	// Place is the same for samples so near each other that they share their shadowing. They are left out together.
	Place int
}

// FewestPlaces is how many places with a sample that is not saturated a fit needs.
const FewestPlaces = 6

// ErrTooFew is returned for less than FewestPlaces.
var ErrTooFew = errors.New("too few places")

// Places numbers, from 0, the places that have a sample which is not saturated.
func Places(samples []Sample) map[int]int {
	numbers := map[int]int{}
	for _, s := range samples {
		if _, seen := numbers[s.Place]; !seen && !s.Saturated {
			numbers[s.Place] = len(numbers)
		}
	}
	return numbers
}

// Error is how far predicted losses are above measured ones.
type Error struct{ Bias, RMS rf.DB }

// Result is a fitted model, and its errors on the samples that are not saturated.
type Result struct {
	// Model has all of the samples' scatter as its Shadowing.
	Model propagation.Model
	// The errors are on each fifth of the places, after a fit to the rest. Median is that of the model's median,
	// Heard that of the loss to expect of a link that was logged, and LogDistance that of a least-squares line.
	Median, Heard, LogDistance Error
	// Mixed is set if the samples scatter by more than shadowing can. They are then not normal about one median, so
	// nothing can be inferred of the links that were not logged, and the fit is to those that were.
	Mixed bool
}

const (
	folds = 5
	// mostScatter is above the shadowing of any one kind of place.
	mostScatter = 15
	// noLimit is a loss that nothing comes near.
	noLimit = 1e4
)

// Fit gives a model the Fit and the Shadowing under which the samples are most likely. They were outlined in its
// environment.
func Fit(base propagation.Model, samples []Sample) (Result, error) {
	places := Places(samples)
	if len(places) < FewestPlaces {
		return Result{}, ErrTooFew
	}
	unlimited := slices.Clone(samples)
	for i := range unlimited {
		unlimited[i].Limit = noLimit
	}
	mixed := mostLikely(base, unlimited).Shadowing > mostScatter
	if mixed {
		samples = unlimited
	}
	var median, heard, logDistance residuals
	for held := range folds {
		var seen, unseen []Sample
		for _, s := range samples {
			switch number, tests := places[s.Place]; {
			case !tests || number%folds != held:
				seen = append(seen, s)
			case !s.Saturated: // a saturated sample can test nothing
				unseen = append(unseen, s)
			}
		}
		m, line := mostLikely(base, seen), leastSquares(seen)
		for _, s := range unseen {
			median.add(m.MedianOf(s.Outline) - s.Loss)
			heard.add(expectedIfHeard(m, s) - s.Loss)
			logDistance.add(line(s.DistanceKm) - s.Loss)
		}
	}
	return Result{
		Model: mostLikely(base, samples), Median: median.summary(), Heard: heard.summary(),
		LogDistance: logDistance.summary(), Mixed: mixed,
	}, nil
}

// ErrorOf returns the error of a model's median on the samples that are not saturated.
func ErrorOf(m propagation.Model, samples []Sample) Error {
	var all residuals
	for _, s := range samples {
		if !s.Saturated {
			all.add(m.MedianOf(s.Outline) - s.Loss)
		}
	}
	return all.summary()
}

// expectedIfHeard returns the mean loss, under a fitted model, of those links like the sample's that are logged and
// not saturated.
func expectedIfHeard(m propagation.Model, s Sample) rf.DB {
	median := m.MedianOf(s.Outline)
	least, most := float64((s.Ceiling-median)/m.Shadowing), float64((s.Limit-median)/m.Shadowing)
	return median + m.Shadowing*rf.DB(meanBetween(least, most))
}

// leastSquares returns the line over the logarithm of distance.
func leastSquares(samples []Sample) func(km float64) rf.DB {
	var decades, losses []float64
	for _, s := range samples {
		if !s.Saturated {
			decades, losses = append(decades, math.Log10(s.DistanceKm)), append(losses, float64(s.Loss))
		}
	}
	atOneKm, slope := stat.Mean(losses, nil), 0.0
	if stat.Variance(decades, nil) > 1e-12 {
		atOneKm, slope = stat.LinearRegression(decades, losses, nil, false)
	}
	return func(km float64) rf.DB { return rf.DB(atOneKm + slope*math.Log10(km)) }
}

type residuals struct{ count, sum, squares rf.DB }

func (r *residuals) add(e rf.DB) { r.count, r.sum, r.squares = r.count+1, r.sum+e, r.squares+e*e }

func (r *residuals) summary() Error {
	return Error{Bias: r.sum / r.count, RMS: rf.DB(math.Sqrt(float64(r.squares / r.count)))}
}
