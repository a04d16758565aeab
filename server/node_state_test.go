package server_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// passesOnly runs a fixture with a setting and without it, and wants only one of the two to pass.
func passesOnly(t *testing.T, firmware, passing, failing, why string) {
	t.Helper()
	daemon := newDaemon(t)
	if verdicts, result := verdictsOf(t, daemon, firmware, passing); !result.GetPassed() {
		t.Errorf("it should pass:\n%s", verdicts)
	}
	verdicts, result := verdictsOf(t, daemon, firmware, failing)
	for _, a := range result.GetAssertions() {
		verdicts += a.GetExplanation()
	}
	if result.GetPassed() || !strings.Contains(verdicts, why) {
		t.Errorf("it should fail with %q:\n%s", why, verdicts)
	}
}

func (m mesh) restart(names ...string) {
	m.t.Helper()
	for _, name := range names {
		ok(m.t, m.Node(name).Restart(m.t.Context()))
	}
}

func (m mesh) refuses(node, line string, kind error, part string) {
	m.t.Helper()
	_, err := m.Console.Type(m.t.Context(), &pb.TypeRequest{Node: node, Command: line})
	refused(m.t, err, kind, part)
}

func TestFavouriteRoutersCostNoHop(t *testing.T) {
	t.Parallel()
	file, err := os.ReadFile("testdata/favourites.yaml")
	ok(t, err)
	with := string(file)
	without := regexp.MustCompile(`, commands: \[.*\]`).ReplaceAllString(with, "")
	testenv.EachMeshtastic(t, func(t *testing.T, firmware string) {
		restarted := with + "\nfaults: [{kind: reboot, node: R3, at: 1s}, {kind: reboot, node: R4, at: 1s}, " +
			"{kind: reboot, node: R5, at: 1s}]"
		passesOnly(t, firmware, restarted, without, "has not arrived")
	})
}

func TestAFavouriteIsANodeThatItKnows(t *testing.T) {
	t.Parallel()
	fixture := "protocol: meshtastic" + strings.Replace(quiet, "East, role:", "East, contacts: [West], role:", 1)
	testenv.EachMeshtastic(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, fixture), meshbench.Firmware(firmware))
		m.refuses("East", "favorite Bob", meshbench.ErrNotFound, "East has not heard of Bob")
		m.refuses("East", "favorite Wets", meshbench.ErrNotFound, `did you mean "West"`)
		for line, want := range map[string]bool{"favorite West": true, "unfavorite West": false} {
			m.expect("East", line, "OK")
			m.restart("East")
			if listed := m.ask("East", "nodes"); strings.Contains(listed, "favorite") != want {
				t.Errorf("after %s and a restart it has %s", line, listed)
			}
		}
	})
}

func TestLoopDetectionDropsAFloodFromARepeaterWithTheSamePrefix(t *testing.T) {
	t.Parallel()
	prefixed := func(west string) string {
		return strings.NewReplacer(
			"East, role:", "East, key_prefix: 7a1, role:",
			"West, role:", "West, key_prefix: "+west+", commands: [set loop.detect strict], role:",
		).Replace(quiet) + "traffic: [{at: 5s, from: Alice, text: hi}]\nassertions: [message: {to: Bob}]\n" +
			"faults: [{kind: reboot, node: West, at: 1s}]"
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		passesOnly(t, firmware, prefixed("7b"), prefixed("7A2"), "prefix 7a")
	})
}

func TestAnExtraAckMakesUpForOneThatIsLost(t *testing.T) {
	t.Parallel()
	// The first message teaches the path, on which alone the extra one is sent.
	const plain = `
nodes:
  - {name: Ann, role: companion}
  - {name: Ben, role: companion, commands: []}
traffic: [{at: 5s, from: Ann, to: Ben, text: first}, {at: 40s, from: Ann, to: Ben, text: second}]
faults:
  - {kind: reboot, node: Ben, at: 25s}
  - {kind: lose_packets, node: Ann, types: [ack, multipart], count: 1, at: 30s}
assertions: [message: {text: second, acked: true}]
`
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		passesOnly(t, firmware, strings.Replace(plain, "[]", "[set multi.acks 1]", 1), plain, "not been acknowledged")
	})
}

func (m mesh) contactNames(node string) (names []string) {
	for line := range strings.Lines(m.ask(node, "contacts")) {
		words := strings.Fields(line)
		names = append(names, words[len(words)-1])
	}
	slices.Sort(names)
	return names
}

