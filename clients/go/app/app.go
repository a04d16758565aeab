// Package app runs a program of the user's, such as a bot, on a node of a session.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	defaultTimeout = time.Minute
	// grace is how long an app has to end once it is asked to.
	grace = 2 * time.Second
	// longestStart is the simulated time that a start may take. The Timeout comes first.
	longestStart = 24 * time.Hour
)

// ErrDied is the kind of error for an app that ended by itself, with any status.
var ErrDied = errors.New("the app died")

// Command is what to run. In Args, Dir, Env and the Config's contents, ${MESHBENCH_NAME} stands for that variable.
// The app gets those of `meshctl test`, and MESHBENCH_HOST, MESHBENCH_PORT, MESHBENCH_DIR and MESHBENCH_CONFIG.
type Command struct {
	Args []string
	// Config is a file or a folder. MESHBENCH_CONFIG is a copy of it in MESHBENCH_DIR, a folder of the app's own.
	Config string
	// Dir is the working directory, and Env has more variables, as NAME=VALUE.
	Dir string
	Env []string
	// Kind is how the node is served, unless it is already; over TCP by default.
	Kind pb.EndpointKind
	// Timeout is how long the app may take to be ready, by the wall clock; a minute by default.
	Timeout time.Duration
	// Output gets all that it prints.
	Output io.Writer
}

// App is a command that is running. It ends with this process, as does all that it has started.
type App struct {
	*pb.RunningApp
	wb *meshbench.Workbench
	// stop asks it to end, and sets stoppedAt.
	stop      func()
	stoppedAt time.Time
	// exited is closed once it has ended, and then death says how if that was by itself.
	exited chan struct{}
	death  string
	// done is closed once the session knows that too.
	done chan struct{}
}

// Start serves a node, starts the command, and waits until that is ready. If it dies after that, the session's waits
// and its check fail. The context bounds the start only.
func Start(ctx context.Context, wb *meshbench.Workbench, node string, c Command) (*App, error) {
	if len(c.Args) == 0 {
		return nil, apierr.Invalid.Errorf("give the command to run on %s", node)
	}
	endpoint, err := serve(ctx, wb, node, c.Kind)
	if err != nil {
		return nil, err
	}
	if _, err := wb.Bench.ReportStart(ctx, &pb.ReportStartRequest{Node: endpoint.GetNode()}); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "meshbench-app-")
	if err != nil {
		return nil, err
	}
	a := &App{
		RunningApp: &pb.RunningApp{Node: endpoint.GetNode(), Addr: endpoint.GetAddr(), Dir: dir},
		wb:         wb, exited: make(chan struct{}), done: make(chan struct{}),
	}
	if err := a.launch(ctx, c, endpoint); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := a.awaitReady(ctx, endpoint, cmp.Or(c.Timeout, defaultTimeout)); err != nil {
		a.stop()
		a.reportDeath(true)
		return nil, err
	}
	go a.reportDeath(false)
	return a, nil
}

// serve leaves an endpoint that is there as it is, so that an app can be started again at the same address.
func serve(ctx context.Context, wb *meshbench.Workbench, node string, kind pb.EndpointKind) (*pb.Endpoint, error) {
	if node != "" {
		state, err := wb.Node(node).State(ctx)
		if err != nil {
			return nil, err
		}
		if e := state.GetEndpoint(); e != nil && cmp.Or(kind, e.GetKind()) == e.GetKind() {
			return e, nil
		}
	}
	return wb.Bench.Serve(ctx, &pb.ServeRequest{Node: node, Kind: kind})
}

func (a *App) launch(ctx context.Context, c Command, endpoint *pb.Endpoint) error {
	c, err := c.settle(ctx, a.wb, endpoint, a.GetDir())
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(running, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Dir, c.Env, c.Output, c.Output, grace
	sweep, err := child.StartWholeTree(cmd)
	if err != nil {
		stop()
		return apierr.Invalid.Errorf("the command cannot be started: %w", err)
	}
	a.Pid = uint32(cmd.Process.Pid)
	a.stop = sync.OnceFunc(func() {
		a.stoppedAt = time.Now()
		stop()
	})
	go func() {
		defer close(a.exited)
		_ = cmd.Wait() // its state says more
		if running.Err() == nil || a.killedByAnother(cmd.ProcessState) {
			a.death = cmd.ProcessState.String()
		}
		sweep()
		_ = os.RemoveAll(a.GetDir()) // it is a temporary folder
	}()
	return nil
}

// killedByAnother reports whether an app that was being stopped ended by a signal that was not sent for that.
func (a *App) killedByAnother(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGKILL && time.Since(a.stoppedAt) < grace
}

func (a *App) awaitReady(ctx context.Context, before *pb.Endpoint, timeout time.Duration) error {
	about, err := a.wb.Describe(ctx)
	if err != nil {
		return err
	}
	ready := &pb.ReadyAssertion{Node: a.GetNode(), Times: before.GetTimesReady() + 1}
	until := &pb.Assertion{Check: &pb.Assertion_Ready{Ready: ready}}
	req := &pb.AdvanceRequest{Duration: durationpb.New(longestStart), Until: until}
	if about.GetPacing().GetClock() == pb.Clock_CLOCK_PAUSED {
		req.Speed = 1 // or the day would be over before the app had started
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		_, err := a.wb.Bench.Advance(waiting, req)
		answer <- err
	}()
	select {
	case <-a.exited:
		return fmt.Errorf("%w before it was ready at %s (%s)", ErrDied, a.GetNode(), a.death)
	case err = <-answer:
	}
	if ctx.Err() == nil && (errors.Is(err, meshbench.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)) {
		return a.notReady(ctx, before, timeout)
	}
	return err
}

func (a *App) notReady(ctx context.Context, before *pb.Endpoint, timeout time.Duration) error {
	state, err := a.wb.Node(a.GetNode()).State(ctx)
	if err != nil {
		return err
	}
	if state.GetEndpoint().GetAttachments() == before.GetAttachments() && state.GetEndpoint() != nil {
		return apierr.Timeout.Errorf("the app did not attach to %s within %v; give it the address %s, "+
			"as ${MESHBENCH_ENDPOINT} in its arguments or its config", a.GetNode(), timeout, a.GetAddr())
	}
	return apierr.Timeout.Errorf("the app at %s did not finish its start-up within %v; give it longer, "+
		"or say in the fixture's `ready` how to tell that it has", a.GetNode(), timeout)
}

// reportDeath waits for the app to end, and tells the session if it did so by itself.
func (a *App) reportDeath(starting bool) {
	defer close(a.done)
	<-a.exited
	if a.death != "" {
		exit := &pb.ReportExitRequest{Node: a.GetNode(), Status: a.death, Starting: starting}
		_, _ = a.wb.Bench.ReportExit(context.Background(), exit) // Stop tells it too, if the session has gone
	}
}

// Done is closed once the app has ended.
func (a *App) Done() <-chan struct{} { return a.done }

// Stop ends the app and all that it has started. The error is ErrDied if it had ended by itself.
// It may be called again.
func (a *App) Stop() error {
	a.stop()
	<-a.done
	if a.death != "" {
		return fmt.Errorf("%w at %s: it exited by itself (%s)", ErrDied, a.GetNode(), a.death)
	}
	return nil
}
