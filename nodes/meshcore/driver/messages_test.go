package driver_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func line() []*pb.Node {
	fixture := []*pb.Node{companion("Alice"), repeater("East Hill"), repeater("West Hill"), companion("Bob")}
	for _, n := range fixture {
		n.Scope, n.Channels = "sco", []*pb.Channel{{Name: "#ops"}}
	}
	return fixture
}

func TestMessagesArriveAlikeWhetherOrNotTheReceiverIsServed(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		for _, served := range []bool{false, true} {
			b := newBench(t, native, line()...)
			alice, bob := b.stations[0], b.stations[3]
			if served {
				bob.Serve()
			}
			for _, c := range []struct {
				out  nodes.Outgoing
				want nodes.Message
			}{
				{nodes.Outgoing{Text: "hello all"}, nodes.Message{Channel: "Public"}},
				{nodes.Outgoing{Channel: "ops", Text: strings.Repeat("x", 153)}, nodes.Message{Channel: "#ops"}},
				{nodes.Outgoing{To: "Bob", Text: "flooded"}, nodes.Message{To: "Bob"}},
				{nodes.Outgoing{To: "Bob", Text: strings.Repeat("é", 80)}, nodes.Message{To: "Bob"}},
			} {
				want := c.want
				want.Key, want.From, want.Text = alice.send(c.out), "Alice", c.out.Text
				if got := alice.sent[len(alice.sent)-1]; got != want {
					t.Errorf("sent %+v, want %+v", got, want)
				}
				want.Hops = 2
				if got := bob.receive(want.Key); got != want {
					t.Errorf("served %v: got %+v, want %+v", served, got, want)
				}
				b.run(20 * time.Second)
				if slices.Contains(alice.acked, want.Key) != (want.To != "") {
					t.Errorf("%+v: the ACKs are %q", want, alice.acked)
				}
			}
			_, queued := wire.ParseIncoming(bob.command(wire.CmdSyncNextMessage.Frame()))
			if len(bob.received) != 4 || len(alice.received) != 0 || queued != served {
				t.Errorf("served %v: Bob got %+v, Alice %+v, and Bob's queue has any: %v", served, bob.received, alice.received, queued)
			}
		}
	})
}

func TestAServedNodeThatDropsAMessageHasNotReceivedIt(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := []*pb.Node{companion("Alice"), companion("Bob")}
		fixture[1].Contacts = []string{"none"}
		b := newBench(t, native, fixture...)
		alice, bob := b.stations[0], b.stations[1]
		bob.Serve()
		alice.send(nodes.Outgoing{To: "Bob", Text: "from a stranger"})
		bob.receive(alice.send(nodes.Outgoing{Text: "to all"}))
		if b.run(time.Minute); len(bob.received) != 1 {
			t.Errorf("Bob got %+v", bob.received)
		}
	})
}

func TestTheAppsRetryIsTheSameMessageAndEqualTextsAreNot(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), companion("Bob"))
		alice, bob := b.stations[0], b.stations[1]
		for attempt := range byte(2) {
			out := wire.Outgoing{To: bob.key().Prefix(), Text: wire.Text{Timestamp: 5, Attempt: attempt, Text: "again"}}
			alice.command(out.Encode())
			b.run(5 * time.Second)
		}
		if len(alice.sent) != 2 || alice.sent[0] != alice.sent[1] || !slices.Equal(bob.received, alice.sent) {
			t.Errorf("Alice sent %+v, and Bob got %+v", alice.sent, bob.received)
		}
		first, second := alice.send(nodes.Outgoing{Text: "twice"}), alice.send(nodes.Outgoing{Text: "twice"})
		if bob.receive(first) == bob.receive(second) {
			t.Error("two messages have one key")
		}
	})
}

func TestAPathThatBringsNoAckIsForgotten(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), repeater("Hill"), companion("Bob"))
		var routes []string
		for i := range 3 {
			if i == 1 {
				b.stations[1].powerOff()
			}
			b.air = nil
			b.stations[0].send(nodes.Outgoing{To: "Bob", Text: "there?"})
			b.run(30 * time.Second)
			routes = append(routes, b.air[0].Route)
		}
		if !slices.Equal(routes, []string{"flood", "direct", "flood"}) {
			t.Errorf("the routes were %q", routes)
		}
	})
}

func TestARoomsPostsArriveAsTheMessagesThatWereSentToIt(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		for _, served := range []bool{false, true} {
			b := newBench(t, native, companion("Alice"), room("Town Hall"), companion("Bob"))
			alice, hall, bob := b.stations[0], b.stations[1], b.stations[2]
			if served {
				bob.Serve()
			}
			for _, s := range []*station{alice, bob} {
				s.expect("login Town Hall hello", "OK - logged in as guest")
				b.run(5 * time.Second)
			}
			text := strings.Repeat("x", 150)
			key := alice.send(nodes.Outgoing{To: "Town Hall", Text: text})
			if got, want := hall.receive(key), (nodes.Message{Key: key, From: "Alice", To: "Town Hall", Text: text}); got != want {
				t.Errorf("the room got %+v", got)
			}
			if got, want := bob.receive(key), (nodes.Message{Key: key, From: "Alice", Channel: "Town Hall", Text: text}); got != want {
				t.Errorf("Bob got %+v", got)
			}
		}
	})
}

