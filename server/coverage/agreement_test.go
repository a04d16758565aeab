package coverage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// linksTo returns what `meshctl link` says of the first node and a companion at each place.
func linksTo(t *testing.T, fixture, terrainDir string, places []*pb.CoverageMap_Place) (links []*pb.BudgetResponse) {
	t.Helper()
	f := must(fixtures.Parse("test.yaml", []byte(fixture)))
	for i, p := range places {
		f.Nodes = append(f.Nodes, &pb.Node{Name: fmt.Sprint(i), Role: pb.Role_ROLE_COMPANION, Lat: &p.Lat, Lon: &p.Lon})
	}
	f = must(fixtures.Resolve(f))
	g := must(fixtures.NewGeography(f, terrainDir))
	for id := int32(len(f.Nodes) - len(places)); int(id) < len(f.Nodes); id++ {
		links = append(links, must(g.Budgets(g.End(0, f.Nodes[0]), g.End(id, f.Nodes[id]), func(_, _ int32) rf.DB { return 0 })))
	}
	return links
}

// missesAround returns by how many dB the map's margin is above the link's at 1,000 random cells around a node, in order.
func missesAround(t *testing.T, terrainDir, air, node string, lat, lon float64) (misses []float64) {
	t.Helper()
	const radiusKm = 25
	fixture := fmt.Sprintf("air: {shadowing_db: 0, %s}\nnodes: [{name: Hill, role: repeater, lat: %v, lon: %v, %s}]",
		air, lat, lon, node)
	req, random := &pb.CoverageMapRequest{Spec: spec(fixture, radiusKm)}, rand.New(rand.NewPCG(1, 2))
	for len(req.Places) < 1100 { // some may be voids
		place := &pb.CoverageMapRequest_Place{
			Lat: lat + 0.5*random.Float64() - 0.25, Lon: math.Remainder(lon+1.4*random.Float64()-0.7, 360),
		}
		if rf.At(place.Lat, place.Lon).DistanceKm(rf.At(lat, lon)) < radiusKm-0.1 {
			req.Places = append(req.Places, place)
		}
	}
	places := slices.DeleteFunc(makeMap(t, over(terrainDir), req).GetPlaces(), func(p *pb.CoverageMap_Place) bool {
		return p.MarginDb == nil
	})
	if len(places) < 1000 {
		t.Fatalf("only %d of %d cells were worked out, which is too many voids", len(places), len(req.Places))
	}
	for i, link := range linksTo(t, fixture, terrainDir, places[:1000]) {
		misses = append(misses, places[i].GetMarginDb()-min(link.GetForward().GetMarginDb(), link.GetReverse().GetMarginDb()))
	}
	slices.Sort(misses)
	return misses
}

// wantWithin holds all misses to a bound but so many, whose path meets ground that the ray beside it misses.
func wantWithin(t *testing.T, misses []float64, boundDB float64, but int) {
	t.Helper()
	off := slices.DeleteFunc(slices.Clone(misses), func(miss float64) bool { return math.Abs(miss) <= boundDB })
	t.Logf("%d cells are over %v dB off, and all from %.2f to %.2f dB", len(off), boundDB, misses[0], misses[len(misses)-1])
	if len(off) > but {
		t.Fail()
	}
}

func TestAtAThousandCellsTheMapAgreesWithTheLink(t *testing.T) {
	const beam = `beam: {bearing_deg: 70}, antenna_gain_dbi: 9, tx_power_dbm: 14, height_m: 6`
	hills := terraintest.Dir(t, terraintest.Hills, fife)
	dateLine := terraintest.Dir(t, terraintest.Hills, terrain.Cell{Lat: -17, Lon: 179}, terrain.Cell{Lat: -17, Lon: -180})
	for _, c := range []struct {
		name, terrain, air, node string
		lat, lon, boundDB        float64
		but                      int
	}{
		{"flat", "", "", "", 56.5, -2.5, 0.05, 0},
		{"flat, in a town, with a beam", "", "environment: urban", beam, 70, 179.9, 0.05, 0},
		{"hills", hills, "", "", 56.5, -2.5, 1, 10},
		{"hills, in a forest, with a beam", hills, "environment: forest", beam, 56.48, -2.53, 1, 10},
		{"hills, fitted", hills, "fit: {exponent: 2.8, offset_db: 9, obstacle_weight: 0.6}", "", 56.52, -2.45, 1, 10},
		{"hills at the date line", dateLine, "environment: rural", "height_m: 60", -16.5, -179.98, 1, 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantWithin(t, missesAround(t, c.terrain, c.air, c.node, c.lat, c.lon), c.boundDB, c.but)
		})
	}
}

// The node stands in the middle of each tile, which must have few voids and lie within 63 degrees of the equator.
func TestOnRealTilesTheMapAgreesWithTheLink(t *testing.T) {
	dir := os.Getenv("MESHBENCH_TEST_TERRAIN")
	if dir == "" {
		t.Skip("set MESHBENCH_TEST_TERRAIN to a directory of SRTM tiles")
	}
	tiles := must(terrain.Open(dir))
	for _, cell := range (terrain.Box{South: -63, West: -180, North: 62, East: 179}).Cells() {
		if tiles.Has(cell) {
			t.Run(cell.String(), func(t *testing.T) {
				wantWithin(t, missesAround(t, dir, "", "", float64(cell.Lat)+0.5, float64(cell.Lon)+0.5), 1, 10)
			})
		}
	}
}

// A session draws each link's shadowing from the seed and the two names, so many names at one place sample it.
func TestTheChanceIsThatOfTheLinksThatASessionDraws(t *testing.T) {
	const fixture = `air: {environment: suburban}
nodes: [{name: Hill, role: repeater, lat: 56.5, lon: -2.5, tx_power_dbm: 19}]`
	req := &pb.CoverageMapRequest{Spec: spec(fixture, 30), CellM: new(500.0)}
	for _, lat := range []float64{56.62, 56.68, 56.74} {
		req.Places = append(req.Places, &pb.CoverageMapRequest_Place{Lat: lat, Lon: -2.5})
	}
	for _, place := range makeMap(t, over(""), req).GetPlaces() {
		const draws = 1500
		want := 0.0
		for _, link := range linksTo(t, fixture, "", slices.Repeat([]*pb.CoverageMap_Place{place}, draws)) {
			want += link.GetForward().GetDelivery() * link.GetReverse().GetDelivery() / draws
		}
		if math.Abs(place.GetChance()-want) > 0.03 || want < 0.05 || want > 0.97 {
			t.Errorf("at %v the map has %.3f, and links %.3f", place.GetLat(), place.GetChance(), want)
		}
	}
}
