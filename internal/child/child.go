// Package child starts processes that do not outlive this one, even if it is killed.
//
// It serves nodes, transports and clients alike, and so imports none of them. What only a node needs, such as
// a watchdog, is in nodes/process.
package child

import (
	"os"
	"os/exec"
)

// Start starts a helper in a process group of its own, so that a Ctrl-C at the terminal reaches this process alone.
// On Linux and Windows it ends with this process. Elsewhere it has to notice that its pipes or sockets have closed.
func Start(cmd *exec.Cmd) error { return startApart(cmd) }

// Kill ends a process from Start that has not been waited for, with the rest of its group.
func Kill(p *os.Process) { kill(p) }

// StartTree starts a command from exec.CommandContext that may start others, such as a user's script. If this
// process dies, they all do. When the context ends, they are asked to.
//
// Call sweep after Wait. On Unix it ends what the command has left in its process group, and spares a server that
// has detached itself. A command that reads the terminal has no group of its own, since only this one may.
func StartTree(cmd *exec.Cmd) (sweep func(), err error) { return startTree(cmd, false) }

// StartWholeTree is StartTree with a sweep that, on Linux, spares nothing that the command has started.
func StartWholeTree(cmd *exec.Cmd) (sweep func(), err error) { return startTree(cmd, true) }
