package server_test

import (
	"net"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAReportSaysThatAnAppStayedAwayOnlyIfAFaultThrewItOff(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"unplug": "the app at Alice did not come back in the 20s after it lost its connection",
		"":       "",
	} {
		m := open(t, meshbench.Firmware("builtin"), meshbench.Paused(), yaml(t, quiet))
		addr, err := m.Node("Alice").Serve(t.Context())
		ok(t, err)
		ok(t, m.Pace(t.Context(), 0))
		conn, err := net.Dial("tcp", addr)
		ok(t, err)
		attached := func() bool { return answer(m.Node("Alice").State(t.Context()))(t).GetEndpoint().GetAttached() }
		testenv.Eventually(t, "the app", attached)
		if fault != "" {
			m.call("bench.fault", `{"kind": "unplug", "duration": "1s"}`)
		}
		conn.Close()
		testenv.Eventually(t, "its leaving", func() bool { return !attached() })
		m.advance(20 * time.Second)
		if got := answer(m.Bench.ReportTest(t.Context(), &pb.ReportTestRequest{}))(t).GetAbsence(); got != want {
			t.Errorf("under %q: got %q", fault, got)
		}
	}
}

func TestADeathDuringTheStartUpIsReportedAndLeavesTheSessionSound(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Firmware("builtin"), meshbench.Paused(), yaml(t, quiet))
	answer(m.Bench.ReportExit(t.Context(), &pb.ReportExitRequest{Node: "Bob", Status: "exit status 0", Starting: true}))(t)
	death := answer(m.Bench.ReportTest(t.Context(), &pb.ReportTestRequest{}))(t).GetDeath()
	unmet := answer(m.Bench.Check(t.Context(), &pb.CheckRequest{TimelineOnly: true}))(t).GetAssertions()
	if death != "the app at Bob exited by itself (exit status 0) before it was ready" || len(unmet) > 0 {
		t.Errorf("got %q and %v", death, unmet)
	}
}