func TestRulesDecideWhoseAdvertsAddAContact(t *testing.T) {
	t.Parallel()
	const adverts = "traffic: [{at: 2s, from: East, command: advert}, {at: 9s, from: Bob, command: floodadv}]"
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		for lines, want := range map[string]string{
			"": "[Bob East]", "set autoadd none": "[]", "set autoadd companion": "[Bob]",
			`"set autoadd repeater,room", set multi.acks 1, set autoadd.overwrite on`: "[East]",
			"set autoadd.hops 1": "[East]", "set autoadd.hops 2": "[Bob East]",
		} {
			fixture := strings.Replace(quiet, "Alice, role:", "Alice, contacts: [none], commands: ["+lines+"], role:", 1)
			wb, err := newDaemon(t).Open(t.Context(), yaml(t, fixture+adverts), meshbench.Firmware(firmware))
			if err != nil && firmware != "builtin" && strings.Contains(lines, "hops") {
				refused(t, err, meshbench.ErrUnsupported, "cannot keep `"+lines+"`") // as where min() is broken
				continue
			}
			ok(t, err)
			m := mesh{wb, t}
			m.restart("Alice")
			m.advance(30 * time.Second)
			if got := fmt.Sprint(m.contactNames("Alice")); got != want {
				t.Errorf("with [%s] it has %s, want %s", lines, got, want)
			}
			ok(t, wb.Close())
		}
	})
}

func TestAFullTableTakesANewContactOnlyIfItMayOverwrite(t *testing.T) {
	t.Parallel()
	fixture := strings.Replace(quiet, "Alice, role:", "Alice, contacts: [none], role:", 1) +
		"faults: [{kind: full_contacts, node: Alice}]"
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, fixture), meshbench.Firmware(firmware))
		for _, value := range []string{"off", "on"} {
			m.advance(time.Minute)
			m.expect("Alice", "set autoadd.overwrite "+value, "OK")
			m.restart("Alice")
			m.expect("Alice", "get autoadd.overwrite", "> "+value)
			m.ask("East", "advert")
			m.advance(10 * time.Second)
			if added := slices.Contains(m.contactNames("Alice"), "East"); added != (value == "on") {
				t.Errorf("with overwriting %s, adding East gave %v", value, added)
			}
		}
	})
}

func TestSettingsAtOneMomentLeaveEachOtherAndTheApps(t *testing.T) {
	t.Parallel()
	want := map[string]string{"multi.acks": "1", "autoadd": "room", "autoadd.overwrite": "on"}
	fixture := quiet + "traffic:\n"
	for _, name := range slices.Sorted(maps.Keys(want)) {
		fixture += "  - {at: 1h, from: Alice, command: set " + name + " " + want[name] + "}\n"
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, fixture), meshbench.Firmware(firmware), meshbench.Speed(100))
		app := m.attach("Alice")
		app.Ask(wire.CmdSetOtherParams, []byte{0, 2, 1})
		ok(t, m.Pace(t.Context(), 1e4))
		m.advance(time.Hour + time.Second)
		for name, value := range want {
			m.expect("Alice", "get "+name, "> "+value)
		}
		if self := app.Self(); self.TelemetryModes != 2 || self.LocationPolicy != 1 {
			t.Errorf("the app's settings are now %+v", self)
		}
	})
}

func TestAChannelIsJoinedAndLeftInMidTest(t *testing.T) {
	t.Parallel()
	const timeline = `
traffic:
  - {at: 90s, from: Dan, command: "join #other"}
  - {at: 90s, from: Dan, command: 'join "New Crew" 0123456789abcdef0123456789abcdef'}
  - {at: 90s, from: Dan, channel: New Crew, text: at once}
  - {at: 80s, from: Cat, command: 'join "New Crew" 0123456789abcdef0123456789abcdef'}
`
	joins := func(t *testing.T, m mesh) {
		m.postAndWait("Ann", "Crew")
		m.delivers("1 of 1,")
		m.advance(time.Minute)
		m.delivers("2 of 2,")
		found, err := m.Recorder.Packets(t.Context(), &pb.Query{Node: "Dan"})
		ok(t, err)
		decoded := func(p *pb.Packet) bool { return p.GetChannel() == "New Crew" && p.GetText() == "at once" }
		if !slices.ContainsFunc(found.GetPackets(), decoded) {
			t.Error("the recorder cannot read the new channel")
		}
		m.expect("Dan", "join Crew "+crewKey, "OK")
		m.expect("Cat", "join Crew "+crewKey, "OK") // in place of its other key
		m.restart("Dan", "Cat")
		m.postAndWait("Ann", "Crew")
		m.delivers("5 of 5,")
		m.expect("Dan", "leave Crew", "OK")
		m.postAndWait("Ann", "Crew")
		m.delivers("7 of 7,")
		m.refuses("Dan", "leave Crew", meshbench.ErrNotFound, `no channel "Crew"`)
		m.refuses("Dan", "join Crew", meshbench.ErrInvalid, "key")
	}
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		joins(t, open(t, yaml(t, crew+timeline), meshbench.Firmware(firmware)))
	})
	t.Run("meshtastic", func(t *testing.T) {
		testenv.EachMeshtastic(t, func(t *testing.T, firmware string) {
			joins(t, open(t, yaml(t, "protocol: meshtastic"+crew+timeline), meshbench.Firmware(firmware)))
		})
	})
}

func TestARoomDropsAPostFromAnAppWhoseClockIsBehind(t *testing.T) {
	t.Parallel()
	const reaches = "assertions: [message: {text: notice, to: Ben}]"
	behind := strings.Replace(annPosts, "}", ", clock_offset: -1h}", 1)
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		passesOnly(t, firmware, hall+annPosts+reaches, hall+behind+reaches, "has not arrived")
	})
}

