package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const threeOnAMap = `
nodes:
  - {name: Alice, role: companion, lat: 56.30, lon: -3}
  - {name: Hill, role: repeater, lat: 56.31, lon: -3}
  - {name: Bob, role: companion, lat: 56.32, lon: -3}
`

// sentTooLate fails, and would pass if it ran on.
const sentTooLate = quiet + `
duration: 30s
traffic:
  - {at: 2s, from: Bob, to: Alice, text: early}
  - {at: 40s, from: Bob, to: Alice, text: late}
assertions:
  - message: {to: Alice, text: late}
`

func planOf(t *testing.T, fixture string) workflows.Plan {
	return workflows.Plan{Spec: &pb.SessionSpec{Definition: answer(fixtures.Parse("test.yaml", []byte(fixture)))(t)}}
}

func TestARecordingsMeshIsTheSessionsAtEveryStep(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		m := openIn(t, daemon, firmware, yaml(t, threeOnAMap), meshbench.Paused())
		was := map[string]string{}
		for _, step := range []struct{ method, params, refusal string }{
			{"bench.move_node", `{"node": "Bob", "lat": 99, "lon": 1}`, "lat"},
			{"bench.move_node", `{"node": "Bob", "lat": 56.4}`, "lon is missing"},
			{"bench.move_node", `{"node": "Bob", "lat": 51.5, "lon": 0, "height_m": 9}`, ""},
			{"bench.fault", `{"kind": "move", "node": "Alice", "lat": 57}`, "both lat and lon"},
			{"bench.fault", `{"kind": "move", "node": "Alice", "lat": 57.123456789, "lon": -4}`, ""},
			{"bench.power", `{"node": "Hill", "state": "off"}`, ""},
			{"bench.power", `{"node": "Hill", "state": "cycle"}`, ""},
			{"bench.add_node", `{"node": {"name": "Van", "role": "repeater", "lat": 56}}`, "lon"},
			{"bench.add_node", `{"node": {"name": "Van", "role": "repeater"}}`, "lat"},
			{"bench.add_node", `{"node": {"name": "Van", "role": "repeater", "lat": 56, "lon": -3}}`, ""},
			{"bench.fault", `{"kind": "power_cut", "node": "Bob"}`, ""},
			{"bench.lift", `{}`, ""},
			{"bench.remove_node", `{"node": "Hill"}`, ""},
		} {
			_, err := m.try(step.method, step.params)
			if step.refusal == "" {
				ok(t, err)
			} else {
				refused(t, err, meshbench.ErrInvalid, step.refusal)
			}
			was[m.about().GetNow().AsDuration().String()] = placesAndPower(answer(m.Nodes(t.Context()))(t))
			m.advance(time.Second)
		}
		ok(t, m.Close())
		for at, want := range was {
			if got := placesAndPower(describeRecording(t, daemon, m.ID(), at).GetNodes()); got != want {
				t.Errorf("at %s the nodes are\n%s, want\n%s", at, got, want)
			}
		}
		sameAgain(t, daemon, m.ID())
	})
}

func TestANodeThatWasMovedAwayHasNoneOfItsOldLinks(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, threeOnAMap), meshbench.Paused())
	m.reaches("Alice", "Bob")
	m.advance(10 * time.Second)
	m.call("recorder.mark", `{"name": "near"}`)
	m.call("bench.move_node", `{"node": "Bob", "lat": 10, "lon": 10}`)
	ok(t, m.Close())
	for at, linked := range map[string]bool{"mark:near": true, "": false} {
		links := fmt.Sprint(describeRecording(t, daemon, m.ID(), at).GetLinks())
		if strings.Contains(links, "Bob") != linked || !strings.Contains(links, "Hill") {
			t.Errorf("at %q the links are %s", at, links)
		}
	}
}

func TestAReplayStopsAtItsEndAndFailsAsItsRecordingDid(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	run := answer(workflows.Run(t.Context(), daemon, planOf(t, sentTooLate)))(t)
	kept := describeRecording(t, daemon, run.GetRecording(), "")
	if v := kept.GetVerdicts(); len(v) != len(run.GetAssertions()) || v[0].GetResult().GetPassed() ||
		v[0].GetAt().AsDuration() != 30*time.Second || int(kept.GetRecording().GetVerdicts()) != len(v) {
		t.Fatalf("the recording keeps %v", v)
	}
	for _, pacing := range []*pb.Pacing{{Speed: 1000}, {Clock: pb.Clock_CLOCK_FAST}, {Clock: pb.Clock_CLOCK_PAUSED}} {
		spec := &pb.SessionSpec{Replay: &pb.Replay{Recording: run.GetRecording()}, Pacing: pacing}
		m := openIn(t, daemon, meshbench.Spec(spec))
		if pacing.GetClock() == pb.Clock_CLOCK_PAUSED {
			m.advance(time.Hour)
		}
		paused := func() bool { return m.about().GetPacing().GetClock() == pb.Clock_CLOCK_PAUSED }
		testenv.Eventually(t, "the end", paused)
		refused(t, m.Advance(t.Context(), time.Minute), meshbench.ErrState, "the end of recording")
		refused(t, m.Pace(t.Context(), 60), meshbench.ErrState, "the end of recording")
		about, checked := m.about(), m.call("bench.check", `{}`)
		if about.GetNow().AsDuration() != 30*time.Second || about.GetReplayOf() != run.GetRecording() ||
			checked["passed"] != false {
			t.Errorf("paced %v, it is %v with the verdicts %v", pacing, about, checked)
		}
		m.attach("Alice")
		m.advance(time.Millisecond)
		ok(t, m.Close())
		own := describeRecording(t, daemon, m.ID(), "").GetRecording()
		if own.GetReplayOf() != run.GetRecording() || own.GetVerdicts() == 0 {
			t.Errorf("its own recording is %v", own)
		}
	}
	waiting := openIn(t, daemon, meshbench.Spec(&pb.SessionSpec{Replay: &pb.Replay{Recording: run.GetRecording()}}))
	_, err := waiting.Node("Alice").Await(t.Context(), "late", time.Hour)
	refused(t, err, meshbench.ErrState, "the end of recording")

	verdict, warnings := replayTo(t, daemon, run.GetRecording(), nil)
	if !verdict.GetSame() || len(verdict.GetVerdicts()) != len(run.GetAssertions()) || warnings != "" {
		t.Errorf("got %v, with the warnings %q", verdict, warnings)
	}
}

