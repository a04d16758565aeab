// Package process is the child process of a node: it starts it, tells a hang from a busy machine, keeps its last
// output for the error, and ends it. The process does not outlive the daemon; see internal/child.
//
// Errors are the rest of a sentence about the program, such as "hangs: its process was stopped".
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/meshbenchd/meshbench/internal/child"
)

// Process is a running program. One goroutine at a time may use it.
type Process struct {
	cmd   *exec.Cmd
	log   Tail
	ended chan struct{}
}

// Start runs a command, and takes its standard output and error. onEnd, if it is not nil, is called from
// another goroutine when those end.
func Start(cmd *exec.Cmd, onEnd func()) (*Process, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, NotStarted(err)
	}
	cmd.Stdout, cmd.Stderr = w, w
	err = child.Start(cmd)
	w.Close()
	if err != nil {
		r.Close()
		return nil, NotStarted(err)
	}
	p := &Process{cmd: cmd, ended: make(chan struct{})}
	go func() {
		// A File's own WriteTo takes 32 kB.
		_, _ = io.CopyBuffer(&p.log, struct{ io.Reader }{r}, make([]byte, tailSize))
		r.Close()
		close(p.ended)
		if onEnd != nil {
			onEnd()
		}
	}()
	return p, nil
}

// NotStarted explains an error in starting a process, or in getting a descriptor for it.
func NotStarted(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EAGAIN) {
		return fmt.Errorf("cannot be started: %w; each node takes a process and 3 descriptors, "+
			"so raise `ulimit -u` and `ulimit -Hn`", cause(err))
	}
	return fmt.Errorf("cannot be started: %w", cause(err))
}

// cause leaves out the path, which is the library's and means nothing to a user.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Await repeats an operation that gives os.ErrDeadlineExceeded after LookEvery, until it gives something else
// or the process is hung.
func (p *Process) Await(try func() error) error {
	dog := watchdog{pid: p.cmd.Process.Pid}
	for {
		err := try()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		if err := dog.look(); err != nil {
			return err
		}
	}
}

// Stop ends the process and whatever it started. It may be called again.
func (p *Process) Stop() {
	if p.cmd.ProcessState != nil {
		return
	}
	child.Kill(p.cmd.Process)
	_ = p.cmd.Wait()
	p.awaitEnd()
}

// Exit returns how a process that is ending by itself has ended. One that takes over a second is stopped.
func (p *Process) Exit() *os.ProcessState {
	if p.cmd.ProcessState == nil {
		p.awaitEnd()
	}
	p.Stop()
	return p.cmd.ProcessState
}

func (p *Process) awaitEnd() {
	select {
	case <-p.ended:
	case <-time.After(time.Second):
	}
}

// Fail stops the process, and adds its last output to the reason.
func (p *Process) Fail(reason error) error {
	p.Stop()
	if log := p.log.String(); log != "" {
		return fmt.Errorf("%w; its last output was %q", reason, log)
	}
	return reason
}

// Output runs a program that should end at once, and returns the end of its standard output.
func Output(ctx context.Context, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, blindLimit)
	defer cancel()
	var out Tail
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdout, cmd.WaitDelay = &out, time.Second
	err := child.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	return out.String(), cause(err)
}
