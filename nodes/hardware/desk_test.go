//go:build linux

package hardware_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got returns a call's result, or ends the test.
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

// desk is two sessions. The field stands for the real world, where Alice reaches Bob through Hill.
// The bench has simulated nodes of its own, and one of the field's as a real radio.
type desk struct {
	field, bench *meshbench.Workbench
	radio        meshbench.Node
}

func newDesk(t *testing.T, protocol, firmware string) desk {
	daemon := benchtest.DaemonIn(t, t.TempDir())
	field := meshbench.NewMesh("field").Companion("Alice", "Bob").Repeater("Hill").Chain(8, "Alice", "Hill", "Bob")
	bench := meshbench.NewMesh("bench").Companion("Sim", "Other")
	field.Protocol, bench.Protocol = protocol, protocol
	d := desk{
		field: benchtest.Open(t, daemon, meshbench.Definition(field.Fixture), meshbench.Firmware(firmware), meshbench.Speed(20), meshbench.Live()),
		bench: benchtest.Open(t, daemon, meshbench.Definition(bench.Fixture)),
	}
	d.radio = d.bench.Node("Radio")
	return d
}

func (d desk) attach(t *testing.T, req *pb.AttachRequest) *pb.NodeState {
	t.Helper()
	return got(d.bench.Host.Attach(t.Context(), req))(t)
}

func (d desk) awaitPower(t *testing.T, on bool) (state *pb.NodeState) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint("the radio's power to be ", on), func() bool {
		state = got(d.radio.State(t.Context()))(t)
		return state.Powered == on
	})
	return state
}

// converse has a message pass each way between the radio and Bob.
func (d desk) converse(t *testing.T) {
	t.Helper()
	ctx, out, in := t.Context(), meshbench.Marker(), meshbench.Marker()
	must(t, d.radio.Send(ctx, "Bob", out))
	must(t, d.bench.RunUntil(ctx, time.Minute, meshbench.Acked(out)))
	got(d.field.Node("Bob").Await(ctx, out, 10*time.Minute))(t)
	must(t, d.field.Advance(ctx, 8*time.Second)) // until the air is quiet
	must(t, d.field.Node("Bob").Send(ctx, "Alice", in))
	got(d.radio.Await(ctx, in, time.Minute))(t)
	must(t, d.field.Advance(ctx, 8*time.Second))
}

func TestACompanionOnASerialPortIsOnlyReadAndWorksAcrossAReplug(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		d, ctx := newDesk(t, "meshcore", firmware), t.Context()
		alice := d.field.Node("Alice")
		port := got(alice.ServeSerial(ctx))(t)
		if state := d.attach(t, &pb.AttachRequest{Port: port}); state.Kind != pb.NodeKind_NODE_KIND_HARDWARE || state.PublicKey != got(alice.State(ctx))(t).PublicKey {
			t.Fatalf("attached as %v", state)
		}
		if about := got(d.bench.Describe(ctx))(t); about.Reproducible || about.Pacing.Clock != pb.Clock_CLOCK_PACED || about.Pacing.Speed != 1 {
			t.Errorf("the session is %v", about)
		}
		expectError(t, d.bench.Pace(ctx, 10), meshbench.ErrState, "real time")

		must(t, d.bench.Node("Sim").Post(ctx, "", "simulated"))
		got(d.bench.Node("Other").Await(ctx, "simulated", time.Minute))(t)
		reads := []string{"device_query", "app_start", "get_channel", "get_contacts", "sync_next_message"}
		frames := got(d.field.Recorder.Frames(ctx, &pb.Query{Node: "Alice", Max: 1000}))(t).Frames
		for _, f := range frames {
			if f.Direction == pb.Direction_DIRECTION_TO_NODE && !slices.Contains(reads, f.Type) {
				t.Errorf("the radio was sent %v", f)
			}
		}
		if sent, heard := got(alice.State(ctx))(t).Transmissions, got(d.radio.State(ctx))(t).Receptions; len(frames) == 0 || sent+heard > 0 {
			t.Errorf("after %d frames, the radio has sent %d packets and heard %d simulated ones", len(frames), sent, heard)
		}
		if links := got(d.bench.Bench.Links(ctx, &pb.LinksRequest{}))(t).Links; len(links) != 2 {
			t.Errorf("the simulated links are %v", links)
		}
		d.converse(t)

		must(t, alice.Drop(ctx))
		d.awaitPower(t, false)
		_, err := d.radio.Console().Ask(ctx, "ver", 0)
		expectError(t, err, meshbench.ErrUnavailable, "cable at "+port+" was unplugged")
		got(alice.ServeSerial(ctx))(t)
		d.awaitPower(t, true)
		d.converse(t)

		got(d.bench.Host.Detach(ctx, &pb.DetachRequest{}))(t)
		testenv.Eventually(t, "the port to be free", func() bool { return !got(alice.State(ctx))(t).Endpoint.Attached })
		if about := got(d.bench.Describe(ctx))(t); about.Reproducible || about.Nodes != 2 || len(about.FailedNodes) > 0 {
			t.Errorf("after detaching, the session is %v", about)
		}
	})
}