func TestAKilledSessionsUnrecordedMomentsAreNoDifference(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, sentTooLate), meshbench.Paused())
	app := m.attach("Alice")
	m.advance(10 * time.Second)
	m.call("recorder.mark", `{"name": "the last record"}`)
	live := describeRecording(t, daemon, m.ID(), "").GetRecording().GetPath()
	killed := copyOf(t, live)
	// The kill falls between the writing of an input and of the records that it causes.
	app.Send(wire.CmdGetContacts.Frame())
	app.Await(wire.RespContactsStart)
	ok(t, m.Close())
	const journal = "journal-000000.pb"
	ok(t, os.WriteFile(filepath.Join(killed, journal), answer(os.ReadFile(filepath.Join(live, journal)))(t), 0o600))

	verdict, warnings := replayTo(t, daemon, killed, nil)
	if !verdict.GetSame() || verdict.GetNow().AsDuration() != 10*time.Second ||
		!strings.Contains(warnings, "has no end") {
		t.Errorf("got %v, with the warnings %q", verdict, warnings)
	}
}

func TestADamagedRecordingReplaysAsFarAsItIsSound(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	m := openIn(t, daemon, yaml(t, sentTooLate), meshbench.Paused())
	m.ask("East", "advert")
	m.advance(20 * time.Second)
	ok(t, m.Close())
	without := func(name string) string {
		dir := copyOf(t, describeRecording(t, daemon, m.ID(), "").GetRecording().GetPath())
		ok(t, os.Remove(filepath.Join(dir, name)))
		return dir
	}
	noRecords := without("000000000000.pb")
	verdict, warnings := replayTo(t, daemon, noRecords, nil)
	if !verdict.GetSame() || !strings.Contains(warnings, "are lost") {
		t.Errorf("by its digests: got %v, with the warnings %q", verdict, warnings)
	}
	verdict, _ = replayTo(t, daemon, noRecords, durationpb.New(10*time.Second))
	if verdict.GetSame() || verdict.GetDifference() != "" {
		t.Errorf("with nothing to compare: got %v", verdict)
	}
	for _, name := range []string{"journal-000000.pb", "origin.pb"} {
		dir := without(name)
		_, _, err := workflows.Replay(t.Context(), daemon, &pb.SessionSpec{Replay: &pb.Replay{Recording: dir}})
		refused(t, err, meshbench.ErrInvalid, name+": it is missing")
		packet := firstPacket(t, daemon, dir).GetPacketId()
		answer(daemon.Recorder.Trace(t.Context(), &pb.TraceRequest{Session: dir, PacketId: packet}))(t)
		var last error
		for _, last = range daemon.In(dir).Events(t.Context()) {
		}
		refused(t, last, meshbench.ErrInvalid, "is damaged")
	}
}

func firstPacket(t *testing.T, daemon *meshbench.Workbench, recording string) *pb.Packet {
	return answer(daemon.Recorder.Packets(t.Context(), &pb.Query{Session: recording}))(t).GetPackets()[0]
}

func TestOnlyTheFailedSeedsOfASweepAreKeptAsOthersAre(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	plan := planOf(t, quiet+`
duration: 10s
traffic: [{at: 1s, from: Bob, to: Alice, text: hello}]
faults: [{kind: lose_packets, probability: 0.3}]
assertions: [{message: {to: Alice, text: hello}}]
`)
	spare, seeds := map[bool]int{}, answer(workflows.ParseSeeds("1..20"))(t)
	for _, run := range answer(workflows.Sweep(t.Context(), daemon, plan, seeds, 0, nil))(t) {
		r := describeRecording(t, daemon, run.GetRecording(), "").GetRecording()
		spare[r.GetSpare()]++
		if r.GetSpare() != run.GetPassed() || (r.GetVerdictsPassed() == r.GetVerdicts()) != run.GetPassed() {
			t.Errorf("seed %d passed: %v, and its recording is %v", run.GetSeed(), run.GetPassed(), r)
		}
	}
	if len(spare) != 2 {
		t.Errorf("the seeds do not both pass and fail: %v", spare)
	}
}
