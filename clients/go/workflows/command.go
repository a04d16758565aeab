package workflows

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/pty"
)

// Command is a program of the user's that runs against a session.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// grace is how long a command has to end once it is asked to.
const grace = 2 * time.Second

// Environment returns this process's environment, with what tells a command where the session and its endpoints are.
func Environment(wb *meshbench.Workbench, endpoints []*pb.Endpoint) []string {
	env := append(os.Environ(), "MESHBENCH_ADDR="+wb.Addr(), "MESHBENCH_SESSION="+wb.ID())
	for i, e := range endpoints {
		if i == 0 {
			env = append(env, "MESHBENCH_ENDPOINT="+e.GetAddr(), "MESHBENCH_KIND="+codec.Word(e.GetKind()), "MESHBENCH_NODE="+e.GetNode())
		}
		env = append(env, EndpointVariable(e.GetNode())+"="+e.GetAddr())
		if e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_SERIAL {
			paths := append([]string{pty.PythonPath(e.GetAddr())}, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
			env = append(env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
		}
	}
	return env
}

// EndpointVariable returns the variable with a node's address: its name in capitals, with `_` for anything but A-Z and 0-9.
func EndpointVariable(node string) string {
	return "MESHBENCH_ENDPOINT_" + strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(node))
}

// run returns the command's exit status as a verdict. Once the context ends, it is stopped and has failed.
func (c *Command) run(ctx context.Context, wb *meshbench.Workbench, endpoints []*pb.Endpoint) (*pb.AssertionResult, error) {
	owners := map[string]string{}
	for _, e := range endpoints {
		variable := EndpointVariable(e.GetNode())
		if other, taken := owners[variable]; taken {
			return nil, apierr.Invalid.Errorf("the endpoints of %q and %q would both be in %s; rename one of them", other, e.GetNode(), variable)
		}
		owners[variable] = e.GetNode()
	}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = Environment(wb, endpoints), c.Stdin, c.Stdout, c.Stderr, grace
	sweep, err := child.StartTree(cmd)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the command cannot be started: %w", err)
	}
	err = cmd.Wait()
	sweep()
	v := &pb.AssertionResult{Name: "`" + strings.Join(c.Args, " ") + "` succeeds", Detail: cmd.ProcessState.String()}
	if v.Passed = err == nil || errors.Is(err, exec.ErrWaitDelay); ctx.Err() != nil {
		v.Passed, v.Detail = false, context.Cause(ctx).Error()
	}
	return v, nil
}
