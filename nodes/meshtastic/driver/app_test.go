package driver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// outline names frames in order, with a count for each run.
func outline(frames []*mt.FromRadio) string {
	var runs []string
	for i := 0; i < len(frames); {
		name, start := wire.Which(frames[i]).Name(), i
		for i < len(frames) && wire.Which(frames[i]).Name() == name {
			i++
		}
		runs = append(runs, strings.TrimSuffix(fmt.Sprint(name, "*", i-start), "*1"))
	}
	return strings.Join(runs, " ")
}

func pair(t testing.TB) (b *bench, first, second *radio) {
	b = start(t, "A-B", client("A"), client("B"))
	return b, b.named("A"), b.named("B")
}

func TestTheHandshakeFollowsTheFirmwaresOrderForEachNonce(t *testing.T) {
	_, alice, _ := line(t)
	alice.connect()
	const config = "my_info deviceui_config node_info metadata channel*8 config*10 module_config*16 "
	want(t, "any nonce", outline(alice.handshake(5)), config+"node_info*3 file_info*3 config_complete_id")
	want(t, "only config", outline(alice.handshake(69420)), config+"file_info*3 config_complete_id")
	want(t, "only nodes", outline(alice.handshake(69421)), "node_info*4 config_complete_id")
	want(t, "heartbeat", outline(alice.write(&mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{}})), "queue_status")
}

func TestEachPortHasItsRateLimit(t *testing.T) {
	for port, test := range map[mt.Port]struct {
		pause  time.Duration
		answer string
	}{
		mt.Port_PORT_TEXT:       {2 * time.Second, "queue_status"},
		mt.Port_PORT_POSITION:   {10 * time.Second, "queue_status"},
		mt.Port_PORT_TRACEROUTE: {30 * time.Second, "queue_status client_notification"},
	} {
		t.Run(port.String(), func(t *testing.T) {
			b, alice, bob := pair(t)
			alice.connect().post(bob.connect().num, &mt.Data{Portnum: port})
			b.run(test.pause - time.Millisecond)
			before := len(alice.frames)
			early := alice.post(bob.num, &mt.Data{Portnum: port})
			want(t, "answer", outline(alice.frames[before:]), test.answer)
			b.run(time.Millisecond)
			alice.post(bob.num, &mt.Data{Portnum: port})
			b.run(time.Minute)
			want(t, "arrivals", len(bob.packets(port)), 2)
			if port == mt.Port_PORT_TEXT {
				want(t, "verdicts", alice.verdicts(early), "")
				want(t, "counted as sent", len(alice.sent), 2)
				alice.post(bob.num, text("in time"))
				signed := alice.post(bob.num, text("too soon"), func(p *mt.MeshPacket) { p.From = alice.num })
				want(t, "verdicts for an app that names itself", alice.verdicts(signed), "A:38")
			}
		})
	}
}

func TestTheNodeFillsInAMissingIdAndIgnoresARepeatedOne(t *testing.T) {
	b, alice, bob := pair(t)
	status := alice.connect().write(wire.ToNode(wire.Decoded(123, wire.Broadcast, 0, text("no id"))))[0].GetQueueStatus()
	b.run(5 * time.Second)
	again := wire.ToNode(wire.Decoded(0, wire.Broadcast, 9, text("twice")))
	alice.write(again)
	b.run(5 * time.Second)
	want(t, "answer to the repeat", outline(alice.write(again)), "")
	b.run(5 * time.Second)
	want(t, "messages", len(bob.received), 2)
	want(t, "key", bob.received[0].Key, fmt.Sprintf("%08x:%08x", alice.num, status.MeshPacketId))
	want(t, "key at the sender", alice.sent[0].Key, bob.received[0].Key)
}

func TestAFullQueueIsReportedAndSoIsRoomInIt(t *testing.T) {
	b, alice, _ := pair(t)
	alice.connect()
	var burst []byte
	for id := range uint32(17) {
		burst = append(burst, wire.Frame(wire.ToNode(wire.Decoded(0, wire.Broadcast, id+1, &mt.Data{Portnum: 256})))...)
	}
	alice.frames = nil
	alice.FromApp(burst)
	want(t, "the 16th", alice.frames[15].GetQueueStatus().Free, 0)
	want(t, "the 17th", alice.frames[16].GetQueueStatus().Res, 32)
	b.run(2 * time.Second)
	want(t, "once one has gone", alice.frames[17].GetQueueStatus().Free, 1)
}

