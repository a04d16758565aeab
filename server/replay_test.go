package server_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
	"github.com/meshbenchd/meshbench/nodes/native/nativetest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const stormy = quiet + `
traffic:
  - {at: 2s, every: 9s, from: Bob, to: Alice, text: hello}
faults:
  - {kind: latency, at: 1s, duration: 20s, delay: 20ms, jitter: 80ms}
  - {kind: split, at: 5s, duration: 10s}
  - {kind: lose_bytes, at: 12s, duration: 20s, probability: 0.1}
  - {kind: unplug, at: 25s, duration: 2s}
  - {kind: power_cut, node: West, at: 30s, duration: 5s}
  - {kind: debug_text, at: 35s, duration: 5s, probability: 0.2}
  - {kind: reboot, at: 45s}
  - {kind: lose_packets, at: 40s, probability: 0.3}
`

func TestAMinuteWithARealClientAndFaultsReplaysExactly(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		m := openIn(t, daemon, firmware, yaml(t, stormy), meshbench.Live(), meshbench.Paused(), meshbench.Spec(&pb.SessionSpec{WaitAttach: true}))
		addr, err := m.Node("Alice").Serve(t.Context())
		ok(t, err)
		app := testenv.Python(t, "testdata/chatter.py", addr)
		ok(t, app.Start())
		t.Cleanup(func() { _ = app.Wait() })
		testenv.Eventually(t, "the app", func() bool { return m.state("Alice").GetEndpoint().GetAttachments() > 0 })
		ok(t, m.Pace(t.Context(), 15))
		m.advance(20 * time.Second)
		m.call("bench.add_node", `{"node":{"name":"North","role":"repeater"},"links":[{"from":"North","to":"East","snr_db":4}]}`)
		m.call("bench.fault", `{"kind":"contact_flood","count":3}`)
		m.ask("East", "advert")
		m.advance(40 * time.Second)
		if written := m.call("recorder.frames", `{"direction":"to_node"}`)["total_matched"].(float64); written < 3 {
			t.Errorf("the app wrote only %v frames", written)
		}
		ok(t, m.Close())
		sameAgain(t, daemon, m.ID())
	})
}

func TestAReplayOnOtherBuildsNamesTheFirstDifference(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Firmware(nativetest.Builds(t)))
	app := m.attach("Alice")
	app.Send(meshcore.CmdGetContacts.Frame())
	app.Await(meshcore.RespEndOfContacts)
	ok(t, m.Close())
	wb, verdict, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{
		Replay: &pb.Replay{Recording: m.ID()}, Firmware: nativetest.Faulty(t, nodes.Quirks{NoContacts: true}),
	})
	ok(t, err)
	defer wb.Close()
	if verdict.GetSame() || !strings.Contains(verdict.GetDifference(), "contact") {
		t.Errorf("got %v", verdict)
	}
}

func TestAReplayStopsWhereAskedAndGoesOnWithALiveApp(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Speed(100))
	app := m.attach("Alice")
	app.Ask(meshcore.CmdSetAdvertName, []byte("Before"))
	m.advance(time.Second)
	until := m.about().GetNow().AsDuration()
	m.advance(time.Second)
	app.Ask(meshcore.CmdSetAdvertName, []byte("After"))
	ok(t, m.Close())

	wb, verdict, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: m.ID(), Until: durationpb.New(until)}})
	ok(t, err)
	live := mesh{wb, t}
	live.attach("Alice")
	live.advance(10 * time.Millisecond)
	if name := live.attach("Alice").Self().Name; name != "Before" || !verdict.GetSame() || verdict.GetNow().AsDuration() != until {
		t.Errorf("the node is %q after %v", name, verdict)
	}
	ok(t, wb.Close())
	sameAgain(t, daemon, wb.ID())
}
