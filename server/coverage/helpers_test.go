package coverage_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/coverage"
)

var fife = terrain.Cell{Lat: 56, Lon: -3}

const hill = "nodes: [{name: Hill, role: repeater, lat: 56.5, lon: -2.5}]"

// over returns the service on the tiles of a directory, or on flat ground for "".
func over(dir string) coverage.Service {
	ground := survey.Terrain{Dir: dir, Cache: &terrain.Cache{}}
	return coverage.Service{Ground: func(context.Context, *pb.Ground) (survey.Terrain, error) { return ground, nil }}
}

// spec takes 0 for the default radius.
func spec(fixture string, radiusKm float64, nodes ...string) *pb.CoverageSpec {
	s := &pb.CoverageSpec{Source: &pb.FixtureSource{Text: fixture}, Nodes: nodes}
	if radiusKm != 0 {
		s.RadiusKm = &radiusKm
	}
	return s
}

func makeMap(t testing.TB, s coverage.Service, req *pb.CoverageMapRequest) *pb.CoverageMap {
	t.Helper()
	made, err := s.MakeMap(t.Context(), req, func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, kind *apierr.Kind, want string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want %s with %q", err, kind.Name, want)
	}
}
