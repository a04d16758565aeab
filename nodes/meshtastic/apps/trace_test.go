package apps

import (
	"regexp"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestATraceShowsThatLocalOnlyRefusesAForeignPacketAndRelaysItsRetry(t *testing.T) {
	t.Parallel()
	mesh := meshbench.NewMesh("club").Companion("A", "B", "Local", "Mute").Chain(0, "Mute", "A", "Local", "B")
	mesh.Protocol = "meshtastic"
	for _, member := range mesh.Nodes[:2] {
		member.Channels = []*pb.Channel{{Name: "#club"}}
	}
	mesh.Nodes[2].Commands = []string{"set device.rebroadcast_mode local_only"}
	daemon, firmware := benchtest.DaemonIn(t, t.TempDir()), meshbench.Firmware(testenv.MeshtasticFirmware(t))
	w := town{benchtest.Open(t, daemon, meshbench.Definition(mesh.Fixture), firmware, meshbench.Paused()), t, daemon}
	w.console("Mute", "set device.role client_mute")
	check(t, w.Advance(t.Context(), 20*time.Second))
	must(w.Console.Send(t.Context(), &pb.SendRequest{Node: "A", Channel: "#club", Text: "hello"}))
	check(t, w.Advance(t.Context(), 30*time.Second))

	trace := must(w.Recorder.Trace(t.Context(), &pb.TraceRequest{Text: "hello"})).GetText()
	for _, want := range []string{
		`Mute: .*it is set not to relay`,
		`Local: .*its rebroadcast mode leaves out such packets(?s:.*)A sent it at (?s:.*)Local: forwarded at `,
	} {
		if !regexp.MustCompile(want).MatchString(trace) {
			t.Errorf("want %s in\n%s", want, trace)
		}
	}
}
