//go:build unix

package native

import (
	"os"
	"syscall"
)

// kill ends a process that has not been waited for, with the rest of its group.
func kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	_ = p.Kill()
}
