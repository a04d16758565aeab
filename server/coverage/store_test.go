package coverage_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/coverage"
)

var packedTile = sync.OnceValue(func() []byte {
	return terraintest.Packed(terraintest.Tile(fife, func(lat, _ float64) float64 { return lat }))
})

func storeOn(t *testing.T, handler http.HandlerFunc) coverage.Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return coverage.Store{Dir: filepath.Join(t.TempDir(), "terrain"), URL: server.URL + "/skadi"}
}

func pullOf(fixture string, radiusKm float64) *pb.PullTerrainRequest {
	return &pb.PullTerrainRequest{Source: &pb.FixtureSource{Text: fixture}, RadiusKm: &radiusKm}
}

func unheard(*pb.PullTerrainResponse) {}

func TestAPullGetsWhatASessionAndAMapNeedOnce(t *testing.T) {
	const fixture = `nodes:
  - {name: A, role: repeater, lat: -16.5, lon: 178.5}
  - {name: B, role: repeater, lat: -16.02, lon: -179.5}`
	asked := make(chan string, 100)
	store := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		w.Header().Set("Content-Encoding", "gzip") // as some mirrors label it
		w.Header().Set("Content-Length", strconv.Itoa(len(packedTile())))
		_, _ = w.Write(packedTile())
	})
	pull := func() (paths []string, steps []*pb.PullTerrainResponse) {
		must(0, store.Pull(t.Context(), pullOf(fixture, 5), func(p *pb.PullTerrainResponse) { steps = append(steps, p) }))
		for len(asked) > 0 {
			paths = append(paths, <-asked)
		}
		return paths, steps
	}
	paths, steps := pull()
	want := []string{
		"/skadi/S17/S17W180.hgt.gz", "/skadi/S17/S17E178.hgt.gz",
		"/skadi/S17/S17E179.hgt.gz", // between the nodes
		"/skadi/S16/S16W180.hgt.gz", // within the radius
	}
	first, last := steps[0], steps[len(steps)-1]
	if !slices.Equal(paths, want) || first.GetStored() || int(first.GetTotalBytes()) != len(packedTile()) ||
		!last.GetStored() || last.GetCached() || last.GetTiles() != 4 {
		t.Errorf("asked for %q, and reported from %v to %v", paths, first, last)
	}
	must(fixtures.BudgetOf(must(fixtures.Parse("test.yaml", []byte(fixture))), "A", "B", last.GetDir()))
	makeMap(t, over(last.GetDir()), &pb.CoverageMapRequest{Spec: spec(fixture, 5), CellM: new(500.0)})

	must(0, os.Truncate(filepath.Join(store.Dir, "S17E178.hgt"), 1000))
	if paths, steps := pull(); !slices.Equal(paths, want[1:2]) || !steps[0].GetCached() {
		t.Errorf("with one tile damaged, a second pull asked for %q", paths)
	}
}

func TestAPullThatFailsLeavesNoFile(t *testing.T) {
	for _, c := range []struct {
		handler http.HandlerFunc
		kind    *apierr.Kind
		want    string
	}{
		{http.NotFound, apierr.NotFound, "does not have it; if it is all sea"},
		{func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }, apierr.Unavailable, "403"},
		{func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }, apierr.Unavailable, "not a tile"},
		{func(http.ResponseWriter, *http.Request) {}, apierr.Unavailable, "not a tile"},
		{func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(packedTile())))
			_, _ = w.Write(packedTile()[:500])
		}, apierr.Unavailable, "broke off after 500 bytes"},
	} {
		store := storeOn(t, c.handler)
		err := store.Pull(t.Context(), pullOf(hill, 5), unheard)
		wantError(t, err, c.kind, c.want)
		wantError(t, err, c.kind, "N56W003.hgt")
		if left := must(os.ReadDir(store.Dir)); len(left) > 0 {
			t.Errorf("%s leaves %v", c.want, left)
		}
	}
}

func TestAPullCanBeCancelled(t *testing.T) {
	store := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(packedTile()[:500])
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	err := store.Pull(ctx, pullOf(hill, 5), func(*pb.PullTerrainResponse) { cancel() })
	if left := must(os.ReadDir(store.Dir)); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestAnAbsurdPullDownloadsNothing(t *testing.T) {
	store := storeOn(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) })
	wantError(t, store.Pull(t.Context(), pullOf(hill, 1e4), unheard), apierr.Invalid, "the radius must be")
	wantError(t, store.Pull(t.Context(), pullOf(hill, 400), unheard), apierr.Limit, "use a smaller radius")
	wantError(t, store.Pull(t.Context(), pullOf("nodes: [{name: A, role: room}]", 5), unheard), apierr.Invalid, "no positions")
}
