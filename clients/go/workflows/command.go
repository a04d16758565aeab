package workflows

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Command is a program of the user's that runs against a session.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Env has variables besides those of Environment, as NAME=VALUE.
	Env []string
	// Ended, if set, is told its verdict, and the processor time of the command and of the children that it waited for.
	Ended func(verdict *pb.AssertionResult, cpu time.Duration)
}

// grace is how long a command has to end once it is asked to.
const grace = 2 * time.Second

// Run returns the command's exit status as a verdict. Once the context ends, it is stopped and has failed.
func (c *Command) Run(
	ctx context.Context,
	wb *meshbench.Workbench,
	endpoints []*pb.Endpoint,
) (*pb.AssertionResult, error) {
	env, err := Environment(ctx, wb, endpoints)
	if err != nil {
		return nil, err
	}
	env = append(env, c.Env...)
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, c.Stdin, c.Stdout, c.Stderr, grace
	sweep, err := child.StartTree(cmd)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the command cannot be started: %w", err)
	}
	err = cmd.Wait()
	sweep()
	line := Conceal(strings.Join(c.Args, " "), env)
	v := &pb.AssertionResult{Name: "`" + line + "` succeeds", Detail: cmd.ProcessState.String()}
	v.Passed = err == nil || errors.Is(err, exec.ErrWaitDelay)
	if ctx.Err() != nil {
		v.Passed, v.Detail = false, context.Cause(ctx).Error()
	}
	if c.Ended != nil {
		c.Ended(v, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	return v, nil
}
