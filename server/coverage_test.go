package server_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestARequestTakesThePulledTerrainOrASessions(t *testing.T) {
	const valleys = `nodes:
  - {name: West, role: repeater, lat: 56.5, lon: -2.502}
  - {name: East, role: companion, lat: 56.5, lon: -2.45}`
	tiles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(terraintest.Packed(terraintest.Tile(terrain.Cell{Lat: 56, Lon: -3}, func(_, lon float64) float64 {
			return max(0, 900-90_000*max(lon+2.48, -2.48-lon))
		})))
	}))
	defer tiles.Close()
	t.Setenv("MESHBENCH_TERRAIN_URL", tiles.URL)
	ctx, daemon, file := t.Context(), newDaemon(t), filepath.Join(t.TempDir(), "valleys.yaml")
	ok(t, os.WriteFile(file, []byte(valleys), 0o600))
	request := func(ground *pb.Ground) *pb.CoverageMapRequest {
		return &pb.CoverageMapRequest{Spec: &pb.CoverageSpec{Ground: ground, Nodes: []string{"West"}, RadiusKm: new(5.0)}}
	}
	if _, err := daemon.MapCoverage(ctx, file, request(&pb.Ground{Pulled: true})); !errors.Is(err, meshbench.ErrNotFound) {
		t.Fatalf("before a pull, got %v", err)
	}

	spec := &pb.SessionSpec{Text: valleys, Firmware: "builtin", Terrain: answer(daemon.PullTerrain(ctx, file))(t)}
	session := answer(openIn(t, daemon, meshbench.Spec(spec)).Describe(ctx))(t).GetId()
	for ground, blocked := range map[*pb.Ground]bool{nil: false, {Pulled: true}: true, {Session: session}: true} {
		m := answer(daemon.MapCoverage(ctx, file, request(ground)))(t)
		link := answer(daemon.Fixtures.Budget(ctx, &pb.FixturesBudgetRequest{
			Source: &pb.FixtureSource{Text: valleys}, From: "West", To: "East", Ground: ground,
		}))(t).GetBudget().GetForward()
		report := answer(daemon.Fixtures.Check(ctx, &pb.FixturesCheckRequest{
			Source: &pb.FixtureSource{Text: valleys}, Ground: ground,
		}))(t)
		if m.GetCoveredKm2() < 60 != blocked || link.GetHeard() == blocked || len(report.GetWarnings()) > 0 != blocked {
			t.Errorf("on the ground %v, West covers %v km², its link is %v, and the check says %v",
				ground, m.GetCoveredKm2(), link, report)
		}
	}
	if _, err := daemon.MapCoverage(ctx, file, request(&pb.Ground{Session: "/etc"})); !errors.Is(err, meshbench.ErrNotFound) {
		t.Errorf("a path for a session gives %v", err)
	}
}

// Many handhelds stand at one place, each with its own shadowing. Each sends a packet, and the mapped node sends one.
// No node relays, so the air is quiet.
func TestAMapsChanceIsWhatASessionDelivers(t *testing.T) {
	t.Parallel()
	const handhelds = 200
	const hill = "nodes:\n  - {name: Hill, role: companion, lat: 56.5, lon: -2.5, height_m: 20, tx_power_dbm: 21}\n"
	const text = "as long as a typical one"
	daemon := newDaemon(t)
	for air, lat := range map[string]float64{
		"{environment: suburban}":         56.71,
		"{fading_db: 5, shadowing_db: 3}": 56.595,
		"{fading_db: 2}":                  56.603,
	} {
		fixture := "air: " + air + "\n" + hill
		file := filepath.Join(t.TempDir(), "hill.yaml")
		ok(t, os.WriteFile(file, []byte(fixture), 0o600))
		place := answer(daemon.MapCoverage(t.Context(), file, &pb.CoverageMapRequest{
			Spec:   &pb.CoverageSpec{Nodes: []string{"Hill"}, RadiusKm: new(25.0)},
			CellM:  new(200.0),
			Places: []*pb.CoverageMapRequest_Place{{Lat: lat, Lon: -2.5}},
		}))(t).GetPlaces()[0]
		traffic := fmt.Sprintf("traffic:\n  - {at: 1s, from: Hill, channel: Public, text: %s}\n", text)
		for i := range handhelds {
			fixture += fmt.Sprintf("  - {name: H%03d, role: companion, lat: %v, lon: %v, contacts: [none]}\n",
				i, place.GetLat(), place.GetLon())
			traffic += fmt.Sprintf("  - {at: %ds, from: H%03d, channel: Public, text: %s}\n", 3+2*i, i, text)
		}
		m := openIn(t, daemon, meshbench.Spec(&pb.SessionSpec{Text: fixture + traffic, Firmware: "builtin"}))
		m.advance((2*handhelds + 5) * time.Second)
		ways := map[string]int{}
		for _, p := range answer(m.Recorder.Packets(t.Context(), &pb.Query{Max: 1000}))(t).GetPackets() {
			for _, r := range p.GetReceptions() {
				switch {
				case r.GetOutcome() != pb.Outcome_OUTCOME_RECEIVED:
				case p.GetNode() == "Hill":
					ways[r.GetNode()]++
				case r.GetNode() == "Hill":
					ways[p.GetNode()]++
				}
			}
		}
		maps.DeleteFunc(ways, func(_ string, count int) bool { return count != 2 })
		got, want := float64(len(ways))/handhelds, place.GetChance()
		t.Logf("with %s the map has %.3f, and the session %.3f", air, want, got)
		if deviation := math.Sqrt(want * (1 - want) / handhelds); math.Abs(got-want) > 3*deviation || want < 0.15 || want > 0.85 {
			t.Fail()
		}
	}
}
