package child_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

// The test binary is also a parent to be killed, which starts a script as a helper or as a tree.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "helper" && os.Args[1] != "tree" {
		os.Exit(m.Run())
	}
	cmd := exec.CommandContext(context.Background(), "sh", "-c", os.Args[2])
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	var err error
	sweep := func() {}
	if os.Args[1] == "helper" {
		err = child.Start(cmd)
	} else {
		sweep, err = child.StartTree(cmd)
	}
	if err != nil {
		panic(err)
	}
	fmt.Println(cmd.Process.Pid)
	time.Sleep(time.Hour)
	sweep()
}

// alive is false for a process that has ended, even if no one has waited for it.
func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sleeper is a command that prints its process id, and stays for longer than a test waits.
const sleeper = `sh -c 'echo $$; exec sleep 300'`

// started starts a command, and returns the process ids that it prints.
func started(t *testing.T, cmd *exec.Cmd, count int, start func() error) []int {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	must(t, start())
	w.Close()
	pids, lines := make([]int, count), bufio.NewReader(r)
	for i := range pids {
		_, err := fmt.Fscan(lines, &pids[i])
		must(t, err)
	}
	return pids
}

func awaitEnd(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		testenv.Eventually(t, fmt.Sprint("the end of process ", pid), func() bool { return !alive(pid) })
	}
}

func TestNothingOutlivesAParentThatIsKilled(t *testing.T) {
	family := strings.Join([]string{
		sleeper,
		"(" + sleeper + " &)", // an orphan
		"setsid " + sleeper,
		"timeout 300 " + sleeper, // which makes a group of its own
		"wait",
	}, " & ")
	for name, c := range map[string]struct {
		mode, script string
		sleepers     int
		terminal     bool
	}{
		"a helper":                   {"helper", "exec " + sleeper, 1, false},
		"a tree":                     {"tree", family, 4, false},
		"a tree on a terminal":       {"tree", family, 4, true},
		"one without an environment": {"tree", "env -i " + sleeper + " & wait", 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			parent := exec.CommandContext(t.Context(), os.Args[0], c.mode, c.script)
			if c.terminal {
				master, terminal, err := pty.Open()
				must(t, err)
				defer master.Close()
				defer terminal.Close()
				parent.Stdin = terminal
			}
			pids := started(t, parent, 1+c.sleepers, parent.Start)
			must(t, parent.Process.Kill())
			_ = parent.Wait()
			awaitEnd(t, pids...)
		})
	}
}

func TestASweepEndsTheGroupAndSparesADetachedServer(t *testing.T) {
	var sweep func()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 300 & echo $!; setsid "+sleeper+" &")
	pids := started(t, cmd, 2, func() (err error) {
		sweep, err = child.StartTree(cmd)
		return err
	})
	defer syscall.Kill(pids[1], syscall.SIGKILL) //nolint:errcheck // the test has failed if it is gone
	must(t, cmd.Wait())
	sweep()
	awaitEnd(t, pids[0])
	if !alive(pids[1]) {
		t.Error("the server was ended too")
	}
}

func TestATreeIsAskedToEndWithItsContext(t *testing.T) {
	var sweep func()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "trap 'exit 9' TERM; "+sleeper+" & wait")
	pids := started(t, cmd, 1, func() (err error) {
		sweep, err = child.StartTree(cmd)
		return err
	})
	defer sweep()
	cancel()
	_ = cmd.Wait()
	awaitEnd(t, pids...)
	if cmd.ProcessState.ExitCode() != 9 {
		t.Errorf("it ended with %v, and not by its own trap", cmd.ProcessState)
	}
}
