package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// delivery puts the counts of messages into words.
func (m mesh) delivery() string {
	c := m.about().GetCounts()
	return fmt.Sprintf("%d of %d, %d pending, %d from outside; acked %d of %d", c.MessagesDelivered, c.MessagesExpected,
		c.MessagesPending, c.MessagesFromOutside, c.MessagesAcked, c.AcksExpected)
}

func (m mesh) delivers(want string) {
	m.t.Helper()
	if got := m.delivery(); !strings.HasPrefix(got, want) {
		m.t.Errorf("got %s; want %s", got, want)
	}
}

const hall = `
nodes:
  - {name: Ann, role: companion}
  - {name: Ben, role: companion}
  - {name: Cat, role: companion}
  - {name: Hall, role: room}
traffic:
  - {at: 2s, from: Ann, command: login Hall}
  - {at: 10s, from: Ben, command: login Hall}
`

const (
	catLogsIn = "  - {at: 18s, from: Cat, command: login Hall}\n"
	annPosts  = "  - {at: 30s, from: Ann, to: Hall, text: notice}\n"
	crewKey   = "00112233445566778899aabbccddeeff"
	rivalKey  = "ffeeddccbbaa99887766554433221100"
)

func TestAPostIsMeantForTheRoomAndItsOtherMembers(t *testing.T) {
	t.Parallel()
	const lateLogin = "  - {at: 60s, from: Cat, command: login Hall}\n"
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		for name, c := range map[string]struct{ more, want string }{
			"all":            {catLogsIn + annPosts, "3 of 3, 0 pending, 0 from outside; acked 1 of 1"},
			"no member":      {annPosts, "2 of 2,"},
			"wrong password": {"  - {at: 18s, from: Cat, command: login Hall guess}\n" + annPosts, "2 of 2,"},
			"cut off":        {catLogsIn + annPosts + "faults: [{kind: cut_link, node: Cat, to: Hall, at: 25s}]", "2 of 3, 0 p"},
			"synced later":   {annPosts + lateLogin, "3 of 3,"},
			"never synced":   {annPosts + lateLogin + "faults: [{kind: cut_link, node: Cat, to: Hall}]", "2 of 3, 0 p"},
			"same words":     {annPosts + strings.Replace(annPosts, "30s", "33s", 1), "4 of 4, 0 pending, 0 from outside"},
			"the room's own": {"  - {at: 30s, from: Hall, command: room.post hello}\n", "2 of 2, 0 pending, 0 from outside"},
		} {
			t.Run(name, func(t *testing.T) {
				// Not with open, which would fail the test for a login that gets no answer.
				wb, err := newDaemon(t).Open(t.Context(), yaml(t, hall+c.more), meshbench.Firmware(firmware))
				ok(t, err)
				defer wb.Close()
				m := mesh{wb, t}
				m.advance(2 * time.Minute)
				m.delivers(c.want)
			})
		}
	})
}

// crew has a channel that two nodes share, and whose name a third has with another key.
const crew = `
nodes:
  - {name: Ann, role: companion, channels: [{name: Crew, key: ` + crewKey + `}]}
  - {name: Ben, role: companion, channels: [{name: Crew, key: ` + crewKey + `}]}
  - {name: Cat, role: companion, channels: [{name: Crew, key: ` + rivalKey + `}]}
  - {name: Dan, role: companion}
  - {name: Mast, role: repeater}
`

// eachProtocol runs a test on a fixture with each of MeshCore's kinds of node, and with Meshtastic.
func eachProtocol(t *testing.T, fixture string, test func(t *testing.T, m mesh)) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		test(t, open(t, yaml(t, fixture), meshbench.Firmware(firmware)))
	})
	t.Run("meshtastic", func(t *testing.T) { test(t, open(t, yaml(t, "protocol: meshtastic"+fixture))) })
}

func (m mesh) postAndWait(from, channel string) {
	m.t.Helper()
	ok(m.t, m.Node(from).Post(m.t.Context(), channel, "hello"))
	m.advance(time.Minute)
}

