package apps

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const overTCP = pb.EndpointKind_ENDPOINT_KIND_TCP

func eachTransport(t *testing.T, test func(t *testing.T, w town, addr string)) {
	t.Parallel()
	for name, kind := range map[string]pb.EndpointKind{"tcp": overTCP, "pty": pb.EndpointKind_ENDPOINT_KIND_SERIAL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := quietTown(t, meshbench.Speed(20))
			test(t, w, w.serve("Alice", kind))
		})
	}
}

func TestThePythonLibraryTalksAcrossTwoRelaysAndItsSettingsSurviveAReboot(t *testing.T) {
	eachTransport(t, func(t *testing.T, w town, addr string) {
		library := func(step string) *exec.Cmd { return testenv.Python(t, "testdata/library.py", step, addr) }
		expect(t, library("talk"), "firmware 2.", everyone, "direct NONE", "route Church Tower, Water Tower", "broadcast NONE")
		w.bothArrive()
		// The client is given time to leave before the restart throws it off.
		check(t, w.Pace(t.Context(), 0.1))
		expect(t, library("configure"))
		check(t, w.Pace(t.Context(), 20))
		w.awaitRestarts(1)
		expect(t, library("inspect"), "settings 5 77")
	})
}

func TestThePythonCommandLineDoesTheSame(t *testing.T) {
	eachTransport(t, func(t *testing.T, w town, addr string) {
		cli := func(args ...string) *exec.Cmd {
			flag := "--host"
			if addr[0] == '/' {
				flag = "--port"
			}
			return exec.CommandContext(t.Context(), testenv.Tool(t, "meshtastic"), append([]string{flag, addr}, args...)...)
		}
		bob := wire.ID(wire.NodeNum(w.Started().GetSeed(), "Bob"))
		expect(t, cli("--nodes"), "Weather Station", "56.3102°", bob)
		expect(t, cli("--sendtext", "for Bob only", "--dest", bob, "--ack"), "ACK")
		check(t, w.RunUntil(t.Context(), time.Minute, meshbench.Acked("for Bob only")))
		expect(t, cli("--traceroute", bob), bob+" (7.0dB)")
		expect(t, cli("--sendtext", "for everyone"))
		w.bothArrive()
		check(t, w.Pace(t.Context(), 0.1))
		expect(t, cli("--set", "device.role", "CLIENT_MUTE"))
		check(t, w.Pace(t.Context(), 20))
		w.awaitRestarts(1)
		expect(t, cli("--get", "device.role"), "device.role: 1")
	})
}

func TestTheJavaScriptLibraryTalksAcrossTwoRelays(t *testing.T) {
	t.Parallel()
	w := quietTown(t, meshbench.Speed(20))
	expect(t, testenv.Node(t, "testdata/core.mjs", w.serve("Alice", overTCP)), everyone, "direct 0", "broadcast acknowledged")
	w.bothArrive()
}

// The apps' steps and limits are from their source; neither app is run. The clock is paused, so every
// answer comes in no simulated time, inside the tightest of their timeouts.
func TestThePhoneAppsHandshakesEnd(t *testing.T) {
	t.Parallel()
	heartbeat := &mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{Heartbeat: &mt.Heartbeat{Nonce: 2}}}
	status := func(m *mt.FromRadio) bool { return m.GetQueueStatus().GetFree() > 0 }
	for name, opening := range map[string][]byte{"android": {0x94, 0x94, 0x94, 0x94}, "apple": nil} {
		t.Run(name, func(t *testing.T) {
			w := quietTown(t, meshbench.Paused())
			a := dial(t, w.serve("Alice", overTCP))
			must(a.Write(opening))
			a.send(heartbeat)
			a.until(status)
			config := a.handshake(wire.OnlyConfig)
			me, version := config[0].GetMyInfo(), config[3].GetMetadata().GetFirmwareVersion()
			if me.GetMinAppVersion() != 30200 || len(me.GetDeviceId()) != 16 || !regexp.MustCompile(`^2\.7\.\d\d?\.\w+$`).MatchString(version) {
				t.Errorf("the app would refuse %v with firmware %q", me, version)
			}
			if !slices.ContainsFunc(config, func(m *mt.FromRadio) bool { return m.GetConfig().GetLora().GetRegion() == mt.Region_REGION_EU_868 }) {
				t.Error("the app would ask for a region")
			}
			a.send(heartbeat)
			a.until(status)
			if nodes := a.handshake(wire.OnlyNodes); len(nodes)-1 != int(me.GetNodedbCount()) || nodes[0].GetNodeInfo().GetNum() != me.GetMyNodeNum() {
				t.Errorf("%d nodes were announced, and these came: %v", me.GetNodedbCount(), nodes)
			}
			for id, m := range []*mt.AdminMessage{
				{Verb: &mt.AdminMessage_SetTimeOnly{SetTimeOnly: 2_000_000_000}},
				{Verb: &mt.AdminMessage_GetOwnerRequest{GetOwnerRequest: true}},
				{Verb: &mt.AdminMessage_GetCannedMessageModuleMessagesRequest{GetCannedMessageModuleMessagesRequest: true}},
				{Verb: &mt.AdminMessage_GetRingtoneRequest{GetRingtoneRequest: true}},
			} {
				data, id := wire.Carry(mt.Port_PORT_ADMIN, m), uint32(id+1)
				data.WantResponse = true
				a.send(wire.ToNode(wire.Decoded(0, me.GetMyNodeNum(), id, data)))
				frames := a.until(func(m *mt.FromRadio) bool { return m.GetPacket().GetDecoded().GetRequestId() == id })
				answer := frames[len(frames)-1].GetPacket()
				passkey := wire.Payload[mt.AdminMessage](answer.GetDecoded(), mt.Port_PORT_ADMIN).GetSessionPasskey()
				if frames[0].GetQueueStatus().GetMeshPacketId() != id || answer.GetRxTime() != 2_000_000_000 || id > 1 && len(passkey) != 8 {
					t.Errorf("%v: got %v", m, frames)
				}
			}
		})
	}
}