func TestAnAppReachesTheRadioThroughFaultsAndIsRecorded(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, "meshcore", "builtin"), t.Context()
	d.attach(t, &pb.AttachRequest{Addr: got(d.field.Node("Alice").Serve(ctx))(t)})
	app := got(net.Dial("tcp", got(d.radio.Serve(ctx))(t)))(t)
	defer app.Close()
	must(t, app.SetDeadline(time.Now().Add(time.Minute)))
	from := bufio.NewReader(app)
	askTime := func() {
		t.Helper()
		got(app.Write(wire.AppendFrame(nil, wire.CmdGetDeviceTime.Frame(), true)))(t)
		reply := make([]byte, wire.FrameHeader+5)
		if got(io.ReadFull(from, reply))(t); wire.Code(reply[wire.FrameHeader]) != wire.RespCurrTime {
			t.Fatalf("the reply is %x", reply)
		}
	}
	askTime()
	got(d.bench.Call(ctx, "bench.fault", map[string]any{"kind": "inject", "text": "boot> ok\n"}))(t)
	if line := got(from.ReadString('\n'))(t); line != "boot> ok\n" {
		t.Errorf("the app read %q", line)
	}

	got(d.field.Call(ctx, "bench.fault", map[string]any{"kind": "reset"}))(t)
	if failure := d.awaitPower(t, false).Failure; !strings.Contains(failure, "connection at") {
		t.Errorf("the radio's failure is %q", failure)
	}
	d.awaitPower(t, true)
	askTime() // on the app's same connection
	if frames := got(d.bench.Recorder.Frames(ctx, &pb.Query{Node: "Radio", Type: "curr_time"}))(t); frames.TotalMatched != 2 {
		t.Errorf("the recording has %v", frames)
	}
	for _, kind := range []string{"reboot", "power_cut", "wipe_flash", "full_contacts"} {
		_, err := d.bench.Call(ctx, "bench.fault", map[string]any{"kind": kind, "node": "Radio"})
		expectError(t, err, meshbench.ErrUnsupported, "Radio")
	}
}

