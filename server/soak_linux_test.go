package server_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func descriptors() int {
	open, _ := os.ReadDir("/proc/self/fd")
	return len(open)
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// abuse makes the n-th session, mistreats it in one of several ways, and ends it or walks away from it.
func abuse(ctx context.Context, daemon *meshbench.Workbench, n int) error {
	ctx, walkAway := context.WithCancel(ctx)
	defer walkAway()
	stream, err := daemon.Bench.Open(ctx, &pb.OpenRequest{Spec: &pb.SessionSpec{Fixture: "pair", Seed: new(uint64(n)), Firmware: "builtin"}})
	if err != nil || n%20 == 0 {
		return err // while it starts
	}
	var step *pb.OpenResponse
	for step.GetSession() == nil {
		if step, err = stream.Recv(); err != nil {
			return err
		}
	}
	wb := daemon.In(step.GetSession().GetId())
	switch n % 20 {
	case 1, 2: // a client that writes, never reads, and vanishes or is left
		addr, err := wb.Node("Alice").Serve(ctx)
		if err != nil {
			return err
		}
		app, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		_ = app.(*net.TCPConn).SetLinger(0)
		_, _ = app.Write([]byte("<\x01\x00\x04<\xff"))
		if n%20 == 1 {
			return app.Close()
		}
		defer app.Close()
	case 3:
		_, err = wb.Node("Alice").ServeSerial(ctx)
		return err
	case 4: // calls that are still waiting as it ends
		go wb.Advance(ctx, 1000*time.Hour) //nolint:errcheck // it is meant to be cut off
		for _, err := range wb.Packets(ctx) {
			if err != nil {
				return err
			}
			break
		}
	}
	_, err = wb.Bench.End(ctx, &pb.EndRequest{})
	return err
}

// Not parallel: it counts this process's goroutines, descriptors and memory. `make soak` runs it in full, under the race detector.
func TestSoak(t *testing.T) {
	sessions := 400
	if os.Getenv("MESHBENCH_TEST_SOAK") != "" {
		sessions = 10_000
	}
	home, builds := t.TempDir(), nativetest.Builds(t)
	daemon := benchtest.DaemonIn(t, home)
	round := func(sessions int) {
		var all errgroup.Group
		all.SetLimit(8)
		for n := range sessions {
			all.Go(func() error { return abuse(t.Context(), daemon, n) })
		}
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
			wb, err := daemon.Open(t.Context(), meshbench.Fixture("pair"), meshbench.Firmware(builds), meshbench.Speed(10))
			ok(t, err)
			signalNode(t, home, "bob", signal)
			ok(t, wb.Close())
		}
		ok(t, all.Wait())
		testenv.Eventually(t, "every session to end", func() bool {
			status, err := daemon.Bench.Status(t.Context(), &pb.StatusRequest{})
			return err == nil && len(status.GetSessions()) == 0
		})
	}
	round(40) // so that what is made once has been made
	goroutines, files, heap := goleak.IgnoreCurrent(), descriptors(), heapInUse()

	round(sessions)
	testenv.Eventually(t, "the descriptors to be closed", func() bool { return descriptors() <= files })
	goleak.VerifyNone(t, goroutines)
	if grown := heapInUse() - heap; grown > 2<<20 {
		t.Errorf("the heap has grown by %d kB", grown>>10)
	}
	storage, _ := filepath.Glob(filepath.Join(home, "nodefs", "fresh", "*"))
	if processes := nodeProcesses(home, ""); len(processes) > 0 || len(storage) > 0 {
		t.Errorf("left behind: processes %v, storage %v", processes, storage)
	}
	listed, err := daemon.Recorder.List(t.Context(), &pb.RecorderListRequest{})
	if ok(t, err); len(listed.GetRecordings()) == 0 {
		t.Error("there are no recordings")
	}
	for _, recording := range listed.GetRecordings() {
		if _, err := daemon.In(recording.GetId()).Recorder.Events(t.Context(), &pb.Query{}); err != nil || recording.GetLive() {
			t.Errorf("%v: %v", recording, err)
		}
	}
}

func TestBuiltInNodesRunPastTheWrapOf32BitMilliseconds(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	m.advance(50 * 24 * time.Hour)
	if !m.reaches("Alice", "Bob") || !strings.Contains(m.ask("East", "clock"), "21/10/2026") || len(m.about().GetWarnings()) > 0 {
		t.Errorf("after 50 days: %v, %s", m.about(), m.ask("East", "clock"))
	}
}
