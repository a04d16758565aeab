package driver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/driver"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// line is A and B with two routers between them.
func line(t testing.TB) (b *bench, first, last *radio) {
	b = start(t, "A-R1:8 R1-R2:2 R2-B:-3", client("A"), router("R1"), router("R2"), client("B"))
	return b, b.named("A"), b.named("B")
}

func TestADirectMessageIsEncryptedToItsRecipientAndAcknowledgedAcrossTwoRelays(t *testing.T) {
	b, alice, bob := line(t)
	id := alice.connect().post(bob.connect().num, text("secret"))
	b.run(30 * time.Second)

	want(t, "verdicts", alice.verdicts(id), "A:0 B:0")
	got := bob.packets(mt.Port_PORT_TEXT)[0]
	want(t, "what B's app got", fmt.Sprint(string(got.GetDecoded().Payload), got.PkiEncrypted, got.HopStart, got.HopLimit, got.RxSnr), "secrettrue 3 1 -3")
	want(t, "the key that B's app got", string(got.PublicKey), string(alice.PublicKey()))
	want(t, "message", bob.received[0], nodes.Message{Key: alice.sent[0].Key, From: "A", To: "B", Text: "secret", Hops: 2})
	want(t, "acknowledged", fmt.Sprint(alice.acked), fmt.Sprint([]string{alice.sent[0].Key}))
	want(t, "senders", b.senders("text"), "A R1 R2")
	first := b.air[slices.IndexFunc(b.air, func(p onAir) bool { return p.Type == "text" })]
	want(t, "decoded text", first.Text, "secret")
	want(t, "type without keys", driver.Protocol.PacketType(first.data), "encrypted")
}

func TestAnAnswerTeachesTheNextHopAndAFailedOneFallsBackToAFlood(t *testing.T) {
	b := start(t, "A-R:8 R-B A-C:9 C-B:9", client("A"), router("R"), client("C"), client("B"))
	alice := b.named("A")
	alice.say("B", "one")
	b.air = nil
	alice.say("B", "two")
	want(t, "senders on the learnt route", b.senders("text"), "A R")
	want(t, "route", b.air[0].Route, "direct")

	b.named("R").powerOff()
	b.air = nil
	key := alice.say("B", "three")
	want(t, "senders without the router", b.senders("text"), "A A A C")
	want(t, "acknowledged", slices.Contains(alice.acked, key), true)
}

func TestRolesDecideWhoRelaysAndInWhatOrder(t *testing.T) {
	for second, senders := range map[string]string{
		"client": "A R", "client_mute": "A R", "router_late": "A R X", "client_base": "A R",
	} {
		t.Run(second, func(t *testing.T) {
			b := start(t, "A-R A-X R-X", client("A"), router("R"), withRole("X", second))
			b.named("A").say("", "hello")
			want(t, "senders", b.senders("text"), senders)
		})
	}
	t.Run("routers never hold back", func(t *testing.T) {
		b := start(t, "A-R:10 A-X:-8 R-X", client("A"), router("R"), router("X"))
		b.named("A").say("", "hello")
		want(t, "transmissions", len(strings.Fields(b.senders("text"))), 3)
	})
}

func TestTheClientThatHeardAPacketWorstMostlyRelaysIt(t *testing.T) {
	b := start(t, "A-Near:10 A-Far:-16 Near-Far", client("A"), client("Near"), client("Far"))
	for range 20 {
		b.named("A").say("", "hello")
	}
	if far := strings.Count(b.senders("text"), "Far"); far < 17 {
		t.Errorf("Far relayed %d of 20: %s", far, b.senders("text"))
	}
}

