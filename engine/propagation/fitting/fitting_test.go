package fitting_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/propagation/fitting"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var urban = propagation.Model{Environment: propagation.Urban}

// town is the truth: it loses more than the urban model, and faster.
var town = propagation.Model{
	Environment: propagation.Urban, Shadowing: 8,
	Fit: propagation.Fit{Offset: 6, Exponent: 3, ObstacleWeight: 1, EndWeight: 1},
}

func pathOf(km, fromM, toM float64) rf.Path {
	return rf.Path{Freq: rf.MHz(869), DistanceKm: km, FromM: fromM, ToM: toM}
}

// survey returns the links of 200 m to 10 km from a mast that were logged. A loss below the ceiling reads as it.
func survey(seed uint64, count int, truth propagation.Model, ceiling, limit rf.DB) (samples []fitting.Sample) {
	random := rand.New(rand.NewPCG(seed, 0))
	for len(samples) < count {
		p := pathOf(0.2*math.Pow(50, random.Float64()), 30, 2)
		if loss := truth.Median(p) + truth.Shadowing*rf.DB(random.NormFloat64()); loss < limit {
			samples = append(samples, fitting.Sample{
				Outline: urban.Environment.Outline(p), Loss: max(loss, ceiling), Saturated: loss < ceiling,
				Limit: limit, Ceiling: ceiling, Place: len(samples),
			})
		}
	}
	return samples
}

func fit(t *testing.T, samples []fitting.Sample) fitting.Result {
	t.Helper()
	result, err := fitting.Fit(urban, samples)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantNear(t *testing.T, got propagation.Model, p rf.Path, within rf.DB) {
	t.Helper()
	if off := got.Median(p) - town.Median(p); !(max(off, -off) <= within) {
		t.Errorf("over %+v the fit %+v is %.1f dB off", p, got.Fit, off)
	}
}

func TestTheTruthIsFoundThoughWeakLinksAreMissingAndStrongOnesSaturated(t *testing.T) {
	for seed := range uint64(2) {
		samples := survey(seed, 3000, town, 115, 140)
		result := fit(t, samples)
		for _, km := range []float64{0.3, 1, 3, 6} {
			wantNear(t, result.Model, pathOf(km, 30, 2), 3)
		}
		if math.Abs(float64(result.Model.Shadowing-8)) > 0.7 || result.Mixed {
			t.Errorf("the shadowing is %.1f dB, want 8", result.Model.Shadowing)
		}
		if math.Abs(float64(result.Heard.Bias)) > 0.3 {
			t.Errorf("what is expected of the links that were heard is %.1f dB off", result.Heard.Bias)
		}
		for i := range samples {
			samples[i].Saturated, samples[i].Limit = false, 1000
		}
		far := pathOf(6, 30, 2)
		if naive := fit(t, samples).Model.Median(far); naive > town.Median(far)-7 {
			t.Errorf("these samples do not mislead a plain fit, which has %.1f dB", naive)
		}
	}
}

func TestTheErrorIsThatOfLinksLeftOut(t *testing.T) {
	var stated, seen rf.DB
	const surveys = 60
	for seed := range uint64(surveys) {
		samples := survey(seed, 8, town, 0, 1000)
		result := fit(t, samples)
		stated, seen = stated+result.Median.RMS/surveys, seen+fitting.ErrorOf(result.Model, samples).RMS/surveys
	}
	if stated < town.Shadowing || seen > town.Shadowing {
		t.Errorf("with a deviation of 8 dB, the error stated is %.1f dB, and %.1f on the links fitted to", stated, seen)
	}
}

func TestManyPacketsAtAPlaceDoNotFlatterTheError(t *testing.T) {
	once := survey(1, 8, town, 0, 1000)
	often := slices.Repeat(once, 51)
	if stated, want := fit(t, often).Median.RMS, fit(t, once).Median.RMS; stated < 0.95*want {
		t.Errorf("the error stated is %.1f dB, and %.1f with one packet at each place", stated, want)
	}
}

func TestAFitIsAsGoodAsALineWhereTheTruthIsOne(t *testing.T) {
	line := propagation.Model{Shadowing: 6, Fit: propagation.Fit{Offset: 20, Exponent: 3.4}}
	if r := fit(t, survey(1, 400, line, 0, 140)); r.Heard.RMS > r.LogDistance.RMS+0.1 {
		t.Errorf("got %+v", r)
	}
}

func TestWhatWasNotMeasuredStaysTheEnvironments(t *testing.T) {
	wantNear(t, fit(t, survey(1, 2000, town, 0, 1000)).Model, pathOf(2, 30, 30), 3)

	same := fitting.Sample{Outline: urban.Environment.Outline(pathOf(1, 30, 2)), Loss: 120, Limit: 150}
	var ring []fitting.Sample
	for same.Place = range fitting.FewestPlaces {
		ring = append(ring, same)
	}
	m := fit(t, ring).Model
	if math.Abs(m.Fit.Exponent-2) > 0.01 || math.Abs(float64(m.MedianOf(same.Outline)-120)) > 0.1 {
		t.Errorf("at one distance, got %+v", m.Fit)
	}
}

func TestTwoKindsOfPlaceAreNotTakenForShadowing(t *testing.T) {
	samples := survey(1, 400, town, 0, 150)
	for i := range 100 {
		samples[i].Loss -= 50
	}
	if r := fit(t, samples); !r.Mixed || r.Median.RMS > r.LogDistance.RMS+0.5 {
		t.Errorf("got %+v", r)
	}
}

func TestSaturatedSamplesAloneAreTooFew(t *testing.T) {
	samples := append(survey(1, 50, town, 900, 1000), survey(2, fitting.FewestPlaces-1, town, 0, 1000)...)
	if _, err := fitting.Fit(urban, samples); !errors.Is(err, fitting.ErrTooFew) {
		t.Errorf("got %v", err)
	}
}