func TestWhatCannotBeSentWholeIsAnError(t *testing.T) {
	b := newBench(t, false, companion("Alice"), room("Hall"), companion("Bob"), sensor("Probe"))
	for want, m := range map[string]nodes.Outgoing{
		"only 153 fit":           {Text: strings.Repeat("x", 154)},
		"only 160 fit":           {To: "Bob", Text: strings.Repeat("x", 161)},
		"only 150 fit":           {To: "Hall", Text: strings.Repeat("x", 151)},
		"NUL":                    {Text: "a\x00b"},
		"empty":                  {To: "Bob"},
		`did you mean "Bob"`:     {To: "Bop", Text: "x"},
		"not among its contacts": {To: "Probe", Text: "x"},
		"itself":                 {To: "Alice", Text: "x"},
		`no channel "7"`:         {Channel: "7", Text: "x"},
	} {
		_, err := b.wait(func(done func(string, error)) { b.stations[0].Send(m, done) })
		if err == nil || !strings.Contains(err.Error(), want) || !apierr.KindOf(err).Usage {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := b.wait(func(done func(string, error)) { b.stations[1].Send(nodes.Outgoing{Text: "x"}, done) }); !errors.Is(err, apierr.Unsupported) {
		t.Errorf("a room's send gave %v", err)
	}
	if b.run(time.Minute); len(b.air) > 0 {
		t.Errorf("on the air: %+v", b.air)
	}
}

func TestTheDecoderReadsWhatNodesSend(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, line()...)
		alice, west := b.stations[0], b.stations[2]
		westKey := west.key()
		for _, line := range []string{"chan #ops on watch", "msg Bob hello", "floodadv", `login "West Hill" password`, "req_status West Hill"} {
			alice.ask(line)
			b.run(15 * time.Second)
		}
		alice.command(wire.CmdSendTelemetryReq.Frame(make([]byte, 3), westKey[:]))
		b.run(15 * time.Second)
		for what, matches := range map[string]func(p nodes.PacketInfo) bool{
			"the channel message": func(p nodes.PacketInfo) bool {
				return p.Type == "group_text" && p.Channel == "#ops" && p.From == "Alice" && p.Text == "on watch" && p.Region == "sco" &&
					p.Hops == 2 && slices.Equal(p.Path, []string{"East Hill", "West Hill"})
			},
			"the direct message": func(p nodes.PacketInfo) bool { return p.From == "Alice" && p.To == "Bob" && p.Text == "hello" },
			"its path": func(p nodes.PacketInfo) bool {
				return p.From == "Bob" && slices.Contains(p.Fields, nodes.Field{Name: "returned_path", Value: "East Hill, West Hill"})
			},
			"the advert": func(p nodes.PacketInfo) bool {
				return p.From == "Alice" && slices.Contains(p.Fields, nodes.Field{Name: "signature", Value: "valid"})
			},
			"the login": func(p nodes.PacketInfo) bool {
				return p.Type == "anon_request" && p.From == "Alice" && p.To == "West Hill"
			},
			"its response": func(p nodes.PacketInfo) bool {
				return slices.Contains(p.Fields, nodes.Field{Name: "admin", Value: "true"})
			},
			"the status":    func(p nodes.PacketInfo) bool { return p.From == "West Hill" && p.Telemetry["packets_sent"] > 0 },
			"the telemetry": func(p nodes.PacketInfo) bool { return len(p.Telemetry) < 5 && p.Telemetry["battery_v"] > 3 },
		} {
			if !slices.ContainsFunc(b.air, matches) {
				t.Errorf("%s is not among %+v", what, b.air)
			}
		}
		for _, frame := range alice.frames() {
			info := b.decoder.Frame("Alice", wire.AppendFrame(nil, frame, false), false)
			if slices.ContainsFunc(info.Fields, func(f nodes.Field) bool { return f.Name == "extra" || f.Name == "error" }) {
				t.Errorf("a frame does not fit its layout: %+v", info)
			}
		}
	})
}

func TestPostsInTheSecondOfALoginAllReachTheRoom(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := []*pb.Node{companion("Alice"), room("Hall")}
		for _, n := range fixture {
			n.Radio = &pb.Radio{BandwidthKhz: 500, SpreadingFactor: 7}
		}
		b := newBench(t, native, fixture...)
		b.stations[0].ask("login Hall hello")
		for range 3 {
			b.stations[1].receive(b.stations[0].send(nodes.Outgoing{To: "Hall", Text: "the same"}))
		}
	})
}
