package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// user runs commands in one home.
type user struct {
	*testing.B
	env []string
}

func newUser(b *testing.B) user { return user{b, testenv.UserEnv(b)} }

func (u user) ok(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) meshctl(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), testenv.Program(u, "meshctl"), args...)
	cmd.Env = u.env
	return cmd
}

// generate writes a random mesh with a flood every so often.
func (u user) generate(nodes int, every string) string {
	path := filepath.Join(u.TempDir(), "mesh.yaml")
	u.ok(u.meshctl("fixture", "generate", "random", "--nodes", strconv.Itoa(nodes), "--flood-every", every, "-o", path).Run())
	return path
}

// run is one whole `meshctl test`.
type run struct {
	*pb.TestResult
	wall, cpu time.Duration
	ended     time.Time
	peakMB    float64
}

func (r run) speed() float64 { return r.GetSimulatedS() / r.wall.Seconds() }

// judged counts every outcome at every receiver.
func (r run) judged() float64 {
	c := r.GetCounts()
	return float64(c.GetReceptions() + c.GetTooWeak() + c.GetCollided() + c.GetTransmitting())
}

// test returns the quickest of some tries.
func (u user) test(tries int, args ...string) (best run) {
	for range tries {
		cmd, began := u.meshctl(append([]string{"test", "--json"}, args...)...), time.Now()
		out, _ := cmd.Output() // an assertion may fail in a run that is cut short
		r := run{TestResult: &pb.TestResult{}, wall: time.Since(began), cpu: processorTime(cmd), ended: time.Now()}
		r.peakMB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if u.ok(codec.Unmarshal(out, r.TestResult)); r.GetDigest() == "" || len(r.GetWarnings()) > 0 && r.GetFirmware() == "builtin" {
			u.Fatalf("meshctl test %v: %s", args, out)
		}
		if best.wall == 0 || r.wall < best.wall {
			best = r
		}
	}
	return best
}

// processorTime is that of a command that has ended, with its children.
func processorTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func (u user) report(pairs ...any) {
	u.ReportMetric(0, "ns/op")
	for i := 0; i < len(pairs); i += 2 {
		u.ReportMetric(pairs[i].(float64), pairs[i+1].(string))
	}
}

// figures has each measurement's values, by its unit.
type figures map[string][]float64

func (f figures) note(unit string, value float64) { f[unit] = append(f[unit], value) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func eachFixture(b *testing.B, do func(u user, fixture string)) {
	for _, fixture := range []string{"fife-strict", os.Getenv("MESHBENCH_TEST_FIXTURE")} {
		if fixture != "" {
			b.Run(filepath.Base(fixture), func(b *testing.B) { do(newUser(b), fixture) })
		}
	}
}

func BenchmarkBuiltIn(b *testing.B) {
	eachFixture(b, func(u user, fixture string) {
		r := u.test(5, "--fixture", fixture, "--firmware", "builtin", "--for", "10m")
		u.report(r.wall.Seconds(), "s", r.speed(), "x-real-time", r.judged(), "receptions-judged")
	})
}

func BenchmarkNative(b *testing.B) {
	builds := testenv.Firmware(b)
	eachFixture(b, func(u user, fixture string) {
		args := []string{"--fixture", fixture, "--firmware", builds, "--for"}
		start := u.test(2, append(args, "1ms")...)
		r := u.test(1, append(args, "10m")...)
		// Lockstep costs the same for every minute, so one stands for ten.
		minute := u.test(1, append(args, "1m", "--lockstep", "10ms")...)
		lockstep := start.wall + 10*(minute.wall-start.wall)
		u.report(start.wall.Seconds(), "s-to-start", r.wall.Seconds(), "s", r.speed(), "x-real-time", float64(lockstep)/float64(r.wall), "x-lockstep")
	})
}

// served is a running `meshctl serve`.
type served struct {
	pid   int
	addr  string
	ready time.Duration
}

func (u user) serve(args ...string) served {
	cmd, began := u.meshctl(append([]string{"serve", "--fresh", "--http", "127.0.0.1:0"}, args...)...), time.Now()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.StdoutPipe()
	u.ok(err)
	u.ok(cmd.Start())
	u.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if addr, found := strings.CutPrefix(lines.Text(), "tcp  "); found {
			return served{cmd.Process.Pid, addr, time.Since(began)}
		}
	}
	u.Fatal("serve printed no address")
	return served{}
}

// family sums a figure over the daemon and its nodes.
func (s served) family(of func(pid string) float64) (sum float64) {
	pids := []string{strconv.Itoa(s.pid)}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		pids = append(pids, strings.Fields(string(data))...)
	}
	for _, pid := range pids {
		sum += of(pid)
	}
	return sum
}

func cpuSeconds(pid string) (sum float64) {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
	for _, thread := range threads {
		var nanos float64
		data, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(data), &nanos)
		sum += nanos / 1e9
	}
	return sum
}

// sharedMB is a process's memory, with shared pages divided among those that share them.
func sharedMB(pid string) (kB float64) {
	data, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	_, after, _ := strings.Cut(string(data), "\nPss:")
	_, _ = fmt.Sscan(after, &kB)
	return kB / 1024
}

// watch lets a served mesh run for a span, and reports what that took.
func (u user) watch(s served, span string) {
	before, began := s.family(cpuSeconds), time.Now()
	u.ok(u.meshctl("advance", span).Run())
	share := 100 * (s.family(cpuSeconds) - before) / time.Since(began).Seconds()
	out, err := u.meshctl("call", "bench.describe").Output()
	u.ok(err)
	about := &pb.Session{}
	u.ok(codec.Unmarshal(out, about))
	u.report(s.ready.Seconds(), "s-to-serve", share, "%-of-a-core", s.family(sharedMB), "MB", about.GetLag().AsDuration().Seconds(), "s-behind")
}

func eachFirmware(b *testing.B, do func(u user, firmware string)) {
	b.Run("builtin", func(b *testing.B) { do(newUser(b), "builtin") })
	b.Run("native", func(b *testing.B) { do(newUser(b), testenv.Firmware(b)) })
}

func BenchmarkServeTheDefaultFixture(b *testing.B) {
	eachFirmware(b, func(u user, firmware string) { u.watch(u.serve("--firmware", firmware), "30s") })
}

func BenchmarkServeAThousandNodes(b *testing.B) {
	eachFirmware(b, func(u user, firmware string) {
		u.watch(u.serve("--firmware", firmware, "--fixture", u.generate(1000, "30s")), "1m")
	})
}
