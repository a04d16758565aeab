package coverage_test

import (
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// BenchmarkLayer is what the page asks for while a node is dragged. Whole commands are timed in internal/bench.
func BenchmarkLayer(b *testing.B) {
	s := over(terraintest.Dir(b, terraintest.Hills, fife))
	for b.Loop() {
		must(s.Layer(b.Context(), &pb.CoverageLayerRequest{Spec: spec(hill, 30)}))
	}
}
