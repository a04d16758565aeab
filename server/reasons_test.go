package server_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// post sends on the first channel, or else to a node, and returns the message's id.
func (m mesh) post(from, to, text string) uint64 {
	m.t.Helper()
	sent, err := pb.NewConsoleClient(m.Conn()).Send(m.t.Context(), &pb.SendRequest{Node: from, To: to, Text: text})
	ok(m.t, err)
	return sent.GetId()
}

func (m mesh) trace(req *pb.TraceRequest) *pb.TraceResponse {
	m.t.Helper()
	res, err := m.Recorder.Trace(m.t.Context(), req)
	ok(m.t, err)
	return res
}

// story sends a message from Alice, lets it run its course, and returns its trace.
func (m mesh) story(to string) string {
	m.t.Helper()
	id := m.post("Alice", to, meshbench.Marker())
	m.advance(40 * time.Second)
	return m.trace(&pb.TraceRequest{MessageId: id, Node: "Bob"}).GetText()
}

func tells(t *testing.T, trace string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(trace, part) {
			t.Errorf("no %q in\n%s", part, trace)
		}
	}
}

func TestLoopDetectionByASharedPrefixIsNamed(t *testing.T) {
	fixture, err := os.ReadFile("testdata/shared-prefix.yaml")
	ok(t, err)
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, yaml(t, string(fixture)), firmware)
		m.advance(time.Minute)
		explanation := fmt.Sprint(m.call("bench.check", `{}`))
		want := "R2: received, not forwarded: loop detection: the path has its prefix 7a, which it shares with R1"
		tells(t, explanation, want)
		if inferred := strings.Contains(explanation, want+" (inferred)"); inferred == strings.HasSuffix(t.Name(), "builtin") {
			t.Errorf("only a model reports its reasons:\n%s", explanation)
		}
	})
}

func TestAReasonFollowsThePresentSettings(t *testing.T) {
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, yaml(t, quiet), firmware)
		m.ask("West", "set flood.max 1")
		tells(t, m.story(""), "West: received, not forwarded: the packet has made 1 hop, and its flood.max is 1")
		early := m.trace(&pb.TraceRequest{MessageId: 1}).GetText()

		m.ask("West", "set flood.max 9")
		m.ask("West", "region denyf *")
		tells(t, m.story(""), "West: received, not forwarded: it denies floods that have no region")

		m.call("bench.power", `{"node": "West", "state": "cycle"}`) // the regions were not saved
		tells(t, m.story(""), "Bob: delivered")

		m.ask("Alice", "login East password")
		m.ask("Alice", "cmd East set repeat off")
		tells(t, m.story(""), "East: received, not forwarded: it is a repeater with repeat off")
		if again := m.trace(&pb.TraceRequest{MessageId: 1}).GetText(); again != early {
			t.Errorf("later settings changed an earlier trace to\n%s", again)
		}
	})
}

func TestALossThatAFaultCausedNamesTheFault(t *testing.T) {
	for fault, want := range map[string]string{
		`"node": "West", "kind": "lose_packets"`:                        "West: missed: the fault f dropped it",
		`"node": "East", "kind": "cut_link", "to": "West"`:              "West: missed: the fault f cut the link",
		`"kind": "partition", "nodes": ["West", "Bob"]`:                 "West: missed: the fault f cut the link",
		`"node": "East", "kind": "weaken_link", "to": "West", "db": 30`: "needs -10.0; the fault f weakened the link",
		`"node": "West", "kind": "lower_power", "db": 30`:               "needs -10.0; the fault f weakened the link",
		`"node": "West", "kind": "emitter"`:                             "West: missed: drowned by the noise of f",
		`"node": "West", "kind": "power_cut"`:                           "West: missed: it was switched off by the fault f",
	} {
		m := open(t, yaml(t, quiet), meshbench.Firmware("builtin"))
		m.call("bench.fault", `{"id": "f", `+fault+`}`)
		trace := m.story("")
		tells(t, trace, want, "did not reach Bob")
		if strings.Contains(trace, "out of range") {
			t.Errorf("%s is not a matter of range:\n%s", fault, trace)
		}
	}
}

