package server_test

import (
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestARequestTakesThePulledTerrainOrASessions(t *testing.T) {
	const valleys = `nodes:
  - {name: West, role: repeater, lat: 56.5, lon: -2.502}
  - {name: East, role: repeater, lat: 56.5, lon: -2.45}`
	tiles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		packed := gzip.NewWriter(w)
		defer packed.Close()
		packed.Write(terraintest.Tile(terrain.Cell{Lat: 56, Lon: -3}, func(_, lon float64) float64 {
			return max(0, 900-90_000*max(lon+2.48, -2.48-lon))
		}))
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
