package apps

import (
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// TestOnMeshtasticd leaves out the tests whose app is answered while the clock is paused.
func TestOnMeshtasticd(t *testing.T) {
	testenv.OnMeshtasticd(t,
		TestThePythonLibraryTalksAcrossTwoRelaysAndItsSettingsSurviveAReboot,
		TestThePythonCommandLineDoesTheSame,
		TestTheJavaScriptLibraryTalksAcrossTwoRelays,
		TestTheShippedTownPassesItsAssertionsAndRunsTheSameTwice,
		TestAServedNodeAttachesAsARealRadioAndIsLeftAsItWas,
		TestConferenceStressHoldsItsRateIntoThePythonLibrary,
		TestAnAppIsToldWhyItsDirectMessageFailed,
		TestATraceShowsThatLocalOnlyRefusesAForeignPacketAndRelaysItsRetry,
		TestPytakReceivesTheSquadAndIsHeardAcrossTheMesh,
		TestARunWithLoadAndACoTClientReplaysExactlyAndItsRecordingCanBePlayed,
	)
}

func TestMeshtasticdGivesOneDigestInTwentyRunsWithARebootAndMixesWithModels(t *testing.T) {
	t.Parallel()
	daemon, ctx := benchtest.DaemonIn(t, t.TempDir()), t.Context()
	must(daemon.Firmware.Import(ctx, &pb.FirmwareImportRequest{Path: testenv.Meshtasticd(t)}))
	mesh := meshbench.NewMesh("line").Companion("A", "B").Repeater("R1", "R2").Chain(8, "A", "R1", "R2", "B")
	mesh.Protocol, mesh.Nodes[3].Firmware = "meshtastic", "builtin"
	digests := map[string]bool{}
	for range 20 {
		wb := must(daemon.Open(ctx, meshbench.Definition(mesh.Fixture), meshbench.Paused()))
		must(wb.Console.Type(ctx, &pb.TypeRequest{Node: "R1", Command: "reboot"}))
		check(t, wb.Advance(ctx, 10*time.Second))
		check(t, wb.Node("A").Send(ctx, "B", "secret"))
		check(t, wb.RunUntil(ctx, time.Minute, meshbench.Acked("secret")))
		firmware, model := must(wb.Node("R1").State(ctx)), must(wb.Node("R2").State(ctx))
		if firmware.GetRestarts() != 1 || firmware.GetTraits().GetModelled() || !model.GetTraits().GetModelled() {
			t.Fatalf("the routers are %v and %v", firmware, model)
		}
		about := must(wb.Describe(ctx))
		digests[about.GetDigest()+about.GetAppDigest()] = true
		check(t, wb.Close())
	}
	if len(digests) != 1 {
		t.Errorf("the digests are %v", digests)
	}
}

func TestMeshtasticdShowsFaultsToItsAppAndShutsDownWithoutFailing(t *testing.T) {
	t.Parallel()
	w := quietTownOn(t, testenv.Meshtasticd(t), meshbench.Paused())
	addr := w.serve("Alice", overTCP)
	w.fault(`"kind":"full_contacts"`)
	w.fault(`"kind":"backlog","count":7`)
	check(t, w.Advance(t.Context(), 10*time.Second))
	check(t, w.Pace(t.Context(), 20))
	a := dial(t, addr)
	me := a.handshake(1)[0].GetMyInfo()
	if me.GetNodedbCount() != 100 {
		t.Errorf("got %v", me)
	}
	for range 7 {
		a.until(func(m *mt.FromRadio) bool { return m.GetPacket().GetDecoded().GetPortnum() == mt.Port_PORT_TEXT })
	}

	const shutdownSeconds = 98
	shutdown := protowire.AppendVarint(protowire.AppendTag(nil, shutdownSeconds, protowire.VarintType), 1)
	a.send(wire.ToNode(wire.Decoded(0, me.GetMyNodeNum(), 1, &mt.Data{Portnum: mt.Port_PORT_ADMIN, Payload: shutdown})))
	a.until(func(*mt.FromRadio) bool { return false })
	if state := must(w.Node("Alice").State(t.Context())); state.GetPowered() || state.GetFailure() != "" {
		t.Errorf("after a shutdown it is %v", state)
	}
}
