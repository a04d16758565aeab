package rf_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// The losses are from the validation examples of ITU-R P.452, whose diffraction method is that of P.526.
func TestDiffractionAgreesWithTheITUsValidationExamples(t *testing.T) {
	// 5 km in steps of 10 m, with an obstacle 25 m high at 50 m from each end. The example has them as clutter,
	// which comes to the same as ground from 2 GHz on, where a smooth earth would lose nothing.
	blocks := make([]float64, 501)
	blocks[5], blocks[495] = 25, 25
	for _, example := range []struct {
		name   string
		path   rf.Path
		losses map[float64]rf.DB // by MHz
	}{
		{"beyond the horizon", rf.Path{DistanceKm: 100, EarthKm: 8735.511968}, map[float64]rf.DB{100: 67.300, 500: 76.111, 750: 81.151, 1000: 85.587, 2500: 105.223}},
		{"the same as a profile", rf.Path{DistanceKm: 100, EarthKm: 8735.511968, Ground: make([]float64, 101)}, map[float64]rf.DB{100: 67.300, 1000: 85.587}},
		{"within sight", rf.Path{DistanceKm: 5, EarthKm: 8738.167287}, map[float64]rf.DB{100: 20.024, 500: 7.308, 750: 4.111, 1000: 1.752, 2000: 0}},
		{"behind two obstacles", rf.Path{DistanceKm: 5, EarthKm: 8738.167287, Ground: blocks}, map[float64]rf.DB{2000: 60.800, 2500: 61.771, 5000: 64.785}},
	} {
		for mhz, want := range example.losses {
			p := example.path
			p.Freq, p.FromM, p.ToM = rf.MHz(mhz), 10, 10
			if got := p.Diffraction(); math.Abs(float64(got-want)) > 0.01 {
				t.Errorf("%s at %g MHz: got %.3f dB, want %.3f", example.name, mhz, got, want)
			}
		}
	}
}

func TestFreeSpaceAndAGrazedEdgeHaveTheirTextbookLosses(t *testing.T) {
	if got := (rf.Path{Freq: rf.MHz(1000), DistanceKm: 1}).FreeSpace(); math.Abs(float64(got)-92.45) > 0.01 {
		t.Errorf("1 km at 1 GHz loses %.2f dB", got)
	}
	if got := rf.KnifeEdge(0); math.Abs(float64(got)-6) > 0.05 {
		t.Errorf("a grazed edge loses %.2f dB", got)
	}
}

func TestALossIsFiniteAndTheSameBothWays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		height := rapid.Float64Range(0, 3000)
		p := rf.Path{
			Freq: rf.MHz(869), DistanceKm: rapid.Float64Range(0, 400).Draw(t, "km"), FromM: height.Draw(t, "from"), ToM: height.Draw(t, "to"),
			Ground: rapid.SliceOfN(height, 0, 30).Draw(t, "ground"),
		}
		back := p
		back.FromM, back.ToM, back.Ground = p.ToM, p.FromM, slices.Clone(p.Ground)
		slices.Reverse(back.Ground)
		if there, again := p.Diffraction(), back.Diffraction(); !(there >= 0 && math.Abs(float64(there-again)) < 0.01) {
			t.Fatalf("%v dB one way, and %v the other", there, again)
		}
	})
}

func TestPositionsKnowDistanceAndBearingAcrossTheDateLine(t *testing.T) {
	from, to := rf.At(0, 179.5), rf.At(0, -179.5)
	if km, bearing := from.DistanceKm(to), from.Bearing(to); math.Abs(km-111.195) > 0.001 || math.Abs(bearing-90) > 1e-6 {
		t.Errorf("got %g km at %g degrees", km, bearing)
	}
	if bearing := rf.At(56, -3).Bearing(rf.At(55, -3)); math.Abs(bearing-180) > 1e-6 {
		t.Errorf("south is at %g degrees", bearing)
	}
}

func TestABeamIsThreeDBDownAtItsEdge(t *testing.T) {
	beam := rf.Beam{BearingDeg: 350, WidthDeg: 40, FrontToBack: 18}
	for bearing, want := range map[float64]rf.DB{350: 0, 10: 3, 330: 3, 170: 18} {
		if got := beam.Loss(bearing); got != want {
			t.Errorf("at %g degrees: got %v, want %v", bearing, got, want)
		}
	}
}
