package coverage_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/engine/rf"
)

func station(lat, lon, heightM float64) coverage.Station {
	radio := rf.Radio{Freq: rf.MHz(869.618), Bandwidth: rf.KHz(62.5), SF: 8, CR: 8}
	return coverage.Station{
		Site:  propagation.Site{Name: "Hill", Lat: lat, Lon: lon, HeightM: heightM, Gain: 2.15, Freq: radio.Freq},
		Radio: radio, Power: 22, Noise: radio.Noise(6),
	}
}

// surveyOf takes the ground of N56W003, or nil for flat ground.
func surveyOf(t *testing.T, ground func(lat, lon float64) float64, km float64, around ...coverage.Station) *coverage.Survey {
	t.Helper()
	s := &coverage.Survey{
		Grid:  coverage.SquareGrid(coverage.BoxAround(around, km), 200),
		Model: propagation.Model{Excess: 25}, Fading: 2, Handheld: station(0, 0, 2), RadiusKm: km,
	}
	if ground != nil {
		cell := terrain.Cell{Lat: 56, Lon: -3}
		tiles := must(terrain.Open(terraintest.Dir(t, ground, cell)))
		s.Ground = must(tiles, tiles.Load(cell)).Sheet(s.Grid.Box)
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnFlatGroundAStationCoversADisc(t *testing.T) {
	for _, at := range []coverage.Station{station(0, 0, 20), station(70, 25, 20), station(-17, 180, 20)} {
		s := surveyOf(t, nil, 20, at)
		km, layer := s.RangeKm(at, coverage.Covered, 400), must(s.Layer(t.Context(), at))
		if got, want := layer.CoveredKm2(), math.Pi*km*km; km < 10 || km > 14 || got < 0.96*want || got > want {
			t.Errorf("at %v, %v a range of %.1f km covers %.0f km²", at.Lat, at.Lon, km, got)
		}
		if layer.CutOff || !must(surveyOf(t, nil, 8, at).Layer(t.Context(), at)).CutOff {
			t.Errorf("a range of %.1f km is cut off at 20 km, or not at 8", km)
		}
	}
}

func TestTheWeakerDirectionDecides(t *testing.T) {
	loud := station(56.5, -2.5, 20)
	loud.Power += 14
	s := surveyOf(t, nil, 20, loud)
	usual, withLoudStation := must(s.Layer(t.Context(), station(56.5, -2.5, 20))), must(s.Layer(t.Context(), loud))
	s.Handheld.Power += 14
	withBoth := must(s.Layer(t.Context(), loud))
	a, b, c := usual.CoveredKm2(), withLoudStation.CoveredKm2(), withBoth.CoveredKm2()
	if b < a || b > 1.2*a || c < 2*a {
		t.Errorf("%.0f km² become %.0f with a loud station, and %.0f with a loud handheld too", a, b, c)
	}
}

func TestAMapOfManyIsTheSumOfTheirLayers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var stations []coverage.Station
	for range 12 {
		stations = append(stations, station(56.4+0.2*random.Float64(), -2.65+0.3*random.Float64(), 5+40*random.Float64()))
	}
	s := surveyOf(t, terraintest.Hills, 15, stations...)
	for _, model := range []propagation.Model{{Excess: 25}, {Environment: propagation.Suburban, Shadowing: 8}} {
		s.Model = model
		want := coverage.NewMap(s.Grid)
		got := must(s.Map(t.Context(), stations, func(at coverage.Station, _ *coverage.Layer) {
			want.Add(must(s.Layer(t.Context(), at)))
		}))
		differ := 0
		for cell := range s.Grid.Len() {
			if math.Abs(float64(got.Chance[cell]-want.Chance[cell])) > 0.01 || got.Count[cell] != want.Count[cell] ||
				got.Margin[cell] < want.Margin[cell]-1 {
				differ++
			}
		}
		if differ > s.Grid.Len()/2000 || want.CoveredKm2() < 100 {
			t.Errorf("%+v: %d of %d cells differ, and %.0f km² are covered", model, differ, s.Grid.Len(), want.CoveredKm2())
		}
	}
}

func TestAVoidIsNotCoveredAndHidesNothing(t *testing.T) {
	at := station(56.5, -2.5, 20)
	s := surveyOf(t, func(_, lon float64) float64 {
		if lon > -2.48 && lon < -2.47 {
			return terraintest.Void
		}
		return 100
	}, 5, at)
	layer := must(s.Layer(t.Context(), at))
	margin := func(lon float64) float32 {
		cell, _ := s.Grid.Cell(56.5, lon)
		return layer.At(cell).Margin
	}
	if layer.Voids == 0 || margin(-2.475) != coverage.NoMargin || math.Abs(float64(margin(-2.44)-margin(-2.56))) > 1 {
		t.Errorf("%d voids; margins of %v on one, %v behind it and %v the other way",
			layer.Voids, margin(-2.475), margin(-2.44), margin(-2.56))
	}
	if _, err := s.Layer(t.Context(), station(56.5, -2.475, 20)); err == nil {
		t.Error("a station on a void has a layer")
	}
}

func TestABoxTakesTheShortWayRound(t *testing.T) {
	for _, lons := range [][2]float64{{179.9, -179.9}, {-179.95, -179.75}, {-180, 179.8}, {-0.1, 0.1}} {
		box := coverage.BoxAround([]coverage.Station{station(0, lons[0], 2), station(0, lons[1], 2)}, terrain.KmPerDegree/10)
		if math.Abs(box.East-box.West-0.4) > 1e-6 || box.West < -180 || !box.Holds(0, lons[0]) || !box.Holds(0, lons[1]) {
			t.Errorf("%v lie in %+v", lons, box)
		}
	}
}
