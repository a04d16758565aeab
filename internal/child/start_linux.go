package child

import (
	"os/exec"
	"runtime"
	"sync"
	"syscall"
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

// spawn starts a process that the kernel ends with this one.
func spawn(cmd *exec.Cmd, ownGroup bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: ownGroup}
	done := make(chan error, 1)
	spawner() <- func() { done <- cmd.Start() }
	return <-done
}
