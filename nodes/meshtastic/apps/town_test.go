package apps

import (
	"bufio"
	"encoding/hex"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const everyone = "nodes Alice, Bob, Carol, Church Tower, Dave, Echo, Glen Mast, Water Tower, Weather Station"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// town is the shipped fixture in a daemon of its own.
type town struct {
	*meshbench.Workbench
	t      testing.TB
	daemon *meshbench.Workbench
}

// quietTown leaves out the fixture's traffic, which would collide with an app's at moments that the wall clock picks.
// For the same reason the nodes broadcast nothing of their own for the first hours, and only the two routers relay.
func quietTown(t testing.TB, options ...meshbench.Option) town {
	return quietTownOn(t, testenv.MeshtasticFirmware(t), options...)
}

func quietTownOn(t testing.TB, firmware string, options ...meshbench.Option) town {
	f := must(fixtures.Load("meshtastic-town"))
	f.Traffic, f.Assertions = nil, nil
	for _, n := range f.Nodes {
		n.Commands = []string{
			"set position.position_broadcast_secs 86400", "set telemetry.device_update_interval 86400",
			"set telemetry.environment_update_interval 86400", "set device.node_info_broadcast_secs 86400", "idle off",
		}
		if n.GetName() == "Glen Mast" {
			n.Commands = append(n.Commands, "set device.role client_mute") // a router refuses the mode none
		} else if n.GetRole() != pb.Role_ROLE_REPEATER {
			n.Commands = append(n.Commands, "set device.rebroadcast_mode none")
		}
	}
	daemon := benchtest.DaemonIn(t, t.TempDir())
	options = append(options, meshbench.Definition(f), meshbench.Live(), meshbench.Firmware(firmware))
	return town{benchtest.Open(t, daemon, options...), t, daemon}
}

func (w town) serve(node string, kind pb.EndpointKind) string {
	return must(w.Bench.Serve(w.t.Context(), &pb.ServeRequest{Node: node, Kind: kind})).GetAddr()
}

func (w town) progress() *pb.LoadState {
	return must(w.Load.Progress(w.t.Context(), &pb.ProgressRequest{}))
}

// arrives waits for a message at Bob, two relays from Alice.
func (w town) arrives(text string) {
	w.t.Helper()
	got, err := w.Node("Bob").Await(w.t.Context(), text, time.Minute)
	if err != nil || got.GetFrom() != "Alice" || got.GetHops() != 2 {
		w.t.Errorf("%q at Bob: got %v, %v", text, got, err)
	}
}

// bothArrive checks the two messages that every client sends, and that only keys open the direct one.
func (w town) bothArrive() {
	w.t.Helper()
	w.arrives("for Bob only")
	w.arrives("for everyone")
	direct := must(w.Recorder.Packets(w.t.Context(), &pb.Query{Contains: "for Bob only"})).GetPackets()[0]
	if p := wire.Parse(must(hex.DecodeString(direct.GetHex()))); !p.MaybePrivate() {
		w.t.Errorf("the direct message went on a channel: %v", direct)
	}
}

func (w town) awaitRestarts(count uint32) {
	w.t.Helper()
	testenv.Eventually(w.t, "the node to restart", func() bool { return must(w.Node("Alice").State(w.t.Context())).GetRestarts() >= count })
}

// expect runs a client, which must print each of the lines, and returns its output.
func expect(t testing.TB, cmd *exec.Cmd, lines ...string) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	for _, line := range lines {
		if !strings.Contains(string(out), line) {
			t.Errorf("no %q in the output", line)
		}
	}
	if err != nil || t.Failed() {
		t.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

// app is a client on a socket.
type app struct {
	net.Conn
	t      testing.TB
	frames *bufio.Scanner
}

func dial(t testing.TB, addr string) app {
	conn := must(net.Dial("tcp", addr))
	t.Cleanup(func() { conn.Close() })
	frames := bufio.NewScanner(conn)
	frames.Split(wire.Split)
	return app{conn, t, frames}
}

func (a app) send(m *mt.ToRadio) { must(a.Write(wire.Frame(m))) }

// until returns the frames up to one that ends the wait, or nil if the connection ends first.
func (a app) until(ends func(*mt.FromRadio) bool) (frames []*mt.FromRadio) {
	a.t.Helper()
	check(a.t, a.SetReadDeadline(time.Now().Add(time.Minute)))
	for a.frames.Scan() {
		m := &mt.FromRadio{}
		if !wire.Unframe(a.frames.Bytes(), m) {
			a.t.Fatalf("%x is not a frame", a.frames.Bytes())
		}
		if frames = append(frames, m); ends(m) {
			return frames
		}
	}
	if errors.Is(a.frames.Err(), os.ErrDeadlineExceeded) {
		a.t.Fatalf("nothing ended the wait after %d frames", len(frames))
	}
	return nil
}

func (a app) handshake(nonce uint32) []*mt.FromRadio {
	a.t.Helper()
	a.send(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: nonce}})
	return a.until(func(m *mt.FromRadio) bool { return m.GetConfigCompleteId() == nonce })
}