func TestTheHopLimitEndsAFlood(t *testing.T) {
	first := client("A")
	first.Meshtastic = &pb.MeshtasticSettings{HopLimit: new(uint32(1))}
	b := start(t, "A-R1 R1-R2 R2-B", first, router("R1"), router("R2"), client("B"))
	b.named("A").say("", "hello")
	want(t, "senders", b.senders("text"), "A R1")
	want(t, "why", b.decoder.WhyNotRelayed(nodes.Receiver{Name: "R2"}, b.air[1].data), nodes.HopsSpent)
}

func TestWithItsAcksLostAMessageIsSentThreeTimesDeliveredOnceAndReportedAsFailed(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	b.Obstruct(&engine.Obstacle{Drops: func(t *engine.Transmission, _ int32) bool {
		return driver.Protocol.PacketType(t.Packet.Data) == "ack"
	}})
	alice, bob := b.named("A").connect(), b.named("B").connect()
	id := alice.post(bob.num, text("hello"))
	b.run(time.Minute)
	want(t, "senders", b.senders("text"), "A A A")
	want(t, "deliveries", len(bob.packets(mt.Port_PORT_TEXT)), 1)
	want(t, "verdicts", alice.verdicts(id), "A:5")
}

func TestMissingAndStaleKeysGetTheFirmwaresNaks(t *testing.T) {
	for name, test := range map[string]struct {
		at, command, verdicts string
		wrongKey, heals       bool
	}{
		"the sender lacks the key":      {at: "A", command: "forget B", verdicts: "A:39"},
		"the recipient lacks the key":   {at: "B", command: "forget A", verdicts: "B:35", heals: true},
		"the recipient has a new key":   {at: "B", command: "newkey", verdicts: "B:6"},
		"the app holds a different key": {at: "A", command: "ver", wrongKey: true, verdicts: "A:34"},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t, "A-B", client("A"), client("B"))
			alice, bob := b.named("A").connect(), b.named("B")
			b.named(test.at).do(test.command)
			id := alice.post(bob.num, text("hello"), func(p *mt.MeshPacket) {
				if test.wrongKey {
					p.PkiEncrypted, p.PublicKey = true, alice.PublicKey()
				}
			})
			b.run(time.Minute)
			want(t, "verdicts", alice.verdicts(id), test.verdicts)
			want(t, "deliveries", len(bob.received), 0)
			if test.heals {
				id = alice.post(bob.num, text("again"))
				b.run(time.Minute)
				want(t, "verdicts after the node info", alice.verdicts(id), "B:0")
			}
		})
	}
}

func TestANewKeyIsIgnoredUntilTheOldEntryIsForgotten(t *testing.T) {
	b := start(t, "A-B", client("A"), client("B"))
	alice, bob := b.named("A"), b.named("B")
	bob.do("newkey")
	bob.do("advert")
	b.run(10 * time.Second)
	alice.say("B", "stale")
	alice.do("forget B")
	bob.do("advert")
	b.run(10 * time.Second)
	alice.say("B", "fresh")
	want(t, "messages", len(bob.received), 1)
	want(t, "text", bob.received[0].Text, "fresh")
	want(t, "decoded with the new key", slices.ContainsFunc(b.air, func(p onAir) bool { return p.Text == "fresh" }), true)
}

func TestStrangersExchangeNodeInfoAfterABroadcast(t *testing.T) {
	first, second := client("A"), client("B")
	first.Contacts, second.Contacts = []string{"none"}, []string{"none"}
	b := start(t, "A-B", first, second)
	alice := b.named("A")
	_, err := alice.trySend(nodes.Outgoing{To: "B", Text: "too soon"})
	wantError(t, err, "no public key")
	alice.say("", "anyone?")
	key := alice.say("B", "now")
	want(t, "acknowledged", slices.Contains(alice.acked, key), true)
}

func TestATracerouteNamesTheRelaysAndEachSNRBothWays(t *testing.T) {
	b, alice, _ := line(t)
	want(t, "route", alice.do("trace B"), "A > R1 (8 dB) > R2 (2 dB) > B (-3 dB)\nB > R2 (-3 dB) > R1 (2 dB) > A (8 dB)")
	want(t, "the answer's path", fmt.Sprint(b.air[len(b.air)-1].Path), "[R2 R1]")
}

