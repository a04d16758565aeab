package coverage_test

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// pair is two repeaters 18 km apart, which each reach some 12 km, and a companion between them.
const pair = `nodes:
  - {name: South, role: repeater, lat: 56.42, lon: -2.5}
  - {name: North, role: repeater, lat: 56.58, lon: -2.5}
  - {name: Alice, role: companion, lat: 56.5, lon: -2.45}
`

func TestRepeatersAreCountedAndAreasAddUp(t *testing.T) {
	m := makeMap(t, over(""), &pb.CoverageMapRequest{
		Spec:   spec(pair, 0),
		Places: []*pb.CoverageMapRequest_Place{{Lat: 56.5, Lon: -2.5}, {Lat: 56.4, Lon: -2.5}, {Lat: 56.5, Lon: -2.68}, {}},
	})
	for i, want := range []uint32{2, 1, 0, 0} {
		if place := m.GetPlaces()[i]; place.GetRepeaters() != want || (place.MarginDb == nil) != (i == 3) {
			t.Errorf("place %d is %v", i, place)
		}
	}
	apart := m.GetSites()[0].GetCoveredKm2() + m.GetSites()[1].GetCoveredKm2()
	if extra := m.GetCoveredKm2() + m.GetRedundantKm2() - apart; extra < 0 || extra > 2 || m.GetRedundantKm2() < 20 {
		t.Errorf("the areas do not add up: %v", m)
	}
	if m.GetCellM() != 90 || len(m.GetSites()) != 2 || len(m.GetWarnings()) != 1 || m.GetReliableKm2() >= m.GetCoveredKm2() {
		t.Errorf("got %v", m)
	}
}

func TestOverTerrainACellIsTheTerrains(t *testing.T) {
	m := makeMap(t, over(terraintest.Dir(t, terraintest.Hills, fife)), &pb.CoverageMapRequest{Spec: spec(hill, 3)})
	b := m.GetBounds()
	across, down := (b.GetEast()-b.GetWest())/float64(m.GetColumns()), (b.GetNorth()-b.GetSouth())/float64(m.GetRows())
	if math.Abs(3600*across-3) > 1e-6 || math.Abs(3600*down-3) > 1e-6 {
		t.Errorf("cells are %v by %v arc-seconds", 3600*across, 3600*down)
	}
}

func TestAMapSaysWhatItLeavesOut(t *testing.T) {
	const fixture = `nodes:
  - {name: A, role: repeater, lat: 56.5, lon: -2.5, commands: [set tx 10]}
  - {name: B, role: repeater, lat: 56.5, lon: -2.4}
  - {name: Odd, role: repeater, lat: 56.5, lon: -2.3, radio: {spreading_factor: 11}}
  - {name: Lost, role: repeater}
  - {name: Noise, role: emitter, lat: 56.5, lon: -2.45}
links: [{from: A, to: B, snr_db: 5}]`
	m := makeMap(t, over(""), &pb.CoverageMapRequest{Spec: spec(fixture, 2)})
	for _, want := range []string{
		`"Lost", for want of a position`, `"Odd", whose radio`, "goes by its links", "`commands` of \"A\"", `noise of "Noise"`,
		`"A", "B" goes on past the radius of 2 km`, "has no shadowing",
	} {
		if !strings.Contains(strings.Join(m.GetWarnings(), "\n"), want) {
			t.Errorf("no warning has %q: %q", want, m.GetWarnings())
		}
	}
	if alone := makeMap(t, over(""), &pb.CoverageMapRequest{Spec: spec(fixture, 2, "Odd")}); alone.GetCoveredKm2() < 12 {
		t.Errorf("the handheld is not tuned to the node that was named: %v", alone)
	}
}

