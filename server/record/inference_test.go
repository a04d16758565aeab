package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// randomSetting returns a console line that bears on relaying, or that looks as if it did.
func randomSetting(random *rand.Rand) string {
	region := pick(random, "*", "sco", "sco", "sc", "fif")
	return pick(random,
		"set repeat "+pick(random, "on", "on", "on", "off", "offf"),
		"set flood.max"+pick(random, " ", ".advert ", ".unscoped ")+pick(random, "1", "1", "1", "2", "64", "65", "3x"),
		"set loop.detect "+pick(random, "off", "minimal", "moderate", "strict", "strict", "bad"),
		"region "+pick(random, "put ", "allowf ", "allowf ", "denyf ", "remove ", "default ", "def fif ")+region,
		"region save",
	)
}

// What is inferred for real firmware must be what a model reports, however its settings came to be.
func TestInferenceNeverContradictsTheModel(t *testing.T) {
	ctx, counts := t.Context(), map[nodes.Reason]int{}
	daemon := benchtest.DaemonIn(t, t.TempDir())
	store := must(record.NewStore(t.TempDir(), record.Limits{}))
	defer store.Close()
	relays := []string{"R1", "R2", "R3", "R4", "Room", "Sensor"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		mesh := meshbench.NewMesh("random").Companion("Ann").Companion("Ben")
		mesh.Repeater("R1").Repeater("R2").Repeater("R3").Repeater("R4")
		mesh.Nodes = append(mesh.Nodes,
			&pb.Node{Name: "Room", Role: pb.Role_ROLE_ROOM}, &pb.Node{Name: "Sensor", Role: pb.Role_ROLE_SENSOR})
		mesh.Chain(8, "Ann", "R1", "R2", "R3", "Ben").Chain(8, "Ann", "R4", "Room", "R2", "Sensor", "Ben")
		wb := benchtest.Open(t, daemon,
			meshbench.Definition(mesh.Fixture), meshbench.Firmware("builtin"), meshbench.Seed(seed+1))
		// Any line may be refused or go unanswered, which is part of the test.
		say := func(node, line string) { _, _ = wb.Node(node).Console().Ask(ctx, line, 1000) }
		say("Ann", "login R1 password")
		say("Ann", "login R4 password")
		for i := range 60 {
			switch from, relay := pick(random, "Ann", "Ben"), pick(random, relays...); random.IntN(10) {
			case 0, 1, 2:
				say(relay, randomSetting(random))
			case 3:
				say(from, "cmd "+pick(random, "R1", "R4")+" "+randomSetting(random))
			case 4:
				say(relay, pick(random, "reboot", "advert", "advert"))
			case 5:
				say(from, "scope "+pick(random, "*", "*", "sco", "fif"))
			case 6, 7:
				say(from, fmt.Sprint("msg ", pick(random, "Ann", "Ben", "Room"), " ", i))
			default:
				say(from, fmt.Sprint("public ", i))
			}
			if err := wb.Advance(ctx, time.Duration(random.IntN(6000))*time.Millisecond); err != nil {
				t.Fatal(err)
			}
		}
		path := must(wb.Recorder.Describe(ctx, &pb.RecorderDescribeRequest{})).GetRecording().GetPath()
		if err := wb.Close(); err != nil {
			t.Fatal(err)
		}
		if found := must(store.Open(path)).Compare(ctx, counts); len(found) > 0 {
			t.Errorf("seed %d:\n%s", seed, strings.Join(found, "\n"))
		}
	}
	for _, why := range []nodes.Reason{
		nodes.Companion, nodes.RepeatOff, nodes.Addressed, nodes.NotNextHop, nodes.PathEnded,
		nodes.FloodMax, nodes.FloodMaxUnscoped, nodes.RegionDenied,
	} {
		if counts[why] == 0 {
			t.Errorf("no run had the reason %q", nodes.Words(why))
		}
	}
}
