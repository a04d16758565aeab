package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain/terraintest"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

// mapmaker is a user who maps the land around Calgary, in a directory of their own.
type mapmaker struct {
	user
	dir, tiles string
}

// newMapmaker takes the tiles, of 3 arc-seconds, from MESHBENCH_TEST_TERRAIN, or else makes up rough hills.
func newMapmaker(b *testing.B, cells []terrain.Cell) mapmaker {
	tiles := os.Getenv("MESHBENCH_TEST_TERRAIN")
	if tiles == "" {
		tiles = terraintest.Dir(b, terraintest.Hills, cells...)
	}
	return mapmaker{newUser(b), b.TempDir(), tiles}
}

func (m mapmaker) write(name, text string) {
	m.ok(os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

func (m mapmaker) coverage() *exec.Cmd {
	cmd := m.meshctl("coverage", "--fixture", "mesh.yaml", "--terrain", m.tiles, "--radius", "30km", "-o", "map.png")
	cmd.Dir = m.dir
	return cmd
}

func (m mapmaker) tool(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), testenv.Tool(m, name), args...)
	cmd.Dir = m.dir
	return cmd
}

// cost is what a whole command took.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

// quickest returns the cost of the quickest of some tries.
func (m mapmaker) quickest(tries int, command func() *exec.Cmd) (best cost) {
	for range tries {
		cmd, began := command(), time.Now()
		out, err := cmd.CombinedOutput()
		wall := time.Since(began)
		if err != nil {
			m.Fatalf("%v: %v\n%s", cmd, err, out)
		}
		if best.wall == 0 || wall < best.wall {
			best = cost{wall, processorTime(cmd), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
		}
	}
	return best
}

// BenchmarkMapBesideSPLAT has both map 30 km around one site, and draw it. SPLAT! is not charged for turning the
// tiles into its own format, and runs the quicker of its two models.
func BenchmarkMapBesideSPLAT(b *testing.B) {
	cells := terrain.CellsWithin(51.05, -114.07, 30)
	m := newMapmaker(b, cells)
	for _, cell := range cells {
		m.ok(m.tool("srtm2sdf", "-d", os.DevNull, filepath.Join(m.tiles, cell.String())).Run())
	}
	m.write("mesh.yaml", "nodes: [{name: Hub, role: repeater, lat: 51.05, lon: -114.07, height_m: 20}]")
	m.write("hub.qth", "Hub\n51.05\n114.07\n20 meters\n")
	m.write("hub.lrp", "15\n0.005\n301\n869.618\n5\n1\n0.5\n0.5\n0.16\n")
	ours := m.quickest(3, m.coverage)
	theirs := m.quickest(3, func() *exec.Cmd {
		return m.tool("splat", "-t", "hub.qth", "-L", "2", "-R", "30", "-metric", "-olditm", "-dbm", "-N", "-o", "map")
	})
	m.report(ours.wall.Seconds(), "s", ours.cpu.Seconds(), "cpu-s", theirs.wall.Seconds(), "splat-s",
		float64(theirs.wall)/float64(ours.wall), "x-faster", float64(theirs.cpu)/float64(ours.cpu), "x-less-cpu")
}

// BenchmarkMapAHundredSites maps repeaters at random in a square of 100 km, each to 30 km.
func BenchmarkMapAHundredSites(b *testing.B) {
	for _, air := range []string{"bare", "suburban"} {
		b.Run(air, func(b *testing.B) {
			m := newMapmaker(b, terrain.Box{South: 50, West: -116, North: 51, East: -114}.Cells())
			var fixture strings.Builder
			if air != "bare" {
				fmt.Fprintf(&fixture, "air: {environment: %s}\n", air)
			}
			fixture.WriteString("nodes:\n")
			random := rand.New(rand.NewPCG(1, 2))
			for i := range 100 {
				lat, lon := 50.55+0.9*random.Float64(), -115.2+1.43*random.Float64()
				fmt.Fprintf(&fixture, "  - {name: R%d, role: repeater, lat: %f, lon: %f}\n", i, lat, lon)
			}
			m.write("mesh.yaml", fixture.String())
			c := m.quickest(1, m.coverage)
			m.report(c.wall.Seconds(), "s", c.cpu.Seconds(), "cpu-s", c.peakMB, "MB", m.timeToStop().Seconds(), "s-to-stop")
		})
	}
}

// timeToStop interrupts a map at its first word of progress.
func (m mapmaker) timeToStop() time.Duration {
	cmd := m.coverage()
	progress, err := cmd.StderrPipe()
	m.ok(err)
	m.ok(cmd.Start())
	_, err = bufio.NewReader(progress).ReadString('\n')
	m.ok(err)
	began := time.Now()
	m.ok(cmd.Process.Signal(os.Interrupt))
	if cmd.Wait() == nil {
		m.Fatal("the map went on to its end")
	}
	return time.Since(began)
}