func TestWhatCannotBeMappedGetsOneSentence(t *testing.T) {
	type request = pb.CoverageMapRequest
	tile := terraintest.Dir(t, func(_, _ float64) float64 { return 10 }, fife)
	repeaters := func(a, b string) string {
		return "nodes: [{name: A, role: repeater, " + a + "}, {name: B, role: repeater, " + b + "}]"
	}
	for _, c := range []struct {
		terrain string
		req     *request
		kind    *apierr.Kind
		want    string
	}{
		{"", &request{Spec: spec("nodes: [{name: A, role: repeater}]", 0)}, apierr.Invalid, "has no positions"},
		{"", &request{Spec: spec("nodes: [{name: A, role: room, lat: 1, lon: 1}]", 0)}, apierr.Invalid, "has no repeater"},
		{"", &request{Spec: spec(hill, 0, "Hil")}, apierr.NotFound, `did you mean "Hill"`},
		{"", &request{Spec: spec(hill, 40_000)}, apierr.Invalid, "from 0.1 to 400 km, and not 40000 km"},
		{"", &request{Spec: spec(hill, -1)}, apierr.Invalid, "from 0.1 to 400 km"},
		{"", &request{Spec: spec(hill, math.NaN())}, apierr.Invalid, "from 0.1 to 400 km"},
		{"", &request{Spec: spec(hill, 30), CellM: new(1.0)}, apierr.Limit, "use cells of 15 m"},
		{"", &request{Spec: spec(hill, 30), CellM: new(1e6)}, apierr.Invalid, "the cell must be from 1 to 7500 m"},
		{"", &request{Spec: spec(hill, 1), Formats: []pb.MapFormat{0}}, apierr.Invalid, "png, geotiff, kmz or geojson"},
		{"", &request{Spec: spec(repeaters("lat: 89.9, lon: 0", "lat: 89, lon: 0"), 0)}, apierr.Unsupported, "85 degrees"},
		{"", &request{Spec: spec(repeaters("lat: 56, lon: 0", "lat: -33, lon: 150"), 0)}, apierr.Limit, "too far apart"},
		{tile, &request{Spec: spec(hill, 35)}, apierr.NotFound, "N56W004.hgt, N56W002.hgt; get it with `meshctl terrain pull --radius 35km`"},
		{tile, &request{Spec: spec(hill, 35)}, apierr.NotFound, "or use a radius of 30 km"},
		{tile + "/none", &request{Spec: spec(hill, 0)}, apierr.Invalid, "needs a directory"},
	} {
		_, err := over(c.terrain).MakeMap(t.Context(), c.req, func(int, int) {})
		wantError(t, err, c.kind, c.want)
	}
}

func TestAMapReportsItsProgressAndCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := 0
	_, err := over("").MakeMap(ctx, &pb.CoverageMapRequest{Spec: spec(pair, 0)}, func(done, total int) {
		last = done
		if done == 1 && total == 2 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || last != 1 {
		t.Errorf("got %v after %d steps", err, last)
	}
}

func TestLayersFitTheirView(t *testing.T) {
	ridge := func(_, lon float64) float64 { return 100 + max(0, 600-20_000*math.Abs(lon+2.45)) }
	s := over(terraintest.Dir(t, ridge, fife))
	view := &pb.MapView{Bounds: &pb.Bounds{South: 56.45, West: -2.6, North: 56.55, East: -1.6}, Width: 200, Height: 40}
	pixel := func(picture *pb.MapImage, lon float64) (red, alpha uint32) {
		red, _, _, alpha = must(png.Decode(bytes.NewReader(picture.GetPng()))).At(int((lon+2.6)*200), 20).RGBA()
		return red, alpha
	}
	layer := must(s.Layer(t.Context(), &pb.CoverageLayerRequest{Spec: spec(hill, 10), View: view}))
	_, before := pixel(layer.GetImage(), -2.47)
	_, behind := pixel(layer.GetImage(), -2.41)
	if before == 0 || behind != 0 || len(layer.GetLegend()) != 5 {
		t.Errorf("the layer has an alpha of %d before the ridge, and %d behind it", before, behind)
	}
	relief := must(s.Relief(t.Context(), &pb.CoverageReliefRequest{View: view}))
	lit, _ := pixel(relief, -2.465)
	shaded, _ := pixel(relief, -2.435)
	if _, offTheTile := pixel(relief, -1.8); lit <= shaded || offTheTile != 0 {
		t.Errorf("the relief has %d to the west, %d to the east, and an alpha of %d off the tile", lit, shaded, offTheTile)
	}

	elsewhere := &pb.MapView{Bounds: &pb.Bounds{South: 10, West: 170, North: 20, East: 190}}
	if empty := must(s.Layer(t.Context(), &pb.CoverageLayerRequest{Spec: spec(hill, 0), View: elsewhere})); empty.GetCoveredKm2() != 0 {
		t.Errorf("the Pacific has %v km² of coverage", empty.GetCoveredKm2())
	}
	_, err := s.Relief(t.Context(), &pb.CoverageReliefRequest{View: &pb.MapView{Bounds: view.Bounds, Height: 4000}})
	wantError(t, err, apierr.Limit, "4096 a side")
	_, err = s.Relief(t.Context(), &pb.CoverageReliefRequest{View: &pb.MapView{Bounds: &pb.Bounds{North: 1, West: 179, East: -179}}})
	wantError(t, err, apierr.Invalid, "across the date line is over 180")
}
