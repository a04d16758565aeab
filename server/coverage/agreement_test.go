package coverage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

func TestAtAThousandCellsTheMapAgreesWithTheLink(t *testing.T) {
	const (
		radiusKm = 25
		beam     = `beam: {bearing_deg: 70}, antenna_gain_dbi: 9, tx_power_dbm: 14, height_m: 6`
	)
	hills := terraintest.Dir(t, terraintest.Hills, fife)
	dateLine := terraintest.Dir(t, terraintest.Hills, terrain.Cell{Lat: -17, Lon: 179}, terrain.Cell{Lat: -17, Lon: -180})
	for _, c := range []struct {
		name, terrain, air, node string
		lat, lon                 float64
		// withinDB holds at all cells but so many, whose path meets ground that the ray beside it misses.
		withinDB float64
		but      int
	}{
		{"flat", "", "", "", 56.5, -2.5, 0.05, 0},
		{"flat, in a town, with a beam", "", "environment: urban", beam, 70, 179.9, 0.05, 0},
		{"hills", hills, "", "", 56.5, -2.5, 1, 10},
		{"hills, in a forest, with a beam", hills, "environment: forest", beam, 56.48, -2.53, 1, 10},
		{"hills, fitted", hills, "fit: {exponent: 2.8, offset_db: 9, obstacle_weight: 0.6}", "", 56.52, -2.45, 1, 10},
		{"hills at the date line", dateLine, "environment: rural", "height_m: 60", -16.5, -179.98, 1, 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			fixture := fmt.Sprintf("air: {shadowing_db: 0, %s}\nnodes: [{name: Hill, role: repeater, lat: %v, lon: %v, %s}]",
				c.air, c.lat, c.lon, c.node)
			req, random := &pb.CoverageMapRequest{Spec: spec(fixture, radiusKm)}, rand.New(rand.NewPCG(1, 2))
			for len(req.Places) < 1000 {
				lat, lon := c.lat+0.5*random.Float64()-0.25, math.Remainder(c.lon+1.4*random.Float64()-0.7, 360)
				if rf.At(lat, lon).DistanceKm(rf.At(c.lat, c.lon)) < radiusKm-0.1 {
					req.Places = append(req.Places, &pb.CoverageMapRequest_Place{Lat: lat, Lon: lon})
				}
			}
			places, off, worst := makeMap(t, over(c.terrain), req).GetPlaces(), 0, 0.0
			for i, link := range linksTo(t, fixture, c.terrain, places) {
				miss := math.Abs(places[i].GetMarginDb() - min(link.GetForward().GetMarginDb(), link.GetReverse().GetMarginDb()))
				worst = max(worst, miss)
				if miss > c.withinDB {
					off++
				}
			}
			t.Logf("%d cells are over %v dB off, and the worst %.2f dB", off, c.withinDB, worst)
			if off > c.but {
				t.Fail()
			}
		})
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
