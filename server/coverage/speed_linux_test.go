package coverage_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	asPNG     = []pb.MapFormat{pb.MapFormat_MAP_FORMAT_PNG}
	aroundHub = terrain.Box{South: 50.5, West: -114.5, North: 51.5, East: -113.5}
)

const hub = "nodes: [{name: Hub, role: repeater, lat: 51.05, lon: -114.07}]"

func usage() (u syscall.Rusage) {
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return u
}

func cpuTime() time.Duration {
	u := usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func runIn(b *testing.B, dir, tool string, args ...string) *os.ProcessState {
	cmd := exec.CommandContext(b.Context(), testenv.Tool(b, tool), args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return cmd.ProcessState
}

// BenchmarkBesideSPLAT has both read the same four tiles, map 30 km around one site at 3 arc-seconds, and draw it.
// The tiles are those around Calgary in MESHBENCH_TEST_TERRAIN, or else made up.
func BenchmarkBesideSPLAT(b *testing.B) {
	tiles, work := os.Getenv("MESHBENCH_TEST_TERRAIN"), b.TempDir()
	if tiles == "" {
		tiles = terraintest.Dir(b, terraintest.Hills, aroundHub.Cells()...)
	}
	for _, cell := range aroundHub.Cells() {
		runIn(b, work, "srtm2sdf", "-d", os.DevNull, filepath.Join(tiles, cell.String()))
	}
	must(0, os.WriteFile(filepath.Join(work, "hub.qth"), []byte("Hub\n51.05\n114.07\n20 meters\n"), 0o600))
	must(0, os.WriteFile(filepath.Join(work, "hub.lrp"), []byte("15\n0.005\n301\n869.618\n5\n1\n0.5\n0.5\n0.16\n"), 0o600))
	var ours, oursCPU, theirs, theirsCPU time.Duration
	for b.Loop() {
		start, startCPU := time.Now(), cpuTime()
		makeMap(b, over(tiles), &pb.CoverageMapRequest{Spec: spec(hub, 30), Formats: asPNG})
		ours, oursCPU = ours+time.Since(start), oursCPU+cpuTime()-startCPU

		start = time.Now()
		// Of its two models, -olditm is the quicker.
		splat := runIn(b, work, "splat", "-t", "hub.qth", "-L", "2", "-R", "30", "-metric", "-olditm", "-dbm", "-N", "-o", "map")
		theirs, theirsCPU = theirs+time.Since(start), theirsCPU+splat.UserTime()+splat.SystemTime()
	}
	b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "splat-s/op")
	b.ReportMetric(float64(theirs)/float64(ours), "times-faster")
	b.ReportMetric(float64(theirsCPU)/float64(oursCPU), "times-less-cpu")
}

// BenchmarkHundredSites maps 100 repeaters in a square of 100 km, each to 30 km.
func BenchmarkHundredSites(b *testing.B) {
	random, fixture := rand.New(rand.NewPCG(1, 2)), "nodes:\n"
	for i := range 100 {
		fixture += fmt.Sprintf("  - {name: R%d, role: repeater, lat: %f, lon: %f}\n",
			i, 50.55+0.9*random.Float64(), -115.2+1.43*random.Float64())
	}
	tiles := terraintest.Dir(b, terraintest.Hills, terrain.Box{South: 50, West: -116, North: 51, East: -114}.Cells()...)
	for name, air := range map[string]string{"bare": "", "suburban": "air: {environment: suburban}"} {
		b.Run(name, func(b *testing.B) {
			startCPU := cpuTime()
			for b.Loop() {
				makeMap(b, over(tiles), &pb.CoverageMapRequest{Spec: spec(fixture+air, 30), Formats: asPNG})
			}
			b.ReportMetric((cpuTime()-startCPU).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(usage().Maxrss)/1024, "peak-MB")
		})
	}
}

// BenchmarkLayer is what the page asks for while a node is dragged.
func BenchmarkLayer(b *testing.B) {
	s, startCPU := over(terraintest.Dir(b, terraintest.Hills, aroundHub.Cells()...)), cpuTime()
	for b.Loop() {
		must(s.Layer(b.Context(), &pb.CoverageLayerRequest{Spec: spec(hub, 30)}))
	}
	b.ReportMetric((cpuTime()-startCPU).Seconds()/float64(b.N), "cpu-s/op")
}