func TestAChannelIsRelayedByNodesThatCannotReadIt(t *testing.T) {
	member := func(name string) *pb.Node {
		n := client(name)
		n.Channels = []*pb.Channel{{Name: "#club"}}
		return n
	}
	b := start(t, "A-X X-B", member("A"), client("X"), member("B"))
	outsider := b.named("X").connect()
	if _, err := b.named("A").trySend(nodes.Outgoing{Channel: "#club", Text: "hello"}); err != nil {
		t.Fatal(err)
	}
	b.run(30 * time.Second)
	want(t, "channel at B", b.named("B").received[0].Channel, "#club")
	want(t, "messages at X", len(outsider.received), 0)
	want(t, "packets that X's app got unread", len(outsider.packets(mt.Port_PORT_UNSPECIFIED)), 1)

	outsider.do("set device.rebroadcast_mode local_only")
	b.run(time.Minute)
	b.air = nil
	_, _ = b.named("A").trySend(nodes.Outgoing{Channel: "#club", Text: "again"})
	b.run(time.Minute)
	// The firmware applies the mode to the first copy only, and relays the sender's retry.
	want(t, "senders", b.senders("text"), "A A X B")
}

func TestNodesOnOtherPresetsDoNotHearEachOther(t *testing.T) {
	other := client("C")
	other.Meshtastic = &pb.MeshtasticSettings{Preset: "medium_fast"}
	b := start(t, "A-B A-C", client("A"), client("B"), other)
	b.named("A").say("", "hello")
	want(t, "messages", [2]int{len(b.named("B").received), len(b.named("C").received)}, [2]int{1, 0})
}

func TestARegionsDutyCycleStopsANode(t *testing.T) {
	n := client("A")
	n.Meshtastic = &pb.MeshtasticSettings{Region: "ua_868", HopLimit: new(uint32(0))}
	alice := start(t, "", n).named("A").connect()
	for sent := range 30 {
		id := alice.post(wire.Broadcast, text(strings.Repeat("x", 200)), func(p *mt.MeshPacket) { p.WantAck = false })
		if alice.run(5 * time.Second); alice.verdicts(id) == "A:9" {
			// 1% of an hour is 36 s, and each takes 1.9 s.
			want(t, "sent about 19", sent >= 17 && sent <= 20, true)
			return
		}
	}
	t.Error("the node never stopped")
}

func TestNodesBroadcastTheirNamesPositionsAndReadingsOnTheFirmwaresSchedule(t *testing.T) {
	sensor := &pb.Node{Name: "S", Role: pb.Role_ROLE_SENSOR, Lat: new(56.25), Lon: new(-3.5), Readings: &pb.Readings{TemperatureC: new(4.5)}}
	b := start(t, "S-A", sensor, withRole("A", "client_mute"))
	alice := b.named("A").connect()
	b.named("S").node.(nodes.Measurer).SetReadings(&pb.Readings{BatteryMv: new(uint32(3650))})
	b.run(6 * time.Hour)
	counts := [...]int{len(alice.packets(mt.Port_PORT_NODEINFO)), len(alice.packets(mt.Port_PORT_POSITION)), len(alice.packets(mt.Port_PORT_TELEMETRY))}
	want(t, "node infos, positions and readings", counts, [...]int{2, 6, 18})
	want(t, "latitude", wire.Payload[mt.Position](alice.packets(mt.Port_PORT_POSITION)[0].GetDecoded(), mt.Port_PORT_POSITION).GetLatitudeI(), 562500000)
	for name, value := range map[string]float64{"temperature_c": 4.5, "battery_v": 3.65, "battery_percent": 50} {
		want(t, name+" decoded", slices.ContainsFunc(b.air, func(p onAir) bool { return p.by == "S" && p.Telemetry[name] == value }), true)
	}
}