func TestAChannelsMessageIsMeantForThoseWhoHaveItsKeyThen(t *testing.T) {
	t.Parallel()
	eachProtocol(t, crew, func(t *testing.T, m mesh) {
		ctx := t.Context()
		m.postAndWait("Ann", "Crew")
		m.delivers("1 of 1,")
		m.postAndWait("Cat", "Crew")
		m.delivers("1 of 1,")
		ok(t, m.Node("Dan").Remove(ctx))
		m.postAndWait("Ann", "Public")
		m.delivers("3 of 3,")
		_, err := m.AddNode(ctx, &pb.Node{Name: "Eve", Role: pb.Role_ROLE_COMPANION})
		ok(t, err)
		ok(t, m.Node("Eve").PowerOff(ctx))
		m.postAndWait("Ann", "Public")
		m.delivers("5 of 6, 0 pending")
	})
}

func TestAChannelThatAnAppJoinedCountsUnderAnyName(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, crew), meshbench.Firmware(firmware), meshbench.Speed(100))
		key, err := wire.ChannelKeyOf("Crew", crewKey)
		ok(t, err)
		app := m.attach("Dan")
		app.Send(wire.Channel{Slot: 1, Name: "Ours", Key: key}.Encode(byte(wire.CmdSetChannel)))
		app.Await(wire.RespOK)
		ok(t, m.Node("Dan").PowerOff(t.Context()))
		m.postAndWait("Ann", "Crew")
		m.delivers("1 of 2, 0 pending")
	})
}

func TestAMeshtasticRoutersMessageIsMeantForEveryClient(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, "protocol: meshtastic"+crew))
	m.ask("Dan", "channel 1 "+crewKey+" Crew")
	ok(t, m.Node("Dan").PowerOff(t.Context()))
	m.postAndWait("Mast", "Public")
	m.delivers("3 of 4,")
	m.postAndWait("Ann", "Crew")
	m.delivers("4 of 6,")
}

func TestAMessageFromOutsideIsNoDelivery(t *testing.T) {
	t.Parallel()
	eachProtocol(t, quiet+"faults: [{kind: backlog, node: Bob, count: 4, at: 1s}]", func(t *testing.T, m mesh) {
		m.advance(time.Minute)
		m.delivers("0 of 0, 0 pending, 4 from outside")
		m.postAndWait("Alice", "Public")
		timeline, err := m.Recorder.Timeline(t.Context(), &pb.TimelineRequest{})
		ok(t, err)
		recorded, latency := timeline.GetTotal().GetMessagesDelivered(), m.about().GetCounts().GetMedianLatency()
		if recorded != 1 || latency.AsDuration() == 0 {
			t.Errorf("the recording has %d deliveries, and the latency is %v", recorded, latency)
		}
	})
}

func TestAMessageThatIsStillUnderWayIsNotLost(t *testing.T) {
	t.Parallel()
	eachProtocol(t, quiet, func(t *testing.T, m mesh) {
		ok(t, m.Node("Bob").PowerOff(t.Context()))
		ok(t, m.Node("Alice").Send(t.Context(), "Bob", "hello"))
		m.advance(time.Second)
		m.delivers("0 of 1, 1 pending, 0 from outside; acked 0 of 1")
		m.advance(time.Minute)
		m.delivers("0 of 1, 0 pending")
	})
}

func TestEchosAnswerIsAMessageLikeAnyOther(t *testing.T) {
	t.Parallel()
	// There is no relay: on a build without listen-before-talk, the answer could collide with one and be sent again.
	const fixture = `
nodes: [{name: Alice, role: companion}, {name: Bob, role: companion, echo: true}]
links: [{from: Alice, to: Bob, snr_db: 10}]
`
	eachProtocol(t, fixture, func(t *testing.T, m mesh) {
		ok(t, m.Node("Alice").Send(t.Context(), "Bob", "hello"))
		m.advance(2 * time.Minute)
		m.delivers("2 of 2, 0 pending, 0 from outside; acked 2 of 2")
	})
}

