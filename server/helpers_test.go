package server_test

import (
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// mesh is a session whose methods fail the test instead of returning errors.
type mesh struct {
	*meshbench.Workbench
	t testing.TB
}

func open(t testing.TB, options ...meshbench.Option) mesh {
	t.Helper()
	return openIn(t, newDaemon(t), options...)
}

func openIn(t testing.TB, daemon *meshbench.Workbench, options ...meshbench.Option) mesh {
	t.Helper()
	return mesh{benchtest.Open(t, daemon, options...), t}
}

// yaml is a fixture written in a test.
func yaml(t testing.TB, text string) meshbench.Option {
	t.Helper()
	f, err := fixtures.Parse("test.yaml", []byte(text))
	ok(t, err)
	return meshbench.Definition(f)
}

// quiet is the line fixture without its traffic.
const quiet = `
nodes:
  - {name: Alice, role: companion}
  - {name: East, role: repeater}
  - {name: West, role: repeater}
  - {name: Bob, role: companion}
links:
  - {from: Alice, to: East, snr_db: 8}
  - {from: East, to: West, snr_db: 2}
  - {from: West, to: Bob, snr_db: 6}
`

// eachKind runs a test on built-in nodes, on those behind the bridge, and on real builds.
func eachKind(t *testing.T, test func(t *testing.T, firmware meshbench.Option)) {
	t.Helper()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) { test(t, meshbench.Firmware(firmware)) })
	t.Run("stand-ins", func(t *testing.T) { test(t, meshbench.Firmware(standIns(t))) })
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t testing.TB, err, kind error, part string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %v with %q", err, kind, part)
	}
}

func (m mesh) try(method, params string) (map[string]any, error) {
	return m.Call(m.t.Context(), method, json.RawMessage(params))
}

func (m mesh) call(method, params string) map[string]any {
	m.t.Helper()
	result, err := m.try(method, params)
	ok(m.t, err)
	return result
}

func (m mesh) advance(d time.Duration) {
	m.t.Helper()
	ok(m.t, m.Advance(m.t.Context(), d))
}

func (m mesh) about() *pb.Session {
	m.t.Helper()
	about, err := m.Describe(m.t.Context())
	ok(m.t, err)
	return about
}

func (m mesh) state(node string) *pb.NodeState {
	m.t.Helper()
	state, err := m.Node(node).State(m.t.Context())
	ok(m.t, err)
	return state
}

func (m mesh) ask(node, line string) string {
	m.t.Helper()
	reply, err := m.Node(node).Console().Ask(m.t.Context(), line, 6000)
	ok(m.t, err)
	return reply
}

// reaches posts a message on the first channel, and reports whether it arrives at the other node.
func (m mesh) reaches(from, to string) bool {
	m.t.Helper()
	text := meshbench.Marker()
	ok(m.t, m.Node(from).Post(m.t.Context(), "", text))
	_, err := m.Node(to).Await(m.t.Context(), text, 15*time.Second)
	if !errors.Is(err, meshbench.ErrTimeout) {
		ok(m.t, err)
	}
	return err == nil
}

// attach serves a node, and returns an app that the session has seen attach.
func (m mesh) attach(node string) *testapp.App {
	m.t.Helper()
	addr, err := m.Node(node).Serve(m.t.Context())
	ok(m.t, err)
	return m.dial(node, addr)
}

func (m mesh) dial(node, addr string) *testapp.App {
	m.t.Helper()
	before := m.state(node).GetEndpoint().GetAttachments()
	app := testapp.Dial(m.t, addr)
	testenv.Eventually(m.t, "the attachment", func() bool { return m.state(node).GetEndpoint().GetAttachments() > before })
	return app
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// sameAgain replays a recording, which must come out the same.
func sameAgain(t *testing.T, daemon *meshbench.Workbench, recording string) {
	t.Helper()
	wb, verdict, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: recording}})
	ok(t, err)
	if ok(t, wb.Close()); !verdict.GetSame() {
		t.Errorf("the replay differs: %s", verdict.GetDifference())
	}
}