func TestAClientInACrowdBroadcastsLessOften(t *testing.T) {
	specs := []*pb.Node{client("A")}
	for i := range 64 {
		specs = append(specs, client(fmt.Sprint(i)))
	}
	specs[0].Commands = []string{"set telemetry.device_update_interval 1800"}
	b := start(t, "", specs...)
	b.run(90 * time.Minute)
	// With 25 nodes beyond 40 on LongFast, 30 minutes become 91.
	want(t, "at most one of three readings sent", strings.Count(b.senders("telemetry"), "A") <= 1, true)
}

func TestABroadcastReachesEveryNodeOfALineWithinItsHopLimitAndNoOther(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		hops, size := rapid.Uint32Range(1, 7).Draw(rt, "hops"), rapid.IntRange(2, 10).Draw(rt, "size")
		specs, links := []*pb.Node{client("0")}, ""
		specs[0].Meshtastic = &pb.MeshtasticSettings{HopLimit: &hops}
		for i := 1; i < size; i++ {
			specs = append(specs, withRole(fmt.Sprint(i), rapid.SampledFrom([]string{"client", "router", "router_late"}).Draw(rt, "role")))
			links += fmt.Sprintf(" %d-%d:%d", i-1, i, rapid.IntRange(-15, 10).Draw(rt, "snr"))
		}
		b := start(t, links, specs...)
		b.radios[0].say("", "hello")
		b.run(time.Minute)
		if slices.ContainsFunc(b.air, func(p onAir) bool { return p.Type != "text" }) {
			return // a beacon may have collided with it
		}
		for i, r := range b.radios[1:] {
			if reached := len(r.received) == 1 && r.received[0].Hops == i; reached != (i <= int(hops)) {
				rt.Fatalf("node %d got %v", i+1, r.received)
			}
		}
	})
}

// FuzzPacket gives a node and the decoder any bytes, and any payload under the channel's key.
func FuzzPacket(f *testing.F) {
	f.Add([]byte("short"), int32(1), true)
	f.Add(wire.Marshal(&mt.RouteDiscovery{Route: []uint32{1, 2, 3}}), int32(mt.Port_PORT_TRACEROUTE), true)
	f.Add(wire.Marshal(&mt.User{LongName: "x", PublicKey: make([]byte, 32)}), int32(mt.Port_PORT_NODEINFO), false)
	f.Add(wire.Marshal(&mt.AdminMessage{Verb: &mt.AdminMessage_SetConfig{}}), int32(mt.Port_PORT_ADMIN), true)
	f.Add([]byte{0xFF, 0x08, 0x19}, int32(mt.Port_PORT_ATAK_V2), false)
	f.Fuzz(func(t *testing.T, payload []byte, port int32, direct bool) {
		b := start(t, "", client("A"))
		alice, channel := b.named("A").connect(), wire.NewChannel("LongFast", []byte{1})
		h := wire.Header{To: wire.Broadcast, From: 99, ID: 5, HopLimit: 2, HopStart: 7, WantAck: true, Hash: channel.Hash}
		if direct {
			h.To = alice.num
		}
		for _, data := range [][]byte{payload, h.Encode(channel.Seal(h.From, h.ID, &mt.Data{Portnum: mt.Port(port), Payload: payload, WantResponse: true}))} {
			host{alice}.Deliver(data)
			b.run(time.Minute)
			for _, kind := range []string{b.decoder.Packet("A", data).Type, driver.Protocol.PacketType(data)} {
				want(t, kind+" is a known type", slices.Contains(driver.Protocol.(interface{ PacketTypes() []string }).PacketTypes(), kind), true)
			}
		}
		want(t, "the handshake still ends", slices.ContainsFunc(alice.handshake(8), func(m *mt.FromRadio) bool { return m.GetConfigCompleteId() == 8 }), true)
	})
}