func TestTheLongestTextsFitAndLongerOnesAreRefused(t *testing.T) {
	_, alice, bob := pair(t)
	alice.say("", strings.Repeat("x", 232))
	alice.say("B", strings.Repeat("y", 220))
	want(t, "messages", len(bob.received), 2)
	_, err := alice.trySend(nodes.Outgoing{To: "B", Text: strings.Repeat("y", 221)})
	wantError(t, err, "holds 220")
	want(t, "verdicts", alice.verdicts(alice.connect().post(bob.num, text(strings.Repeat("y", 221)))), "A:7")
}

func TestMessagesWaitForAnAppThatIsAwayAndTheOldestGiveWay(t *testing.T) {
	small := client("B")
	small.MaxQueuedMessages = 3
	b := start(t, "A-B", client("A"), small)
	alice, bob := b.named("A"), b.named("B").connect()
	bob.write(&mt.ToRadio{Frame: &mt.ToRadio_Disconnect{Disconnect: true}})
	for i := range 5 {
		alice.say("", fmt.Sprint(i))
	}
	want(t, "before the handshake", len(bob.packets(mt.Port_PORT_TEXT)), 0)
	want(t, "counted as delivered", len(bob.received), 5)
	want(t, "after it", strings.HasSuffix(outline(bob.handshake(3)), "config_complete_id packet*3"), true)
	want(t, "the oldest left", string(bob.packets(mt.Port_PORT_TEXT)[0].GetDecoded().Payload), "2")

	bob.Detach()
	alice.say("", "lost with the power")
	bob.restart()
	want(t, "after a restart", len(bob.connect().packets(mt.Port_PORT_TEXT)), 3)
}

func TestTheAppSeesNothingOfTheBenchsRequests(t *testing.T) {
	_, alice, _ := pair(t)
	alice.connect().frames = nil
	alice.do("nodes")
	alice.do("set lora.hop_limit 4")
	key := alice.say("B", "from the bench")
	isReport := func(m *mt.FromRadio) bool { return m.GetPacket().GetDecoded().GetPortnum() == mt.Port_PORT_TELEMETRY }
	// The firmware states the room in its queue after its own answer to the setting, under an id that no one knows.
	want(t, "frames", outline(slices.DeleteFunc(alice.frames, isReport)), "queue_status")
	want(t, "acknowledged", slices.Contains(alice.acked, key), true)
}

func TestTheBenchWaitsOutTheRateLimitBetweenItsTexts(t *testing.T) {
	b, alice, bob := pair(t)
	for i := range 5 {
		alice.Send(nodes.Outgoing{Text: fmt.Sprint(i)}, func(_ string, err error) { want(t, "error", err, nil) })
	}
	b.run(time.Minute)
	want(t, "messages", len(bob.received), 5)
}

func TestASilentTCPClientIsCutOffUnlessThatIsTurnedOff(t *testing.T) {
	b, alice, bob := pair(t)
	alice.connect()
	bob.connect().do("idle off")
	b.run(14 * time.Minute)
	alice.write(&mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{}})
	b.run(14 * time.Minute)
	want(t, "after a heartbeat", alice.drops, 0)
	b.run(time.Minute)
	want(t, "drops", [2]int{alice.drops, bob.drops}, [2]int{1, 0})
}

func setOwner(name string) *mt.AdminMessage {
	return &mt.AdminMessage{Verb: &mt.AdminMessage_SetOwner{SetOwner: &mt.User{LongName: name}}}
}

func TestAnEditIsOnlyInRAMUntilItIsCommitted(t *testing.T) {
	b, alice, _ := pair(t)
	edit := func() {
		alice.connect().admin(alice.num, &mt.AdminMessage{Verb: &mt.AdminMessage_BeginEditSettings{BeginEditSettings: true}})
		want(t, "verdicts", alice.verdicts(alice.admin(alice.num, setOwner("Edited"))), "A:0")
		b.run(time.Minute)
		want(t, "in RAM", alice.do("get name"), "Edited")
	}
	edit()
	want(t, "restarts", alice.restarts, 0)
	alice.restart()
	want(t, "after a power cut", alice.do("get name"), "A")

	edit()
	alice.admin(alice.num, &mt.AdminMessage{Verb: &mt.AdminMessage_CommitEditSettings{CommitEditSettings: true}})
	b.run(7*time.Second - 1)
	want(t, "restarts before 7 s", alice.restarts, 1)
	b.run(1)
	want(t, "restarts and drops", [2]int{alice.restarts, alice.drops}, [2]int{2, 2})
	want(t, "the last frame", alice.frames[len(alice.frames)-1].GetRebooted(), true)
	want(t, "after the commit", alice.do("get name"), "Edited")
}