func TestASecondClientARestartAndLongSilenceEachEndATCPConnection(t *testing.T) {
	t.Parallel()
	w := quietTown(t, meshbench.Paused())
	addr := w.serve("Alice", overTCP)
	for _, cause := range []func(){
		func() { dial(t, addr) },
		func() { check(t, w.Node("Alice").Restart(t.Context())) },
		func() {
			must(w.Console.Type(t.Context(), &pb.TypeRequest{Node: "Alice", Command: "idle 15m"}))
			check(t, w.Pace(t.Context(), 1e5))
		},
	} {
		a := dial(t, addr)
		a.handshake(1)
		cause()
		a.until(func(*mt.FromRadio) bool { return false })
	}
}

func TestTheShippedTownPassesItsAssertionsAndRunsTheSameTwice(t *testing.T) {
	t.Parallel()
	daemon := benchtest.DaemonIn(t, t.TempDir())
	span := 3 * time.Hour
	if testenv.MeshtasticFirmware(t) != "builtin" {
		span = 4 * time.Minute
	}
	digest := func() string {
		wb := benchtest.Open(t, daemon, meshbench.Fixture("meshtastic-town"), meshbench.Firmware(testenv.MeshtasticFirmware(t)))
		check(t, wb.Advance(t.Context(), span))
		check(t, wb.Assert(t.Context()))
		check(t, wb.Node("Alice").Send(t.Context(), "Echo", "marco"))
		must(wb.Node("Alice").Await(t.Context(), "marco", time.Minute))
		return must(wb.Describe(t.Context())).GetDigest()
	}
	if first, second := digest(), digest(); first != second {
		t.Errorf("the digests are %s and %s", first, second)
	}
}

func TestAServedNodeAttachesAsARealRadioAndIsLeftAsItWas(t *testing.T) {
	eachTransport(t, func(t *testing.T, w town, addr string) {
		ctx := t.Context()
		check(t, w.Node("Carol").Send(ctx, "Alice", "before you came"))
		check(t, w.RunUntil(ctx, time.Minute, meshbench.Acked("before you came")))
		check(t, w.Advance(ctx, 10*time.Second)) // for its flood to end
		desk := benchtest.Open(t, w.daemon, meshbench.Definition(&pb.Fixture{
			Protocol: "meshtastic", Nodes: []*pb.Node{{Name: "Other", Role: pb.Role_ROLE_COMPANION}},
		}))
		request := &pb.AttachRequest{Addr: addr}
		if addr[0] == '/' {
			request = &pb.AttachRequest{Port: addr}
		}
		radio := must(desk.Host.Attach(ctx, request))
		if key := must(w.Node("Alice").State(ctx)).GetPublicKey(); radio.GetPublicKey() != key {
			t.Errorf("the radio is %v, and Alice's key %s", radio, key)
		}
		must(desk.Node("Radio").Await(ctx, "before you came", time.Minute))
		check(t, desk.Node("Radio").Send(ctx, "Bob", "from the desk"))
		check(t, desk.RunUntil(ctx, time.Minute, meshbench.Acked("from the desk")))
		w.arrives("from the desk")

		a := dial(t, must(desk.Node("Radio").Serve(ctx)))
		a.handshake(1)
		a.until(func(m *mt.FromRadio) bool {
			return string(m.GetPacket().GetDecoded().GetPayload()) == "before you came"
		})
		for _, frame := range must(w.Recorder.Frames(ctx, &pb.Query{Node: "Alice", Direction: pb.Direction_DIRECTION_TO_NODE})).GetFrames() {
			if slices.ContainsFunc(frame.GetFields(), func(f *pb.Field) bool { return f.GetValue() == "admin" }) {
				t.Errorf("the radio was sent %v", frame)
			}
		}
	})
}