func TestAFaultIsNotBlamedForALinkThatWasTooWeakAnyway(t *testing.T) {
	m := open(t, yaml(t, strings.Replace(quiet, "snr_db: 6", "snr_db: -17", 1)), meshbench.Firmware("builtin"))
	m.call("bench.fault", `{"node": "West", "kind": "lower_power", "db": 1}`)
	trace := m.story("")
	tells(t, trace, "did not reach Bob, which was out of range")
	if strings.Contains(trace, "fault") {
		t.Error(trace)
	}
}

func TestALossOfPowerSaysWhose(t *testing.T) {
	m := open(t, yaml(t, quiet), meshbench.Firmware("builtin"))
	id := m.post("Alice", "", "cut off")
	m.advance(100 * time.Millisecond)
	m.call("bench.fault", `{"id": "f", "node": "Alice", "kind": "reboot"}`)
	m.advance(time.Second)
	tells(t, m.trace(&pb.TraceRequest{MessageId: id}).GetText(), "East: missed: Alice was switched off by the fault f while it was sending")

	id = m.post("Alice", "", "retuned")
	m.advance(100 * time.Millisecond)
	m.ask("East", "set radio 868,125,9,5")
	m.call("bench.power", `{"node": "East", "state": "cycle"}`)
	m.advance(time.Second)
	tells(t, m.trace(&pb.TraceRequest{MessageId: id}).GetText(), "East: missed: it was switched off\n")

	id = m.post("Alice", "", "elsewhere")
	m.advance(time.Second)
	tells(t, m.trace(&pb.TraceRequest{MessageId: id, Node: "East"}).GetText(), "East, which was in range, but on other radio settings")
}

func TestAnAddresseeThatDiscardsAMessageSaysWhy(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, quiet), meshbench.Firmware(firmware), meshbench.Paused())
		app := m.attach("Bob")
		alice, err := hex.DecodeString(m.ask("Alice", "get public.key")[2:])
		ok(t, err)
		app.Send(wire.CmdRemoveContact.Frame(alice))
		testenv.Eventually(t, "the removal", func() bool { return !strings.Contains(m.ask("Bob", "contacts"), "Alice") })
		want := "Bob: received, but no delivery followed, and the bench cannot tell why"
		if firmware == "builtin" {
			want = "Bob: received, and discarded: the sender is not among its contacts"
		}
		tells(t, m.story("Bob"), want)
	})
}

func TestMessagesWithOverlappingTextAreNotMixed(t *testing.T) {
	for _, protocol := range []string{"meshcore", "meshtastic"} {
		m := open(t, yaml(t, "protocol: "+protocol+quiet), meshbench.Firmware("builtin"))
		texts := []string{"ping", "ping", "ping again"}
		var ids []uint64
		for _, text := range texts {
			ids = append(ids, m.post("Alice", "Bob", text))
		}
		m.advance(time.Minute)
		packets := map[string]bool{}
		for i, id := range ids {
			res := m.trace(&pb.TraceRequest{MessageId: id})
			first := res.GetJourneys()[0].GetPacket()
			if res.GetTotalMatched() != 1 || first.GetText() != texts[i] || packets[first.GetPacketId()] {
				t.Errorf("%s: message %d has\n%s", protocol, id, res.GetText())
			}
			packets[first.GetPacketId()] = true
			for _, name := range []*pb.TraceRequest{{Text: fmt.Sprint("#", first.GetId())}, {PacketId: fmt.Sprint(first.GetId())}} {
				if got := m.trace(name).GetMessageId(); got != id {
					t.Errorf("%s: %v is of message %d, not %d", protocol, name, got, id)
				}
			}
		}
		res := m.trace(&pb.TraceRequest{Text: "ping"})
		if got, want := fmt.Sprint(res.GetMessageId(), res.GetOtherMessageIds()), fmt.Sprint(ids[1], []uint64{ids[2], ids[0]}); got != want {
			t.Errorf("%s: the text picks %s, want %s", protocol, got, want)
		}
	}
}

