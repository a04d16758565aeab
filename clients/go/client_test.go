package meshbench_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, options ...meshbench.Option) *meshbench.Workbench {
	return benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), options...)
}

func TestAMeshBuiltInCodeGrowsAndShrinks(t *testing.T) {
	ctx, mesh := t.Context(), meshbench.NewMesh("gap").Companion("A", "B").Room("Hall").Sensor("Gauge").Chain(8, "Gauge", "A", "Hall")
	wb := open(t, meshbench.Definition(mesh.Fixture))
	bridge, err := wb.AddNode(ctx, &pb.Node{Name: "Bridge", Role: pb.Role_ROLE_REPEATER}, &pb.Link{From: "Bridge", To: "A", SnrDb: 5}, &pb.Link{From: "Bridge", To: "B", SnrDb: 5})
	ok(t, err)
	ok(t, wb.Node("A").Send(ctx, "B", "first"))
	ok(t, wb.RunUntil(ctx, time.Minute, meshbench.Acked("first")))
	ok(t, bridge.Remove(ctx))
	ok(t, wb.Node("A").Send(ctx, "B", "second"))
	ok(t, wb.Advance(ctx, time.Minute))
	err = wb.Assert(ctx, meshbench.Arrived("first", "B"), meshbench.Arrived("second", "B"))
	if !errors.Is(err, meshbench.ErrAssertion) || strings.Contains(err.Error(), `"first"`) || !strings.Contains(err.Error(), `"second"`) {
		t.Errorf("got %v", err)
	}
	if _, err := bridge.State(ctx); !errors.Is(err, meshbench.ErrNotFound) {
		t.Errorf("the removed node: %v", err)
	}
	if err := wb.Assert(ctx); !errors.Is(err, meshbench.ErrAssertion) {
		t.Errorf("with nothing to check: %v", err)
	}
}

func TestANodeThatMovesIntoRangeIsHeard(t *testing.T) {
	ctx, mesh := t.Context(), meshbench.NewMesh("apart").Companion("A", "B")
	for i, n := range mesh.Nodes {
		n.Lat, n.Lon = new(56+float64(i)), new(-3.0)
	}
	wb := open(t, meshbench.Definition(mesh.Fixture))
	for _, text := range []string{"far", "near"} {
		ok(t, wb.Node("A").Post(ctx, "", text))
		ok(t, wb.Advance(ctx, 10*time.Second))
		ok(t, wb.Node("B").Move(ctx, 56.001, -3))
	}
	if got, err := wb.Node("B").Messages(ctx); len(got) != 1 || got[0].GetText() != "near" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRunUntilFuncHasItsDeadlineInSimulatedTime(t *testing.T) {
	wb, asked := open(t, meshbench.Fixture("pair")), 0
	ok(t, wb.RunUntilFunc(t.Context(), time.Hour, func() bool { asked++; return asked == 3 }))
	err := wb.RunUntilFunc(t.Context(), 120*time.Millisecond, func() bool { return false })
	if about, _ := wb.Describe(t.Context()); !errors.Is(err, meshbench.ErrTimeout) || about.GetNow().AsDuration() != 220*time.Millisecond {
		t.Errorf("got %v at %v", err, about.GetNow())
	}
}

func TestIteratorsStartAtTimeZeroAndEndWithTheSession(t *testing.T) {
	ctx, wb := t.Context(), open(t, meshbench.Fixture("line"))
	ok(t, wb.Advance(ctx, 10*time.Second))
	ok(t, wb.Node("Bob").Restart(ctx))
	var seen []string
	for event, err := range wb.Events(ctx) {
		ok(t, err)
		if seen = append(seen, event.GetType()); len(seen) == 1 {
			ok(t, wb.Node("Bob").PowerOff(ctx))
			ok(t, wb.Close())
		}
	}
	for packet, err := range wb.Packets(ctx) {
		ok(t, err)
		seen = append(seen, packet.GetNode())
	}
	if !slices.Equal(seen, []string{"restart", "power_off", "Alice", "East Hill", "West Hill"}) {
		t.Errorf("got %q", seen)
	}
	ok(t, wb.Wait(ctx))
}

func TestAttachTakesUpTheSessionThatTheEnvironmentNames(t *testing.T) {
	daemon := benchtest.DaemonIn(t, t.TempDir())
	benchtest.Open(t, daemon, meshbench.Fixture("pair"))
	owner := benchtest.Open(t, daemon, meshbench.Fixture("line"))
	t.Setenv("MESHBENCH_ADDR", daemon.Addr())
	t.Setenv("MESHBENCH_SESSION", owner.ID())
	wb, err := meshbench.Attach(t.Context())
	ok(t, err)
	reply, err := wb.Call(t.Context(), "console.type", map[string]any{"node": "East Hill", "command": "get repeat"})
	if ok(t, errors.Join(err, wb.Close())); reply["reply"] != "> on" {
		t.Errorf("got %v", reply)
	}
	_, err = owner.Describe(t.Context())
	ok(t, err)

	t.Setenv("MESHBENCH_ADDR", "unix:"+t.TempDir()+"/none")
	if _, err := meshbench.Attach(t.Context()); !errors.Is(err, meshbench.ErrUnavailable) {
		t.Errorf("with no daemon: %v", err)
	}
}

// failed is a test that has failed, and keeps its log.
type failed struct {
	testing.TB
	log *string
}

func (failed) Failed() bool      { return true }
func (f failed) Log(args ...any) { *f.log += fmt.Sprint(args...) }

func TestAFailedTestLogsItsSeedAndLastPackets(t *testing.T) {
	var log string
	t.Setenv("MESHBENCH_HOME", t.TempDir())
	t.Run("fails", func(t *testing.T) {
		ok(t, benchtest.New(failed{t, &log}, meshbench.Fixture("line"), meshbench.Seed(41)).Advance(t.Context(), 10*time.Second))
	})
	if !strings.Contains(log, "line with seed 41 on builtin") || strings.Count(log, "hello all") != 3 {
		t.Errorf("it logged:\n%s", log)
	}
}

func TestWaitHasNoErrorAfterACleanClose(t *testing.T) {
	daemon := benchtest.DaemonIn(t, t.TempDir())
	for range 200 { // the reply to End and the end of the session's stream come in either order
		wb, err := daemon.Open(t.Context(), meshbench.Fixture("pair"), meshbench.Firmware("builtin"))
		ok(t, err)
		ok(t, wb.Close())
		ok(t, wb.Wait(t.Context()))
	}
}
