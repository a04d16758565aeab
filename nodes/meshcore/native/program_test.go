//go:build unix

package native_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
)

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says what a process is doing, and ends it with its parent")
	}
}

// alive is false for a process that has ended, even if no one has waited for it.
func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func pidOf(t *testing.T, rig *engine.Rig) int {
	pid, err := strconv.Atoi(ask(t, rig, "pid"))
	must(t, err)
	return pid
}

func TestAFailureIsReportedWithTheLastOutputAndLeavesNoProcess(t *testing.T) {
	needsLinux(t)
	eachBridge(t, testFailures)
}

func testFailures(t *testing.T, build native.Config) {
	for _, c := range []struct {
		input  string
		signal syscall.Signal
		want   string
	}{
		{input: "crash", want: `ended (exit status 7); its last output was "assertion failed"`},
		{signal: syscall.SIGKILL, want: "ended (signal: killed)"},
		{signal: syscall.SIGSTOP, want: "hangs: its process was stopped"},
		{signal: syscall.SIGSTOP, input: strings.Repeat("x", 32<<20), want: "hangs: its process was stopped"},
		{input: "spin", want: "hangs: it ran for 1s of processor time"},
		{input: "sleep", want: "hangs: it gave no answer"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			rig := boot(t, config(build.Path, t.TempDir()))
			pid := pidOf(t, rig)
			if c.signal != 0 {
				must(t, syscall.Kill(pid, c.signal))
			}
			rig.Write([]byte(c.input))
			failsWith(t, rig.Run(time.Minute), c.want, fmt.Sprintf(`its UART last had "%d"`, pid))
			equal(t, "the process being alive", alive(pid), false)
		})
	}
}

func TestAProgramThatIsNotABuildFailsToBoot(t *testing.T) {
	for content, want := range map[string]string{
		"not a program":                       "cannot be started: exec format error",
		"#!/bin/sh\necho no bridge; exit 2\n": `ended (exit status 2); its last output was "no bridge"`,
	} {
		path := filepath.Join(t.TempDir(), "build")
		must(t, os.WriteFile(path, []byte(content), 0o700))
		_, err := engine.Boot(native.New(config(path, t.TempDir())))
		failsWith(t, err, want)
	}
}

func TestANodeOutlivesTheThreadThatBootedIt(t *testing.T) {
	c, booted := puppetConfig(t), make(chan *engine.Rig)
	go func() {
		runtime.LockOSThread() // the thread ends with this goroutine
		rig, _ := engine.Boot(native.New(c))
		booted <- rig
	}()
	rig := <-booted
	defer rig.Halt()
	must(t, rig.Run(time.Hour))
}

// beDaemon boots a node, prints its process id, and waits on it forever.
func beDaemon(build, dir string) {
	rig, err := engine.Boot(native.New(config(build, dir)))
	if err != nil {
		panic(err)
	}
	rig.Write([]byte("pid"))
	_ = rig.Run(time.Second)
	rig.Write([]byte("spin"))
	rig.Node().(engine.Pipelined).Prepare(rig.Now())
	os.Stdout.Write(rig.Output)
	time.Sleep(time.Hour)
}

func TestASpinningOrStoppedProcessEndsWithAKilledDaemon(t *testing.T) {
	needsLinux(t)
	eachBridge(t, testKilledDaemon)
}

func testKilledDaemon(t *testing.T, c native.Config) {
	for _, signal := range []syscall.Signal{syscall.SIGCONT, syscall.SIGSTOP} {
		daemon := exec.CommandContext(t.Context(), puppetConfig(t).Path, "daemon", c.Path, t.TempDir())
		out, err := daemon.StdoutPipe()
		must(t, err)
		must(t, daemon.Start())
		var pid int
		_, err = fmt.Fscan(bufio.NewReader(out), &pid)
		must(t, err)
		must(t, syscall.Kill(pid, signal))
		equal(t, "the node being alive", alive(pid), true)
		must(t, daemon.Process.Kill())
		_ = daemon.Wait()
		testenv.Eventually(t, "the node to end", func() bool { return !alive(pid) })
	}
}

func TestRestartsLeaveNoDescriptorsOrSharedMemory(t *testing.T) {
	needsLinux(t)
	eachBridge(t, testRestarts)
}

func testRestarts(t *testing.T, c native.Config) {
	open := func() int {
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries) + relays()
	}
	rig := boot(t, c)
	before := open()
	for range 10 {
		must(t, rig.Cycle())
	}
	if after := open(); after > before {
		t.Errorf("%d descriptors and mappings became %d", before, after)
	}
}
