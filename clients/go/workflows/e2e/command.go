package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Command is the Driver that runs a program of the user's, with a verb and perhaps a text after its own
// arguments. The verbs are the Actions, the Views, `start`, `capture` and `stop`. No shell comes between.
type Command struct {
	Args []string

	env []string
	// scratch holds the log, and the directory that is the program's own.
	scratch string
	log     *os.File
	// started gives the result of `start`, which may run for as long as the app does, and end stops it.
	started chan error
	end     func()
}

const (
	// skipStatus is how a program says that it lacks a verb. It is what Automake's and Meson's tests use.
	skipStatus = 77
	// stopGrace is how long a program has to end once it is asked to.
	stopGrace = 2 * time.Second
	// mostOutput is how much of the end of a view or of the log is read.
	mostOutput = 8 << 20
)

// Connect implements Driver.
func (c *Command) Connect(ctx context.Context, target Target) error {
	if err := c.prepare(target); err != nil {
		return err
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cmd := c.command(life, c.log, "start", target.Endpoint.GetAddr())
	sweep, err := child.StartTree(cmd)
	if err != nil {
		cancel()
		return apierr.Invalid.Errorf("the driver cannot be started: %w", err)
	}
	c.started = make(chan error, 1)
	go func() {
		defer close(c.started)
		err := cmd.Wait()
		fmt.Fprintf(c.log, "--- start ended: %v\n", cmd.ProcessState)
		c.started <- err
	}()
	c.end = func() {
		cancel()
		for range c.started {
		}
		sweep()
	}
	return Poll(ctx, queryEvery, func() (bool, error) {
		select {
		case err := <-c.started:
			if err != nil {
				return false, c.failure("start", err)
			}
		default:
		}
		return target.Connected(ctx)
	})
}

func (c *Command) prepare(target Target) (err error) {
	if c.scratch, err = os.MkdirTemp("", "meshbench-e2e-"); err != nil {
		return err
	}
	own := filepath.Join(c.scratch, "driver")
	if err := os.Mkdir(own, 0o700); err != nil {
		return err
	}
	c.env = append(
		slices.Clone(target.Env),
		"MESHBENCH_PROTOCOL="+target.Protocol,
		"MESHBENCH_TO="+target.To,
		"MESHBENCH_SCRATCH="+own,
	)
	c.log, err = os.OpenFile(filepath.Join(c.scratch, "log"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	return err
}

// command gives the program files and no pipes, so that nothing waits for what it leaves running.
func (c *Command) command(ctx context.Context, stdout *os.File, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], slices.Concat(c.Args[1:], words)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.env, stdout, c.log, stopGrace
	fmt.Fprintf(c.log, "--- %s %q\n", time.Now().Format(time.RFC3339Nano), words)
	return cmd
}

func (c *Command) run(ctx context.Context, stdout *os.File, words ...string) error {
	cmd := c.command(ctx, stdout, words...)
	sweep, err := child.StartTree(cmd)
	if err != nil {
		return c.failure(words[0], err)
	}
	defer sweep()
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the driver's `%s` was stopped: %w", words[0], context.Cause(ctx))
	case cmd.ProcessState.ExitCode() == skipStatus:
		return NotApplicable("the driver has no `" + words[0] + "`")
	default:
		return c.failure(words[0], err)
	}
}

// failure adds the last line that the program printed, which as a rule is the cause.
func (c *Command) failure(verb string, err error) error {
	log, _ := c.tail(c.log, 1000)
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(log), "\n")) {
		if !strings.HasPrefix(line, "--- ") {
			return fmt.Errorf("the driver's `%s` failed (%w): %s", verb, err, strings.TrimSpace(line))
		}
		if !strings.HasPrefix(line, "--- start ended") {
			break
		}
	}
	return fmt.Errorf("the driver's `%s` failed (%w)", verb, err)
}

// tail returns the end of what the program wrote, without the daemon's token.
func (c *Command) tail(f *os.File, most int64) (string, error) {
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.NewSectionReader(f, max(info.Size()-most, 0), most))
	return workflows.Conceal(string(data), c.env), err
}

// Do implements Driver.
func (c *Command) Do(ctx context.Context, action Action, text string) error {
	return c.run(ctx, c.log, string(action), text)
}

// Look implements Driver.
func (c *Command) Look(ctx context.Context, view View) (string, error) {
	out, err := os.Create(filepath.Join(c.scratch, "view"))
	if err != nil {
		return "", err
	}
	defer out.Close()
	if err := c.run(ctx, out, string(view)); err != nil {
		return "", err
	}
	return c.tail(out, mostOutput)
}

// Capture implements Driver. The log is that of the whole run, since an app may have died in an earlier loop.
func (c *Command) Capture(ctx context.Context, dir string, _ time.Time) error {
	if c.log == nil {
		return nil
	}
	captured := unlessLacking(c.run(ctx, c.log, "capture", dir))
	log, err := c.tail(c.log, mostOutput)
	return errors.Join(captured, cmp.Or(err, os.WriteFile(filepath.Join(dir, "app.log"), []byte(log), 0o600)))
}

// Close implements Driver.
func (c *Command) Close(ctx context.Context) (err error) {
	if c.end != nil {
		err = unlessLacking(c.run(ctx, c.log, "stop"))
		c.end()
	}
	if c.log != nil {
		c.log.Close()
	}
	return errors.Join(err, os.RemoveAll(c.scratch))
}

func unlessLacking(err error) error {
	if errors.Is(err, ErrNotApplicable) {
		return nil
	}
	return err
}