func TestARebootCanBeCancelled(t *testing.T) {
	b, alice, _ := pair(t)
	for _, seconds := range []int32{5, -1} {
		alice.connect().admin(alice.num, &mt.AdminMessage{Verb: &mt.AdminMessage_RebootSeconds{RebootSeconds: seconds}})
	}
	b.run(time.Minute)
	want(t, "restarts", alice.restarts, 0)
}

func TestSettingsThatTheSchemaLacksSurviveARestart(t *testing.T) {
	b, alice, _ := pair(t)
	display, carouselSecs := &mt.DisplayConfig{}, protowire.AppendVarint(protowire.AppendTag(nil, 3, protowire.VarintType), 42)
	display.ProtoReflect().SetUnknown(carouselSecs)
	alice.connect().admin(alice.num, &mt.AdminMessage{Verb: &mt.AdminMessage_SetConfig{SetConfig: &mt.Config{Group: &mt.Config_Display{Display: display}}}})
	b.run(time.Minute)
	want(t, "restarts", alice.restarts, 1)
	want(t, "kept", slices.ContainsFunc(alice.handshake(4), func(m *mt.FromRadio) bool {
		return string(wire.Marshal(m.GetConfig().GetDisplay())) == string(carouselSecs)
	}), true)
}

func TestRemoteAdminNeedsAnAdminKeyAndAFreshPasskey(t *testing.T) {
	b, alice, bob := pair(t)
	ask := func(m *mt.AdminMessage) string {
		id := alice.admin(bob.num, m)
		b.run(20 * time.Second)
		return alice.verdicts(id)
	}
	alice.connect()
	want(t, "without the admin key", ask(setOwner("Remote")), "B:37")
	bob.do(fmt.Sprintf("set security.admin_key %x", alice.PublicKey()))
	want(t, "without a passkey", ask(setOwner("Remote")), "B:36")
	change := setOwner("Remote")
	passkey := func() {
		ask(&mt.AdminMessage{Verb: &mt.AdminMessage_GetOwnerRequest{GetOwnerRequest: true}})
		answers := alice.packets(mt.Port_PORT_ADMIN)
		change.SessionPasskey = wire.Payload[mt.AdminMessage](answers[len(answers)-1].GetDecoded(), mt.Port_PORT_ADMIN).SessionPasskey
	}
	passkey()
	b.run(5 * time.Minute)
	want(t, "with an old passkey", ask(change), "B:36")
	passkey()
	// The firmware fails to encrypt its ACK of a private admin message. It answers the retry, unless it has restarted.
	ask(change)
	want(t, "restarts", bob.restarts, 1)
	want(t, "name", bob.do("get name"), "Remote")
}

func TestWhatANodeHasHeardReachesItsFlashOnceAMinute(t *testing.T) {
	b, alice, bob := pair(t)
	rename := func(name string) {
		bob.do("set name " + name)
		b.run(10 * time.Second)
		bob.do("advert")
		b.run(10 * time.Second)
	}
	rename("First")
	rename("Second")
	want(t, "known", strings.Contains(alice.do("nodes"), "Second"), true)
	alice.restart()
	want(t, "known after a power cut", strings.Contains(alice.do("nodes"), "First"), true)
}

func TestAWipedNodeHasANewKeyAndNoRegion(t *testing.T) {
	_, alice, _ := pair(t)
	key := string(alice.PublicKey())
	alice.powerOff()
	_ = alice.spec.Flash.Erase()
	alice.powerOn(nodes.Boot{})
	want(t, "the key is the old one", string(alice.PublicKey()) == key, false)
	_, err := alice.trySend(nodes.Outgoing{Text: "hello"})
	wantError(t, err, "no region")
}

func TestKeptStateKeepsTheAppsChangesAndFollowsTheFixtures(t *testing.T) {
	n := client("A")
	n.Channels, n.Commands = []*pb.Channel{{Name: "#old"}}, []string{"forget B"}
	b := start(t, "", n, client("B"))
	alice := b.named("A")
	want(t, "nodes", alice.do("nodes"), "0 nodes")
	alice.do("set name Changed")
	alice.powerOff()

	n = client("A")
	n.TxPowerDbm, n.Meshtastic = new(14.0), &pb.MeshtasticSettings{HopLimit: new(uint32(5))}
	kept := alice.Kept()
	b.mesh.Remove("A")
	alice.spec.Node = n
	alice.Driver = b.mesh.Add(alice.spec, host{alice})
	alice.powerOn(nodes.Boot{Provision: true, Kept: kept})
	want(t, "settings", alice.do("get name")+", "+alice.do("get lora.hop_limit")+", "+alice.do("channels"), "Changed, 5, 0 LongFast, hash 8")
}

