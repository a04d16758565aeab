// Package meshbench is the Go client of meshbench: a simulated LoRa mesh to test apps against.
//
// In a test, package benchtest gives a Workbench with a mesh of its own. Elsewhere, Dial a daemon and
// Open a session in it, or Attach to one that is running.
package meshbench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"sync"

	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The kinds of error, for errors.Is.
var (
	ErrInvalid         error = apierr.Invalid         // the input is wrong
	ErrNotFound        error = apierr.NotFound        // it names something that is not there
	ErrInUse           error = apierr.InUse           // a name, port or lock is taken
	ErrState           error = apierr.State           // not in this state, or not on this machine
	ErrLimit           error = apierr.Limit           // past a stated limit
	ErrUnsupported     error = apierr.Unsupported     // not by this node, protocol or system
	ErrUnauthenticated error = apierr.Unauthenticated // no token, or the wrong one
	ErrDenied          error = apierr.Denied          // refused by a safety rule or by the system
	ErrTimeout         error = apierr.Timeout         // in simulated or wall time
	ErrUnavailable     error = apierr.Unavailable     // the daemon or the session is gone
)

// Workbench is a daemon, and usually one session in it. It may be used from several goroutines.
type Workbench struct {
	// The services, for typed calls. Requests that name no session go to the Workbench's.
	Bench    pb.BenchClient
	Console  pb.ConsoleClient
	Firmware pb.FirmwareClient
	Fixtures pb.FixturesClient
	Coverage pb.CoverageClient
	Planner  pb.PlannerClient
	Recorder pb.RecorderClient
	Load     pb.LoadClient
	Host     pb.HostClient

	conn    *boundConn
	close   func() error
	started *pb.Session
	gone    chan struct{}
	cause   error
}

func bind(conn *boundConn, release func() error) *Workbench {
	return &Workbench{
		Bench: pb.NewBenchClient(conn), Console: pb.NewConsoleClient(conn), Firmware: pb.NewFirmwareClient(conn),
		Recorder: pb.NewRecorderClient(conn), Load: pb.NewLoadClient(conn), Host: pb.NewHostClient(conn),
		Fixtures: pb.NewFixturesClient(conn), Planner: pb.NewPlannerClient(conn), Coverage: pb.NewCoverageClient(conn),
		conn: conn, close: sync.OnceValue(release),
	}
}

// Attach dials the daemon as Dial does by default, and takes up the session that MESHBENCH_SESSION names,
// or else its only one. `meshctl test -- COMMAND` sets both for its command. Close leaves the session running.
func Attach(ctx context.Context) (*Workbench, error) {
	daemon, err := Dial("")
	if err != nil {
		return nil, err
	}
	about, err := daemon.In(os.Getenv("MESHBENCH_SESSION")).Describe(ctx)
	if err != nil {
		return nil, errors.Join(err, daemon.Close())
	}
	wb := daemon.In(about.GetId())
	wb.close, wb.started = daemon.close, about
	return wb, nil
}

// In returns a Workbench for a session or recording of the same daemon. It needs no closing.
func (wb *Workbench) In(session string) *Workbench {
	return bind(&boundConn{conn: wb.conn.conn, addr: wb.conn.addr, session: session}, func() error { return nil })
}

// Open starts a session, and returns a Workbench that owns it: it ends at Close, or with this process.
// The context bounds the start only.
func (wb *Workbench) Open(ctx context.Context, options ...Option) (*Workbench, error) {
	o := opening{spec: &pb.SessionSpec{}}
	for _, option := range options {
		if err := option(&o); err != nil {
			return nil, err
		}
	}
	if o.fixture != nil {
		var err error
		if o.spec.Definition, err = wb.ReadFixture(ctx, *o.fixture); err != nil {
			return nil, err
		}
	}
	owned, disown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { disown(nil) })()
	stream, err := wb.Bench.Open(owned, &pb.OpenRequest{Spec: o.spec})
	var step *pb.OpenResponse
	for err == nil && step.GetSession() == nil {
		step, err = stream.Recv()
		if err == nil && o.progress != nil {
			o.progress(int(step.GetStarted()), int(step.GetTotal()))
		}
	}
	if err != nil {
		disown(nil)
		return nil, cmp.Or(ctx.Err(), err)
	}
	session := wb.In(step.GetSession().GetId())
	session.started, session.gone = step.GetSession(), make(chan struct{})
	go func() {
		defer close(session.gone)
		defer disown(nil)
		if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
			session.cause = cmp.Or(context.Cause(owned), err)
		}
	}()
	session.close = sync.OnceValue(func() error {
		_, err := session.Bench.End(owned, &pb.EndRequest{})
		if err != nil && !errors.Is(err, ErrNotFound) { // otherwise the daemon ends the stream, and says how the session ended
			disown(err)
		}
		<-session.gone
		if errors.Is(err, ErrNotFound) || errors.Is(err, ErrUnavailable) || errors.Is(err, context.Canceled) {
			return nil // it had ended already
		}
		return err
	})
	return session, nil
}

// Close ends the session if Open started it, or hangs up if Dial or Attach made the Workbench.
func (wb *Workbench) Close() error { return wb.close() }

// Wait returns when a session from Open has ended, with what ended it if that was a failure.
func (wb *Workbench) Wait(ctx context.Context) error {
	select {
	case <-wb.gone:
		return wb.cause
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Addr returns the daemon's address, as MESHBENCH_ADDR takes it.
func (wb *Workbench) Addr() string { return wb.conn.addr }

// ID returns the session's id, which also names its recording.
func (wb *Workbench) ID() string { return wb.conn.session }

// Started returns the session as it was at Open or Attach.
func (wb *Workbench) Started() *pb.Session { return wb.started }

// Conn returns the connection, bound to the session as the services are.
func (wb *Workbench) Conn() grpc.ClientConnInterface { return wb.conn }

// Call calls a method by name, such as `bench.serve`. The params are anything that encoding/json writes as an object, or nil.
func (wb *Workbench) Call(ctx context.Context, method string, params any) (map[string]any, error) {
	request, err := json.Marshal(params)
	if err != nil {
		return nil, apierr.Invalid.Errorf("%s: %w", method, err)
	}
	reply, err := invoke.Call(ctx, wb.conn, method, request, "")
	if err != nil {
		return nil, err
	}
	var result map[string]any
	return result, json.Unmarshal(reply, &result)
}

// Each yields the replies of a streaming call, and then its error if it has one:
//
//	for reply, err := range meshbench.Each(wb.Recorder.Tail(ctx, query)) { … }
func Each[T any](stream grpc.ServerStreamingClient[T], err error) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for err == nil {
			var reply *T
			reply, err = stream.Recv()
			if err == nil && !yield(reply, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
