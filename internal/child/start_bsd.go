//go:build unix && !linux

package child

import (
	"os/exec"
	"syscall"
)

// spawn starts a process. These systems have no way to end it with this one.
func spawn(cmd *exec.Cmd, ownGroup bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	return cmd.Start()
}
