package server_test

import (
	"bytes"
	"net"
	"os"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestANewClientReplacesTheOldAndItsHalfFrame(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, firmware, yaml(t, quiet))
		old := m.attach("Alice")
		_, err := old.Write([]byte("<\x40\x00half"))
		ok(t, err)
		app := m.dial("Alice", old.RemoteAddr().String())
		old.AwaitHangUp()
		if got := app.Self().Name; got != "Alice" || !m.state("Alice").GetEndpoint().GetAttached() {
			t.Errorf("the new client has %q at %v", got, m.state("Alice").GetEndpoint())
		}
		ok(t, app.Close())
		testenv.Eventually(t, "the detachment", func() bool { return !m.state("Alice").GetEndpoint().GetAttached() })
	})
}

func TestDropTakesTheListenerAwayAndServeBringsTheAddressBack(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet))
	app := m.attach("Bob")
	addr := app.RemoteAddr().String()
	if dropped := m.call("bench.drop", `{}`)["dropped"]; dropped != 1.0 || listening(addr) {
		t.Fatalf("dropped %v, and listening is %v", dropped, listening(addr))
	}
	app.AwaitHangUp()
	if again := m.call("bench.serve", `{}`); again["addr"] != addr || again["node"] != "Bob" {
		t.Fatalf("served again as %v", again)
	}
	m.dial("Bob", addr).Self()

	path := m.call("bench.serve", `{"kind":"serial"}`)["addr"].(string)
	if _, err := os.Stat(path); err != nil || listening(addr) {
		t.Errorf("the serial port has not replaced the listener: %v", err)
	}
	m.call("bench.drop", `{}`)
	if again := m.call("bench.serve", `{}`)["addr"]; again != path {
		t.Errorf("served again at %v", again)
	}
	ok(t, m.Close())
	if _, err := os.Lstat(path); err == nil {
		t.Error("the serial port has outlived its session")
	}
}

func TestAPortInUseLeavesTheEndpointAsItWas(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	ok(t, err)
	defer taken.Close()
	m := open(t, yaml(t, quiet))
	app := m.attach("Alice")
	_, err = m.Bench.Serve(t.Context(), &pb.ServeRequest{Listen: taken.Addr().String()})
	refused(t, err, meshbench.ErrInUse, taken.Addr().String())
	app.Self()
}

func TestTwoSessionsServeNodesOfOneNameAsSerialPorts(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	first, second := openIn(t, daemon, yaml(t, quiet)), openIn(t, daemon, yaml(t, quiet))
	a, b := first.call("bench.serve", `{"kind":"serial"}`)["addr"], second.call("bench.serve", `{"kind":"serial"}`)["addr"]
	if again := second.call("bench.serve", `{"kind":"serial"}`)["addr"]; a == b || again != b {
		t.Errorf("they have %v and %v, and then %v", a, b, again)
	}
}

func TestAnAppThatStopsReadingDoesNotStallTheMesh(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, quiet), meshbench.Speed(1000))
	app := m.attach("Alice")
	// Each command of 5 bytes gets 85 back: 17 MB in all, far more than any buffer on the way.
	flood := bytes.Repeat(wire.AppendFrame(nil, wire.CmdDeviceQuery.Frame([]byte{3}), true), 200_000)
	go app.Write(flood) //nolint:errcheck // the test ends before the node has taken it all
	testenv.Eventually(t, "the warning", func() bool { return len(m.about().GetWarnings()) > 0 })
	if got := m.ask("East", "get name"); got != "> East" {
		t.Errorf("got %q", got)
	}
	m.advance(time.Minute)
}

func TestWaitAttachHoldsTheTrafficUntilTheAppIsThere(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("line"), meshbench.Paused(), meshbench.Spec(&pb.SessionSpec{WaitAttach: true}))
	addr, err := m.Node("Bob").Serve(t.Context())
	ok(t, err)
	m.advance(50 * time.Second)
	if sent := m.about().GetCounts().GetTransmissions(); sent != 0 {
		t.Fatalf("%d packets went out before the app came", sent)
	}
	app := m.dial("Bob", addr)
	got, err := m.Node("Bob").Await(t.Context(), "hello all", time.Minute)
	if ok(t, err); got.GetSentAt().AsDuration().Truncate(time.Second) != 55*time.Second {
		t.Errorf("it was sent at %v", got.GetSentAt().AsDuration())
	}
	app.Await(wire.PushMsgWaiting)
}

func TestAnAppThatDialledAMeshtasticNodeWhileItWasOffHasToDialAgain(t *testing.T) {
	t.Parallel()
	m := open(t, meshbench.Fixture("meshtastic-town"))
	ok(t, m.Node("Alice").PowerOff(t.Context()))
	app := m.attach("Alice")
	ok(t, m.Node("Alice").PowerOn(t.Context()))
	app.AwaitHangUp()
}
