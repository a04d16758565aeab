//go:build unix && !linux

package native

import (
	"os/exec"
	"syscall"
	"time"
)

// spawn starts a process in a group of its own. If this one dies, a waiting build ends with its socket
// and a stopped one gets SIGHUP. These systems have no way to end one that spins.
func spawn(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func inspect(int) (activity, time.Duration) { return unknown, 0 }
