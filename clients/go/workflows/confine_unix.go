//go:build unix

package workflows

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/term"
)

// Confine sets up a command from exec.CommandContext so that what it starts ends with it: call sweep after Wait.
// A command that reads the terminal stays in this process group, since only that one may.
func Confine(cmd *exec.Cmd) (sweep func()) {
	if in, ok := cmd.Stdin.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		return func() {}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // usually no one is left
}
