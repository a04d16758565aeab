package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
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
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Firmware(standIns(t)))
	app := m.attach("Alice")
	app.Send(wire.CmdGetContacts.Frame())
	app.Await(wire.RespEndOfContacts)
	ok(t, m.Close())
	wb, verdict, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{
		Replay: &pb.Replay{Recording: m.ID()}, Firmware: nativetest.Faulty(t, wire.Quirks{NoContacts: true}),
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
	app.Ask(wire.CmdSetAdvertName, []byte("Before"))
	m.advance(time.Second)
	until := m.about().GetNow().AsDuration()
	m.advance(time.Second)
	app.Ask(wire.CmdSetAdvertName, []byte("After"))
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

// busySession makes a session whose journal has a 2 MiB recording to fill. It sets the environment.
func busySession(t *testing.T) (daemon *meshbench.Workbench, m mesh, keepBusy func(seconds int)) {
	t.Setenv(record.LimitVariable, "16")
	daemon = newDaemon(t)
	m = openIn(t, daemon, meshbench.Fixture("meshtastic-town"), meshbench.Paused())
	node := answer(m.Nodes(t.Context()))(t)[0].GetName()
	random := rand.NewChaCha8([32]byte{})
	return daemon, m, func(seconds int) {
		for range seconds {
			play := &pb.PlayRequest{Node: node}
			for range 200 {
				data := make([]byte, 200)
				answer(random.Read(data))(t)
				play.Frames = append(play.Frames, &pb.PlayRequest_Frame{Data: data})
			}
			_, _ = m.Load.Play(t.Context(), play) // it is journaled even if it is refused
			m.call("console.send", fmt.Sprintf(`{"node":%q,"text":"busy"}`, node))
			m.advance(time.Second)
		}
	}
}

func replayTo(t *testing.T, daemon *meshbench.Workbench, id string, until *durationpb.Duration) (verdict *pb.VerifyResponse, warnings string) {
	t.Helper()
	wb, verdict, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: id, Until: until}})
	ok(t, err)
	ok(t, wb.Close())
	return verdict, strings.Join(wb.Started().GetWarnings(), "\n")
}

func TestASessionWhoseJournalFilledReplaysUpToThere(t *testing.T) {
	daemon, m, keepBusy := busySession(t)
	keepBusy(10)
	early := m.about()
	keepBusy(60)
	m.advance(12 * time.Hour) // which trims the records past the journal's end
	live := m.about()
	ok(t, m.Close())

	verdict, warnings := replayTo(t, daemon, m.ID(), nil)
	end := verdict.GetNow().AsDuration()
	reason := fmt.Sprintf("the journal ends at %v, where it filled the 1.75 MiB", end)
	if !verdict.GetSame() || end < 30*time.Second || !strings.Contains(warnings, reason) || strings.Contains(warnings, "not compared") {
		t.Errorf("got %v, with the warnings %q", verdict, warnings)
	}
	if !strings.Contains(strings.Join(live.GetWarnings(), "\n"), reason) || live.GetRecordingError() != "" {
		t.Errorf("the session had the warnings %q and the error %q", live.GetWarnings(), live.GetRecordingError())
	}

	verdict, warnings = replayTo(t, daemon, m.ID(), early.GetNow())
	if verdict.GetSame() || verdict.GetDifference() != "" || verdict.GetDigest() != early.GetDigest() || !strings.Contains(warnings, "not compared") {
		t.Errorf("got %v, with the warnings %q, want digest %s", verdict, warnings, early.GetDigest())
	}
	_, _, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: m.ID(), Until: durationpb.New(end + time.Second)}})
	refused(t, err, meshbench.ErrInvalid, reason)
}

func TestAReplayWhoseRecordingIsRemovedDoesNotPass(t *testing.T) {
	daemon, m, keepBusy := busySession(t)
	keepBusy(10)
	ok(t, m.Close())
	again := openIn(t, daemon, meshbench.Spec(&pb.SessionSpec{Replay: &pb.Replay{Recording: m.ID()}}))
	again.call("recorder.remove", fmt.Sprintf(`{"session":%q}`, m.ID()))
	again.advance(again.Started().GetDuration().AsDuration())
	_, err := again.try("bench.verify", `{}`)
	refused(t, err, meshbench.ErrNotFound, "has been removed")
}

func TestARecordingThatStoppedReplaysUpToThere(t *testing.T) {
	t.Setenv(record.LimitVariable, "16")
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, quiet), meshbench.Paused())
	m.ask("East", "advert")
	for i := 0; m.about().GetRecordingError() == ""; i++ {
		m.advance(time.Second)
		for j := range 100 { // marks are never trimmed
			_, _ = m.try("recorder.mark", fmt.Sprintf(`{"name":"%0200d"}`, 100*i+j))
		}
	}
	digest := m.about().GetDigest()
	ok(t, m.Close())
	verdict, warnings := replayTo(t, daemon, m.ID(), nil)
	if reason := fmt.Sprint("the recording stopped at ", verdict.GetNow().AsDuration()); !verdict.GetSame() || verdict.GetDigest() != digest || !strings.Contains(warnings, reason) {
		t.Errorf("got %v, with the warnings %q", verdict, warnings)
	}
}