func TestTheReceivingAppSeesTheWrongTime(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, crew), meshbench.Firmware(firmware), meshbench.Speed(100))
		app := m.attach("Ben")
		for _, target := range []string{`"to":"Ben"`, `"channel":"Crew"`} {
			m.call("console.send", `{"node":"Ann","text":"hi","clock_offset":"-2d",`+target+`}`)
			app.Await(wire.PushMsgWaiting)
			got, _ := wire.ParseIncoming(app.Ask(wire.CmdSyncNextMessage))
			now := wire.NewReader(app.Ask(wire.CmdGetDeviceTime)[1:]).U32()
			if age := time.Duration(now-got.Timestamp) * time.Second; age.Round(24*time.Hour) != 48*time.Hour {
				t.Errorf("with %s the message is %v old", target, age)
			}
			m.advance(10 * time.Second) // past the ACK
		}
		_, err := m.try("console.send", `{"node":"Ann","text":"hi","clock_offset":"-36500d"}`)
		refused(t, err, meshbench.ErrInvalid, "1970 to 2106")
	})
	m := open(t, yaml(t, "protocol: meshtastic"+crew))
	_, err := m.try("console.send", `{"node":"Ann","text":"hi","clock_offset":"1h"}`)
	refused(t, err, meshbench.ErrUnsupported, "carries no time")
}

func TestStateThatANodeCannotHaveIsRefused(t *testing.T) {
	const meshtastic = "\nprotocol: meshtastic"
	companion := func(fields string) string { return "nodes: [{name: A, role: companion, " + fields + "}]" }
	for fixture, want := range map[string]string{
		companion("key_prefix: 7a3c1"):                        "more than 4",
		companion("key_prefix: 00"):                           "reserves",
		companion("key_prefix: 7g"):                           "not hex",
		companion("key_prefix: 7a, private_key: " + otherKey): "give one",
		companion("key_prefix: 7a") + meshtastic:              "by its number",
		"nodes: [{name: A, role: observer, key_prefix: 7a}]":  "has no key",
		companion("commands: [set multi.acks 2]"):             "0 or 1",
		companion("commands: [set autoadd rooms]"):            "companion,repeater,room,sensor",
		companion("commands: [set autoadd.hops 64]"):          "any or 0-63",
		companion("commands: [set tx 30]"):                    "-9 to 22",
		companion("commands: [favorite A]"):                   "no command",
		companion("commands: [join Crew]"):                    "has no key",
		companion("commands: [leave Public]"):                 "out of `channels`",

		companion("") + "\ntraffic: [{from: A, command: advert, clock_offset: 1h}]":       "a command has no time",
		companion("") + "\ntraffic: [{from: A, text: hi, clock_offset: 500ms}]":           "whole seconds",
		companion("") + "\ntraffic: [{from: A, text: hi, clock_offset: 1h}]" + meshtastic: "carries no time",
	} {
		_, err := fixtures.Parse("test.yaml", []byte(fixture))
		refused(t, err, meshbench.ErrInvalid, want)
	}
}

func TestARenamedNodeKeepsOneName(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, quiet), meshbench.Firmware(firmware), meshbench.Speed(100))
		app := m.attach("Alice")
		for _, name := range []string{"PingBot", "Bob", "Bot: v2"} {
			app.Ask(wire.CmdSetAdvertName, []byte(name))
			m.ask("Alice", "floodadv")
			m.advance(20 * time.Second)
			m.postAndWait("Alice", "")
		}
		// The last relay is read first and alone, so that nothing can come from an earlier packet.
		for _, node := range []string{"West", "Alice"} {
			found, err := m.Recorder.Packets(t.Context(), &pb.Query{Node: node})
			ok(t, err)
			for _, p := range found.GetPackets() {
				if p.GetFrom() != "Alice" || p.GetChannel() != "" && p.GetText() != "hello" {
					t.Errorf("%s sent a %s from %q with %q", p.GetNode(), p.GetType(), p.GetFrom(), p.GetText())
				}
			}
		}
		got, err := m.Node("Bob").Messages(t.Context())
		ok(t, err)
		other := func(m *pb.Message) bool { return m.GetFrom() != "Alice" || m.GetText() != "hello" }
		if len(got) != 3 || slices.ContainsFunc(got, other) {
			t.Errorf("Bob has %v", got)
		}
	})
}

func TestAMeshtasticNodeIsListedWithTheIDThatOthersKnowItBy(t *testing.T) {
	t.Parallel()
	testenv.EachMeshtastic(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, "protocol: meshtastic"+sideBySide), meshbench.Firmware(firmware))
		if id, known := m.state("Ben").GetId(), m.ask("Ann", "nodes"); !strings.Contains(known, "\n"+id+" Ben") {
			t.Errorf("Ben is listed as %q, and Ann has %s", id, known)
		}
	})
}