func TestARelayedDirectPacketShowsItsHops(t *testing.T) {
	t.Parallel()
	eachProtocol(t, quiet, func(t *testing.T, m mesh) {
		ctx := t.Context()
		for _, text := range []string{"first", "second"} {
			ok(t, m.Node("Alice").Send(ctx, "Bob", text))
			m.advance(time.Minute)
		}
		got, err := m.Node("Bob").Messages(ctx)
		ok(t, err)
		if len(got) != 2 || got[1].GetHops() != 2 {
			t.Errorf("Bob has %v", got)
		}
		// Each node's packets are read alone, and the last first, so that no figure can come from an earlier one.
		for i, node := range slices.Backward([]string{"Alice", "East", "West"}) {
			direct := 0
			found, err := m.Recorder.Packets(ctx, &pb.Query{Node: node})
			ok(t, err)
			for _, p := range found.GetPackets() {
				if p.GetText() == "second" && p.GetNode() == node && p.GetRoute() == "direct" {
					direct++
					if p.GetHops() != uint32(i) {
						t.Errorf("%s sent it with %d hops", node, p.GetHops())
					}
				}
			}
			if direct == 0 && node == "East" {
				t.Error("it was not relayed direct")
			}
		}
	})
}

func TestNoMoreIsDeliveredOrAcknowledgedThanExpected(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	rapid.Check(t, func(r *rapid.T) {
		fixture := crew + "  - {name: Echo, role: companion, echo: true}\n"
		lines := []string{"login Hall", "login Hall guess", "msg Hall notice", "msg Hall other", "reboot"}
		if rapid.Bool().Draw(r, "meshtastic") {
			fixture = "protocol: meshtastic" + fixture
			lines = []string{"channel 1 " + crewKey + " Crew", "channel 1 off", "newkey", "reboot"}
		} else {
			fixture += "  - {name: Hall, role: room}\n"
		}
		ctx, anyNode := t.Context(), rapid.SampledFrom([]string{"Ann", "Ben", "Cat", "Dan", "Echo", "Mast"})
		seed := meshbench.Seed(rapid.Uint64().Draw(r, "seed"))
		wb, err := daemon.Open(ctx, yaml(t, fixture), meshbench.Firmware("builtin"), seed)
		ok(t, err)
		defer wb.Close()
		m := mesh{wb, t}
		// A node may well refuse an action, as when it is off.
		actions := []func(n meshbench.Node, name string){
			func(n meshbench.Node, _ string) { _ = n.Post(ctx, "Public", "hello Echo") },
			func(n meshbench.Node, _ string) { _ = n.Post(ctx, "Crew", "hello") },
			func(n meshbench.Node, _ string) { _ = n.Send(ctx, anyNode.Draw(r, "to"), "hello") },
			func(n meshbench.Node, _ string) { _ = n.PowerOff(ctx) },
			func(n meshbench.Node, _ string) { _ = n.PowerOn(ctx) },
			func(n meshbench.Node, name string) {
				_ = n.Remove(ctx)
				_, _ = m.AddNode(ctx, &pb.Node{Name: name, Role: pb.Role_ROLE_COMPANION})
			},
			func(_ meshbench.Node, name string) {
				_, _ = m.Console.Type(ctx, &pb.TypeRequest{Node: name, Command: rapid.SampledFrom(lines).Draw(r, "line")})
			},
		}
		for range 12 {
			name := anyNode.Draw(r, "node")
			actions[rapid.IntRange(0, len(actions)-1).Draw(r, "action")](m.Node(name), name)
			m.advance(time.Duration(rapid.IntRange(1, 9000).Draw(r, "ms")) * time.Millisecond)
			c := m.about().GetCounts()
			if c.MessagesDelivered+c.MessagesPending > c.MessagesExpected || c.MessagesAcked+c.AcksPending > c.AcksExpected ||
				c.MessagesFromOutside > 0 {
				r.Fatal(m.delivery())
			}
		}
	})
}