func TestANodeCanBeBrokenThroughItsOwnInputs(t *testing.T) {
	b, alice, _ := pair(t)
	breakable := alice.Driver.(nodes.Breakable)
	succeed := func(err error) { want(t, "error", err, nil) }
	breakable.ShiftClock(24*time.Hour, succeed)
	breakable.FillContacts(0, succeed)
	b.run(10 * alice.latency())
	want(t, "clock", strings.HasPrefix(alice.do("clock"), "2036-09-02T00:00:0"), true)
	alice.Serve()
	for n := range 3 {
		host{alice}.Deliver(breakable.Stranger(n))
		host{alice}.Deliver(breakable.Backlog(n))
	}
	b.run(10 * alice.latency())
	listed := alice.do("nodes")
	want(t, "a full database takes in strangers", strings.HasPrefix(listed, "99 nodes") && strings.Contains(listed, "Stranger 3"), true)
	want(t, "backlog", len(alice.connect().packets(mt.Port_PORT_TEXT)), 3)
}

func TestTheConsoleNamesWhatIsWrong(t *testing.T) {
	_, alice, _ := pair(t)
	for line, part := range map[string]string{
		"nodse":                         `did you mean "nodes"`,
		"trace":                         "the command is: trace NODE",
		"trace Nobody":                  `no node "Nobody"`,
		"get radio":                     "not one of the groups",
		"get lora.hop_limt":             `did you mean "hop_limit"`,
		"set lora 3":                    "one field",
		"set lora.hop_limit many":       "lora.hop_limit",
		"set device.role boss":          "client_mute",
		"set owner.short_name too long": "a short one 4",
		"channel 9 AQ== x":              "slot",
		"channel 1 nokey x":             "needs a key",
		"position 91 0":                 "latitude",
		"set name a\nreboot":            "one line",
	} {
		_, err := alice.try(line)
		wantError(t, err, part)
	}
	want(t, "help", strings.Contains(alice.do("help"), "\ntrace NODE  "), true)
}

// FuzzStream gives a node any bytes, cut anywhere, and any bytes as a frame and as an admin message.
func FuzzStream(f *testing.F) {
	f.Add([]byte{0x94, 0xC3, 0x02, 0x01, 0x94, 0x94, 0xC3, 0, 2, 0x18, 1}, 3)
	f.Add(wire.Marshal(wire.ToNode(wire.Decoded(0, wire.Broadcast, 1, text("hello")))), 0)
	f.Add(wire.Marshal(&mt.AdminMessage{Verb: &mt.AdminMessage_SetChannel{SetChannel: &mt.Channel{}}}), 1)
	f.Add(wire.Marshal(&mt.AdminMessage{Verb: &mt.AdminMessage_FactoryResetDevice{FactoryResetDevice: 1}}), 1)
	f.Add(wire.Marshal(&mt.AdminMessage{Verb: &mt.AdminMessage_SetConfig{SetConfig: &mt.Config{Group: &mt.Config_Lora{
		Lora: &mt.LoRaConfig{Bandwidth: 1, SpreadFactor: 12, CodingRate: 8, Region: 1, TxEnabled: true, HopLimit: 99, FrequencyOffset: -902},
	}}}}), 1)
	f.Fuzz(func(t *testing.T, data []byte, cut int) {
		b, alice, _ := pair(t)
		alice.connect().post(alice.num, &mt.Data{Portnum: mt.Port_PORT_ADMIN, Payload: data[:min(len(data), 400)]})
		frame := wire.Wrap(data[:min(len(data), wire.MaxFrame)])
		alice.FromApp(frame)
		b.decoder.Frame("A", frame, true)
		b.decoder.Frame("A", frame, false)
		cut = min(max(cut, 0), len(data))
		alice.FromApp(data[:cut])
		alice.FromApp(data[cut:])
		b.run(time.Minute)
		alice.Attach()
		want(t, "a new client's handshake ends", slices.ContainsFunc(alice.handshake(8), func(m *mt.FromRadio) bool { return m.GetConfigCompleteId() == 8 }), true)
	})
}