func TestARepeatersConsoleAnswersAndItsHubPortIsCycled(t *testing.T) {
	tools := t.TempDir()
	must(t, os.WriteFile(filepath.Join(tools, "uhubctl"), []byte("#!/bin/sh\necho \"$*\" >>\"$0.log\"; echo '  Port 3: 0100 power'\n"), 0o700))
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		d, ctx := newDesk(t, "meshcore", firmware), t.Context()
		d.attach(t, &pb.AttachRequest{Port: got(d.field.Node("Hill").ServeSerial(ctx))(t), Role: pb.Role_ROLE_REPEATER, Hub: "1-1", HubPort: 3})
		must(t, d.radio.Restart(ctx))
		if name := got(d.radio.Console().Ask(ctx, "get name", 0))(t); !strings.Contains(name, "Hill") {
			t.Errorf("the name is %q", name)
		}
		must(t, d.radio.PowerOff(ctx))
		if state := d.awaitPower(t, false); state.Failure != "" {
			t.Errorf("switched off, it has the failure %q", state.Failure)
		}
		log := filepath.Join(tools, "uhubctl.log")
		if ran := string(got(os.ReadFile(log))(t)); ran != "-l 1-1 -p 3 -a off\n-l 1-1 -p 3 -a on\n-l 1-1 -p 3 -a off\n" {
			t.Errorf("uhubctl ran as\n%s", ran)
		}
		must(t, os.Remove(log))
	})
}

func TestAMeshtasticRadioAttachesByPortOrAddress(t *testing.T) {
	t.Parallel()
	for _, serial := range []bool{true, false} {
		d, ctx := newDesk(t, "meshtastic", "builtin"), t.Context()
		if alice := d.field.Node("Alice"); serial {
			d.attach(t, &pb.AttachRequest{Port: got(alice.ServeSerial(ctx))(t)})
		} else {
			d.attach(t, &pb.AttachRequest{Addr: got(alice.Serve(ctx))(t)})
		}
		d.converse(t)
	}
}

func TestARadioThatCannotBeAttachedLeavesTheSessionAsItWas(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, "meshcore", "builtin"), t.Context()
	rude := got(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer rude.Close()
	go func() {
		if conn, err := rude.Accept(); err == nil {
			conn.Close()
		}
	}()
	port := got(d.field.Node("Alice").ServeSerial(ctx))(t)
	for _, c := range []struct {
		req  *pb.AttachRequest
		kind error
		text string
	}{
		{&pb.AttachRequest{Port: port + "9"}, meshbench.ErrNotFound, "no serial port"},
		{&pb.AttachRequest{Port: port, Node: "Sim"}, meshbench.ErrInUse, "another name"},
		{&pb.AttachRequest{Port: port, Hub: "1-1"}, meshbench.ErrInvalid, "port on hub 1-1"},
		{&pb.AttachRequest{Addr: rude.Addr().String()}, meshbench.ErrUnavailable, rude.Addr().String()},
	} {
		_, err := d.bench.Host.Attach(ctx, c.req)
		expectError(t, err, c.kind, c.text)
	}
	if about := got(d.bench.Describe(ctx))(t); !about.Reproducible || about.Nodes != 2 || about.Pacing.Clock != pb.Clock_CLOCK_PAUSED {
		t.Errorf("the session is %v", about)
	}
	d.attach(t, &pb.AttachRequest{Port: port})
	expectError(t, d.radio.Restart(ctx), meshbench.ErrState, "USB hub")
}

func TestAnotherRadioAtTheSamePlaceIsNotTakenForTheOldOne(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, "meshcore", "builtin"), t.Context()
	addr := got(d.field.Node("Alice").Serve(ctx))(t)
	d.attach(t, &pb.AttachRequest{Addr: addr})
	must(t, d.field.Node("Alice").Drop(ctx))
	got(d.field.Bench.Serve(ctx, &pb.ServeRequest{Node: "Bob", Listen: addr}))(t)
	testenv.Eventually(t, "the other key to be noticed", func() bool { return strings.Contains(got(d.radio.State(ctx))(t).Failure, "has another key") })
	expectError(t, d.radio.Post(ctx, "", "for Alice to send"), meshbench.ErrUnavailable, "attach it anew")
}

func TestARadioJoinsAMeshWithPositions(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "meshcore", "builtin")
	d.bench = benchtest.Open(t, d.field, meshbench.Fixture("fife-strict"))
	if state := d.attach(t, &pb.AttachRequest{Port: got(d.field.Node("Alice").ServeSerial(t.Context()))(t)}); state.Lat != nil || !state.Powered {
		t.Errorf("attached as %v", state)
	}
}
