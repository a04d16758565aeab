// Package benchtest runs a bench inside a Go test.
//
//	wb := benchtest.New(t, meshbench.Fixture("line"))
//	addr, err := wb.Node("Alice").Serve(t.Context())
package benchtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

// lastPackets is how many packets a failed test logs.
const lastPackets = 15

// New starts a daemon in this process and a session in it. Both end with the test.
// The test fails if one of the fixture's faults or a line of its traffic did not happen as written.
// If the test has failed, it logs the seed and the last packets.
func New(t testing.TB, options ...meshbench.Option) *meshbench.Workbench {
	t.Helper()
	return Open(t, Daemon(t), options...)
}

// Daemon starts a daemon in this process, which ends with the test. It uses the firmware library of
// MESHBENCH_HOME, and leaves its recordings there.
func Daemon(t testing.TB) *meshbench.Workbench {
	t.Helper()
	return DaemonIn(t, string(home.Default()))
}

// DaemonIn is Daemon with another home, such as t.TempDir().
func DaemonIn(t testing.TB, dir string) *meshbench.Workbench {
	t.Helper()
	daemon, err := server.Start(server.Config{Home: home.Dir(dir), Private: true})
	if err != nil {
		t.Fatalf("meshbench: %v", err)
	}
	closeWith(t, daemon.Close)
	wb, err := meshbench.Dial(daemon.Addr())
	if err != nil {
		t.Fatalf("meshbench: %v", err)
	}
	closeWith(t, wb.Close)
	return wb
}

// Open is New for one more session in a daemon.
func Open(t testing.TB, daemon *meshbench.Workbench, options ...meshbench.Option) *meshbench.Workbench {
	t.Helper()
	wb, err := daemon.Open(t.Context(), append(slices.Clone(options), underChaos(t))...)
	if err != nil {
		t.Fatalf("meshbench: %v", err)
	}
	closeWith(t, wb.Close)
	closeWith(t, func() error { return reportTest(t, wb) })
	t.Cleanup(func() {
		checkTimeline(t, wb)
		if t.Failed() {
			t.Log(postMortem(wb))
		}
	})
	return wb
}

func checkTimeline(t testing.TB, wb *meshbench.Workbench) {
	if t.Skipped() {
		return
	}
	reply, _ := wb.Bench.Check(context.Background(), &pb.CheckRequest{TimelineOnly: true}) // the test may have ended it
	for _, a := range reply.GetAssertions() {
		if a.GetInconclusive() {
			t.Errorf("meshbench: inconclusive: %s: %s\n%s", a.GetName(), a.GetDetail(), a.GetExplanation())
		} else {
			t.Errorf("meshbench: failed: %s: %s", a.GetName(), a.GetDetail())
		}
	}
}

func closeWith(t testing.TB, release func() error) {
	t.Cleanup(func() {
		if err := release(); err != nil {
			t.Errorf("meshbench: %v", err)
		}
	})
}

func postMortem(wb *meshbench.Workbench) string {
	ctx, about := context.Background(), wb.Started()
	if now, err := wb.Describe(ctx); err == nil {
		about = now
	}
	lines := []string{
		fmt.Sprintf(
			"meshbench: %s with seed %d on %s firmware, recording %s",
			about.GetFixture(),
			about.GetSeed(),
			about.GetFirmware(),
			wb.ID(),
		),
	}
	lines = append(lines, about.GetWarnings()...)
	packets, err := wb.Recorder.Packets(ctx, &pb.Query{Max: lastPackets, Brief: true})
	if err != nil {
		lines = append(lines, err.Error())
	}
	for _, p := range packets.GetPackets() {
		lines = append(
			lines,
			fmt.Sprintf("%10s  %s  %s", text.Seconds(p.GetAt().AsDuration()), text.Printable(p.GetNode()), text.Summary(p)),
		)
	}
	return strings.Join(lines, "\n")
}
