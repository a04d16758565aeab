package server_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// nodeProcesses returns the processes whose flash is under a home, and has part in its path.
func nodeProcesses(home, part string) (pids []int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, home) && strings.Contains(dir[len(home):], part) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func signalNode(t *testing.T, home, node string, signal syscall.Signal) {
	t.Helper()
	pids := nodeProcesses(home, "/"+node+"-")
	if len(pids) != 1 {
		t.Fatalf("%s has the processes %v", node, pids)
	}
	ok(t, syscall.Kill(pids[0], signal))
}

func eachProcessKind(t *testing.T, test func(t *testing.T, builds string)) {
	t.Run("stand-ins", func(t *testing.T) { test(t, standIns(t)) })
	t.Run("native", func(t *testing.T) { test(t, testenv.Firmware(t)) })
}

func TestNodesThatCrashOrHangAreReportedTheRestGoOnAndTheRunReplays(t *testing.T) {
	t.Parallel()
	eachProcessKind(t, func(t *testing.T, builds string) {
		home := t.TempDir()
		daemon := benchtest.DaemonIn(t, home)
		m := openIn(t, daemon, meshbench.Firmware(builds), yaml(t, crowded))
		m.advance(1100 * time.Millisecond)
		signalNode(t, home, "r1", syscall.SIGKILL)
		signalNode(t, home, "r2", syscall.SIGSTOP)
		m.advance(time.Minute)
		for node, want := range map[string]string{"R1": "killed", "R2": "hangs"} {
			if state := m.state(node); state.GetPowered() || !strings.Contains(state.GetFailure(), want) || !strings.Contains(state.GetFailure(), "last") {
				t.Errorf("%s: %v", node, state)
			}
		}
		_, err := m.Node("R1").Console().Ask(t.Context(), "ver", 0)
		refused(t, err, meshbench.ErrState, "R1 has stopped")
		if !m.reaches("A", "B") || len(m.about().GetFailedNodes()) != 2 || len(nodeProcesses(home, "")) != 3 {
			t.Errorf("the rest have not gone on: %v", m.about())
		}
		ok(t, m.Node("R2").PowerOn(t.Context()))
		if got := m.ask("R2", "get name"); got != "> R2" || !m.reaches("B", "A") {
			t.Errorf("started again, it says %q", got)
		}
		ok(t, m.Close())
		sameAgain(t, daemon, m.ID())
	})
}

func TestAKilledDaemonLeavesNoProcessAndItsStateAndRecordingOpen(t *testing.T) {
	t.Parallel()
	eachProcessKind(t, func(t *testing.T, builds string) {
		home := t.TempDir()
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "meshbenchd"), "--private")
		cmd.Env = append(os.Environ(), "MESHBENCH_HOME="+home, "MESHBENCH_NODEFS=")
		_, err := cmd.StdinPipe()
		ok(t, err)
		out, err := cmd.StdoutPipe()
		ok(t, err)
		ok(t, cmd.Start())
		addr, err := bufio.NewReader(out).ReadString('\n')
		ok(t, err)
		doomed, err := meshbench.Dial(strings.TrimSpace(addr))
		ok(t, err)
		defer doomed.Close()

		keep := []meshbench.Option{meshbench.Firmware(builds), meshbench.Fixture("line"), meshbench.Spec(&pb.SessionSpec{KeepState: true})}
		kept := openIn(t, doomed, keep...)
		kept.ask("East Hill", "set lat 12.5")
		busy := openIn(t, doomed, meshbench.Firmware(builds), meshbench.Fixture("line"))
		busy.advance(time.Minute)
		busy.call("recorder.packets", `{}`)
		busy.call("bench.pace", `{"clock":"fast"}`)
		ok(t, syscall.Kill(nodeProcesses(home, "/kept-")[0], syscall.SIGSTOP))
		ok(t, cmd.Process.Kill())
		_ = cmd.Wait()
		testenv.Eventually(t, "the nodes to end", func() bool { return len(nodeProcesses(home, "")) == 0 })
		refused(t, busy.Wait(t.Context()), meshbench.ErrUnavailable, "")

		daemon := benchtest.DaemonIn(t, home)
		if left, _ := os.ReadDir(filepath.Join(home, "nodefs", "fresh")); len(left) != 0 {
			t.Errorf("fresh storage was left: %v", left)
		}
		sameAgain(t, daemon, busy.ID())
		if got := openIn(t, daemon, keep...).ask("East Hill", "get lat"); got != "> 12.5" {
			t.Errorf("the kept state has lat %q", got)
		}
	})
}
