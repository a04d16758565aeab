//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/term"
)

func startApart(cmd *exec.Cmd) error { return spawn(cmd, true) }

func kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	_ = p.Kill()
}

func startTree(cmd *exec.Cmd, whole bool) (sweep func(), err error) {
	in, isFile := cmd.Stdin.(*os.File)
	ownGroup := !isFile || !term.IsTerminal(int(in.Fd()))
	target := func() int { // as kill(2) takes it
		if ownGroup {
			return -cmd.Process.Pid
		}
		return cmd.Process.Pid
	}
	cmd.Cancel = func() error { return syscall.Kill(target(), syscall.SIGTERM) }

	guard := startGuard()
	cmd.Env = append(cmd.Environ(), guard.mark)
	if err := spawn(cmd, ownGroup); err != nil {
		guard.dismiss()
		return nil, err
	}
	guard.watch(target())
	return func() {
		if whole {
			guard.fire()
		}
		if ownGroup {
			_ = syscall.Kill(target(), syscall.SIGKILL) // usually no one is left
		}
		guard.dismiss()
	}, nil
}
