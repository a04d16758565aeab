//go:build unix

package native_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// BenchmarkAgainstLockstep runs real firmware on the default schedule and in lockstep, one seed to an
// iteration. It reports the mean difference of each measure with its 95% interval, and how many times
// less processor time the default takes. It fails if an interval, other than that of the receptions,
// lies wholly past 3%.
//
//	go test ./nodes/meshcore/native -run '^$' -bench AgainstLockstep -benchtime 20x -timeout 0 -v
//
// MESHBENCH_TEST_FIXTURE adds a fixture file of your own.
func BenchmarkAgainstLockstep(b *testing.B) {
	b.Run("default", func(b *testing.B) { compare(b, fixtures.Default, 10*time.Millisecond, 6*time.Second, 20) })
	b.Run("dozen", func(b *testing.B) {
		compare(b, filepath.Join("testdata", "dozen.yaml"), time.Millisecond, 3*time.Second, 12)
	})
	if path := os.Getenv("MESHBENCH_TEST_FIXTURE"); path != "" {
		b.Run("own", func(b *testing.B) { compare(b, path, 10*time.Millisecond, 8*time.Second, 6) })
	}
}

var measures = []struct {
	name string
	of   func(*pb.Counts) float64
}{
	{"delivery", func(c *pb.Counts) float64 {
		return float64(c.GetMessagesDelivered()) / float64(c.GetMessagesExpected())
	}},
	{"collisions", func(c *pb.Counts) float64 { return float64(c.GetCollided()) }},
	{"latency", func(c *pb.Counts) float64 { return c.GetMeanLatency().AsDuration().Seconds() }},
	{"transmissions", func(c *pb.Counts) float64 { return float64(c.GetTransmissions()) }},
	{"receptions", func(c *pb.Counts) float64 { return float64(c.GetReceptions()) }},
}

func compare(b *testing.B, name string, step, apart time.Duration, messages int) {
	firmware, daemon := testenv.Firmware(b), benchtest.DaemonIn(b, b.TempDir())
	fixture, err := fixtures.Load(name)
	must(b, err)
	duration := chatter(fixture, apart, messages)
	var cpu [2]time.Duration
	values := make([][2][]float64, len(measures))
	for seed := uint64(1); b.Loop(); seed++ {
		line := fmt.Sprint("seed ", seed)
		for side, lockstep := range []*durationpb.Duration{nil, durationpb.New(step)} {
			before := processorTime()
			counts := runMesh(b, daemon, &pb.SessionSpec{Definition: fixture, Seed: &seed, Firmware: firmware, Lockstep: lockstep}, duration).GetCounts()
			cpu[side] += processorTime() - before
			for i, m := range measures {
				values[i][side] = append(values[i][side], m.of(counts))
				line += fmt.Sprintf(" %.6g", m.of(counts))
			}
		}
		b.Log(line)
	}
	b.ReportMetric(float64(cpu[1])/float64(cpu[0]), "x-less-cpu")
	for i, m := range measures {
		mean, margin := difference(values[i][0], values[i][1])
		b.ReportMetric(mean, m.name+"-%")
		b.ReportMetric(margin, m.name+"-±%")
		// A step has neighbours start to send in the same instant, which costs a dense mesh some receptions.
		if math.Abs(mean)-margin > 3 && m.name != "receptions" {
			b.Errorf("%s differs by %.1f%% ± %.1f%%", m.name, mean, margin)
		}
	}
}

// chatter replaces a fixture's traffic with channel messages from each companion in turn, since an
// idle mesh has nothing to compare. It returns how long they take.
func chatter(f *pb.Fixture, apart time.Duration, messages int) time.Duration {
	f.Traffic, f.Assertions = nil, nil
	for len(f.Traffic) < messages {
		for _, n := range f.GetNodes() {
			if i := len(f.Traffic); n.GetRole() == pb.Role_ROLE_COMPANION && i < messages {
				at := durationpb.New(time.Second + time.Duration(i)*(apart+time.Millisecond))
				f.Traffic = append(f.Traffic, &pb.Traffic{At: at, From: n.GetName(), Channel: "Public", Text: fmt.Sprint("message ", i)})
			}
		}
	}
	return time.Second + time.Duration(messages)*apart
}

// runMesh runs a session for some spans of time, and ends it.
func runMesh(t testing.TB, daemon *meshbench.Workbench, spec *pb.SessionSpec, spans ...time.Duration) *pb.Session {
	t.Helper()
	wb, err := daemon.Open(t.Context(), meshbench.Spec(spec))
	must(t, err)
	defer wb.Close()
	for _, span := range spans {
		must(t, wb.Advance(t.Context(), span))
	}
	session, err := wb.Describe(t.Context())
	must(t, err)
	if failed := session.GetFailedNodes(); len(failed) > 0 {
		t.Fatalf("%v failed: %v", failed, session.GetWarnings())
	}
	return session
}

// processorTime is that of this process and of those that it has waited for.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// difference returns the mean of a-b over the pairs and half its 95% interval, in percent of b's mean.
func difference(a, b []float64) (mean, margin float64) {
	var base, squares float64
	n := float64(len(a))
	for i := range a {
		mean, base = mean+(a[i]-b[i])/n, base+b[i]/n
	}
	for i := range a {
		off := a[i] - b[i] - mean
		squares += off * off
	}
	// Student's t at 97.5%: from the table while that matters, and then by its expansion.
	t := 1.96 + 2.4/(n-1) + 3/(n-1)/(n-1)
	if len(a) < 5 {
		t = []float64{math.Inf(1), 12.71, 4.30, 3.18}[len(a)-1]
	}
	return 100 * mean / base, 100 * t * math.Sqrt(squares/(n-1)/n) / base
}

func TestARunRepeatsHoweverItsTimeIsSplit(t *testing.T) {
	eachDirectory(t, func(t *testing.T, firmware string) {
		daemon, spec := benchtest.DaemonIn(t, t.TempDir()), &pb.SessionSpec{Fixture: "line", Firmware: firmware}
		whole := runMesh(t, daemon, spec, time.Minute)
		split := runMesh(t, daemon, spec, 7*time.Millisecond, 11*time.Second, 49*time.Second-7*time.Millisecond)
		equal(t, "the digest of a split run", split.GetDigest(), whole.GetDigest())
		if whole.GetCounts().GetMessagesDelivered() == 0 {
			t.Error("no message arrived")
		}
	})
}
