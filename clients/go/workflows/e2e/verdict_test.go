//go:build unix

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// puppet is a MeshCore app that has its handshake, and otherwise does what the test says.
type puppet struct {
	conn net.Conn
	do   func(e2e.Action, string) error
	look func() (string, error)
}

func (p *puppet) write(frame []byte) error {
	_, err := p.conn.Write(append([]byte{'<', byte(len(frame)), 0}, frame...))
	return err
}

func (p *puppet) Connect(ctx context.Context, target e2e.Target) (err error) {
	if p.conn, err = net.Dial("tcp", target.Endpoint.GetAddr()); err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, p.conn) }()
	if err := p.write(wire.CmdAppStart.Frame(make([]byte, 7))); err != nil {
		return err
	}
	return e2e.Poll(ctx, e2e.LookEvery, func() (bool, error) { return target.Connected(ctx) })
}

func (p *puppet) post(_ e2e.Action, text string) error {
	return p.write(append([]byte{3, 0, 0, 1, 0, 0, 0}, text...))
}

func (p *puppet) Do(_ context.Context, a e2e.Action, text string) error { return p.do(a, text) }
func (p *puppet) Look(context.Context, e2e.View) (string, error)        { return p.look() }
func (p *puppet) Capture(context.Context, string, time.Time) error      { return nil }
func (p *puppet) Close(context.Context) error                           { return p.conn.Close() }

func valley(t *testing.T) *meshbench.Workbench {
	return benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Spec(looptest.Spec("meshcore", "builtin")))
}

func runIn(t *testing.T, wb *meshbench.Workbench, plan e2e.Plan) *pb.LoopsResult {
	t.Helper()
	plan.Out = t.TempDir()
	result, err := e2e.RunIn(t.Context(), wb, plan)
	must(t, err)
	return result
}

func TestADriverThatGoesAroundTheAppDoesNotPass(t *testing.T) {
	t.Parallel()
	wb := valley(t)
	result := runIn(t, wb, e2e.Plan{Loops: []string{"inbound", "outbound"}, Deadline: looptest.Brief / 2, Driver: &puppet{
		do: func(_ e2e.Action, text string) error { return wb.Node("Alice").Post(t.Context(), "", text) },
		look: func() (string, error) {
			messages, err := wb.Node("Alice").Messages(t.Context())
			return fmt.Sprint(messages), err
		},
	}})
	looptest.Expect(t, result, "inbound FAIL, outbound FAIL")
	looptest.Contains(t, result.Loops[0].Detail, "the app gets the token from Alice")
	looptest.Contains(t, result.Loops[1].Detail, "the app writes the token to Alice")
}

func TestATokenThatIsLostOnAirIsSentAgainAndTracedIfItNeverArrives(t *testing.T) {
	t.Parallel()
	wb, app, sends := valley(t), &puppet{}, 0
	hill := wb.Node("Hill")
	app.do = func(action e2e.Action, text string) error {
		power := hill.PowerOff
		if sends++; sends == 2 {
			power = hill.PowerOn
		}
		return errors.Join(power(t.Context()), app.post(action, text))
	}
	plan := e2e.Plan{Driver: app, Loops: []string{"outbound"}, Deadline: looptest.Ample}
	looptest.Expect(t, runIn(t, wb, plan), "outbound PASS")
	if sends != 2 {
		t.Errorf("it was sent %d times", sends)
	}

	app.do = func(action e2e.Action, text string) error {
		err := errors.Join(hill.PowerOff(t.Context()), app.post(action, text))
		if err == nil { // so that the brief deadline is for the air alone
			_, err = wb.Recorder.Wait(t.Context(), &pb.WaitRequest{Contains: text, Type: "group_text", Timeout: durationpb.New(time.Hour)})
		}
		return err
	}
	plan.Deadline = looptest.Brief / 2
	result := runIn(t, wb, plan)
	looptest.Expect(t, result, "outbound FAIL")
	looptest.Contains(t, looptest.Evidence(t, result.Loops[0], "summary.txt"), "Bob receives the token on a channel", "Alice sent it", "Hill: ")
}

func TestARunInWhichNothingWasTestedDoesNotPass(t *testing.T) {
	t.Parallel()
	wb := valley(t)
	must(t, wb.Node("Hill").PowerOff(t.Context()))
	lacking := e2e.NotApplicable("it cannot")
	app := &puppet{do: func(e2e.Action, string) error { return lacking }, look: func() (string, error) { return "", lacking }}
	result := runIn(t, wb, e2e.Plan{Driver: app, Loops: []string{"inbound", "config", "tak"}, Deadline: looptest.Ample})
	looptest.Expect(t, result, "inbound SKIP, config SKIP, tak SKIP")
	path := filepath.Join(t.TempDir(), "junit.xml")
	must(t, report.WriteJUnit(path, e2e.Suite(result)))
	junit, err := os.ReadFile(path)
	must(t, err)
	looptest.Contains(t, string(junit), `<failure message="no loop applied"`, `<failure message="tak was asked for, but did not run"`,
		`<skipped message="no other companion is within reach of Alice"`, `<skipped message="it cannot"`)
	if result.Passed {
		t.Error("it passed")
	}
}

func TestAnInterruptedRunLeavesNoNodeOff(t *testing.T) {
	t.Parallel()
	wb := valley(t)
	must(t, wb.Pace(t.Context(), 2))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		_, _ = wb.Recorder.Wait(ctx, &pb.WaitRequest{Node: "Hill", Type: "power_off", Timeout: durationpb.New(time.Hour)})
	}()
	if _, err := e2e.RunIn(ctx, wb, e2e.Plan{Driver: &puppet{}, Loops: []string{"recovery"}, Deadline: looptest.Ample}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(t, wb.Advance(t.Context(), 3*time.Second))
	nodes, err := wb.Nodes(t.Context())
	must(t, err)
	for _, n := range nodes {
		if !n.Powered {
			t.Errorf("%s is off", n.Name)
		}
	}
}

func TestACommandGetsItsTextAsOneArgumentAndIsStoppedWhenItHangs(t *testing.T) {
	t.Parallel()
	const script = `case $1 in
		send) printf %s "$2" >"$MESHBENCH_SCRATCH/sent" ;;
		messages) cat "$MESHBENCH_SCRATCH/sent" ;;
		nodes) echo no such screen >&2; exit 3 ;;
		start | rename) exec sleep 600 ;;
		*) exit 77 ;;
	esac`
	ctx, c := t.Context(), &e2e.Command{Args: []string{"sh", "-c", script, "driver"}}
	must(t, c.Connect(ctx, e2e.Target{Env: os.Environ(), Connected: func(context.Context) (bool, error) { return true, nil }}))
	defer func() { must(t, c.Close(ctx)) }()

	const text = "it's $(echo one) `echo two`; \"three\" * \n-é"
	must(t, c.Do(ctx, e2e.Send, text))
	if got, err := c.Look(ctx, e2e.Messages); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := c.Look(ctx, e2e.TAK); !errors.Is(err, e2e.ErrNotApplicable) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Look(ctx, e2e.Nodes); !strings.HasSuffix(fmt.Sprint(err), "`nodes` failed (exit status 3): no such screen") {
		t.Errorf("got %v", err)
	}
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if err := c.Do(brief, e2e.Rename, "x"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