func TestAMeshtasticClientSaysWhomItLeftAPacketTo(t *testing.T) {
	m := open(t, yaml(t, `
protocol: meshtastic
nodes:
  - {name: Alice, role: companion}
  - {name: Near, role: companion}
  - {name: Bob, role: repeater}
links:
  - {from: Alice, to: Near, snr_db: 10}
  - {from: Alice, to: Bob, snr_db: -10}
  - {from: Near, to: Bob, snr_db: 5}
`), meshbench.Firmware("builtin"))
	id := m.post("Alice", "", "hello")
	m.advance(20 * time.Second)
	for _, step := range m.trace(&pb.TraceRequest{MessageId: id}).GetJourneys()[0].GetHops()[0].GetSteps() {
		if step.GetReception().GetNode() == "Near" && step.GetReason() != "it heard Bob relay the packet first" {
			t.Errorf("got %v", step)
		}
	}
}

func TestAllTriesOfAMessageAreTraced(t *testing.T) {
	m := open(t, yaml(t, quiet), meshbench.Firmware("builtin"), meshbench.Paused())
	app := m.attach("Alice")
	bob, err := hex.DecodeString(m.ask("Bob", "get public.key")[2:])
	ok(t, err)
	m.call("bench.fault", `{"id": "f", "node": "Bob", "kind": "lose_packets", "count": 1}`)
	for attempt := range byte(2) {
		text := wire.Text{Timestamp: 1_900_000_000, Attempt: attempt, Text: "again"}
		out := wire.Outgoing{To: wire.Prefix(bob), Text: text}
		app.Send(out.Encode())
		testenv.Eventually(t, "the command", func() bool {
			return m.framesHold(fmt.Sprint(`"names":["send_txt_msg"],"at_least":`, attempt+1))
		})
		m.advance(15 * time.Second)
	}
	res := m.trace(&pb.TraceRequest{MessageId: 1})
	failed, rest, _ := strings.Cut(res.GetText(), "\n\n")
	tells(t, failed, "Bob: missed: the fault f dropped it")
	tells(t, rest, "Bob: delivered", "the answer, path", "Alice: received at")
	if res.GetTotalMatched() != 2 || len(res.GetJourneys()) != 3 {
		t.Errorf("want two tries and one answer, got\n%s", res.GetText())
	}
}

func TestAReasonFollowsKeptSettings(t *testing.T) {
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon := newDaemon(t)
		first := openIn(t, daemon, firmware, keepState, yaml(t, quiet))
		first.ask("West", "set flood.max 1")
		ok(t, first.Close())
		second := openIn(t, daemon, firmware, keepState, yaml(t, quiet))
		tells(t, second.story(""), "West: received, not forwarded: the packet has made 1 hop, and its flood.max is 1")
	})
}

// The first release recorded a line with a power cut, lost packets and an emitter at West, one after another.
func TestAReleasedRecordingIsTracedAsFarAsItsEvidenceGoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "recording")
	ok(t, os.CopyFS(path, os.DirFS("testdata/faults-format2")))
	m := mesh{newDaemon(t), t}
	for id, want := range map[uint64]string{
		1: "Bob: delivered",
		2: "West: missed: it was switched off by the fault power_cut-1 at 20.000s",
		3: "West: missed: the fault lose_packets-1 dropped it",
		4: "Alice sent it at 65.",
		5: "West: missed: drowned by a signal that the recording does not name",
	} {
		tells(t, m.trace(&pb.TraceRequest{Session: path, MessageId: id}).GetText(), want)
	}
}

func TestAPostIsTracedThroughItsRoom(t *testing.T) {
	m := open(t, yaml(t, `
nodes:
  - {name: Alice, role: companion}
  - {name: Hall, role: room, admin_password: secret}
  - {name: Bob, role: companion}
links:
  - {from: Alice, to: Hall, snr_db: 8}
  - {from: Hall, to: Bob, snr_db: 8}
`), meshbench.Firmware("builtin"))
	tells(t, m.story("Hall"), "Hall: received, and discarded: the sender has not logged in")
	m.ask("Alice", "login Hall secret")
	m.ask("Bob", "login Hall secret")
	tells(t, m.story("Hall"), "Hall: delivered", "from Hall to Bob", "Bob: delivered")
}
