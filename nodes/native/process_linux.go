package native

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// spawner runs calls on threads that last as long as the program. The kernel sends Pdeathsig when the
// thread that started a process ends, and Go ends a thread with any goroutine that was locked to it.
var spawner = sync.OnceValue(func() chan<- func() {
	calls := make(chan func())
	for range min(runtime.NumCPU(), 4) {
		go spawnForever(calls)
	}
	return calls
})

func spawnForever(calls <-chan func()) {
	runtime.LockOSThread()
	for call := range calls {
		call()
	}
}

// spawn starts a process that cannot outlive this one. It has its own group, so that a Ctrl-C at the
// terminal reaches the daemon alone.
func spawn(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	done := make(chan error, 1)
	spawner() <- func() { done <- cmd.Start() }
	return <-done
}

// inspect returns what the busiest thread of a process is doing, and the processor time of them all (proc(5)).
func inspect(pid int) (doing activity, cpu time.Duration) {
	const state, userTime, systemTime, clockTick = 0, 11, 12, 10 * time.Millisecond
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= systemTime {
			continue
		}
		for _, field := range fields[userTime : systemTime+1] {
			ticks, _ := strconv.Atoi(string(field))
			cpu += time.Duration(ticks) * clockTick
		}
		switch s := fields[state][0]; {
		case s == 'R' || s == 'D' || doing == runnable:
			doing = runnable
		case s == 'T' || s == 't':
			doing = stopped
		default:
			doing = asleep
		}
	}
	return doing, cpu
}
