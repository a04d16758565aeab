//go:build unix

package child

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// guard is a shell that ends a command's processes if this process dies, which the kernel does only for a direct
// child. It learns of that when its input closes.
type guard struct {
	// mark is a variable for the command's environment. On Linux it finds the descendants that have left the
	// command's process group, as those of timeout(1) and setsid(1) do.
	mark  string
	shell *exec.Cmd // nil on a system that has no shell
	input io.WriteCloser
}

// guardScript reads a target for kill(1), and then waits. It looks again for what was started while it killed.
const guardScript = `
read -r target
read -r _
[ -z "$target" ] || kill -s KILL -- "$target"
for _ in 1 2 3 4 5 6 7 8; do
	found=$(printf '%s\n' /proc/[0-9]*/environ | xargs grep -lsF -e "$1")
	[ -n "$found" ] || break
	for file in $found; do
		file=${file#/proc/}
		kill -s KILL "${file%/environ}"
	done
done`

func startGuard() *guard {
	g := &guard{mark: "MESHBENCH_CHILD_" + rand.Text() + "=1"}
	shell := exec.Command("/bin/sh", "-c", guardScript, "meshbench-guard", g.mark)
	// It has no mark and no group in common with this process, so that it outlasts whatever ends this one.
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err == nil && shell.Start() == nil {
		g.shell, g.input = shell, input
	}
	return g
}

func (g *guard) watch(target int) {
	if g.shell != nil {
		fmt.Fprintln(g.input, target)
	}
}

// fire has the guard end the command's processes now, and waits for that.
func (g *guard) fire() {
	if g.shell != nil {
		_ = g.input.Close()
		_ = g.shell.Wait()
		g.shell = nil
	}
}

// dismiss ends the guard, and nothing else.
func (g *guard) dismiss() {
	if g.shell != nil {
		_ = g.shell.Process.Kill()
		_ = g.shell.Wait()
	}
}
