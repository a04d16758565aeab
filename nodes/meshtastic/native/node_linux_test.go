package native

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// standIn boots testdata/standin.py as a node.
func standIn(t *testing.T, seed uint64) *engine.Rig {
	t.Helper()
	spec := &nodes.Spec{Node: &pb.Node{Name: "A"}, Seed: seed, Flash: nodes.Disk(t.TempDir())}
	spec.Program = testenv.Tool(t, "python")
	n, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	script, _ := filepath.Abs("testdata/standin.py")
	n.(*node).program.Args = []string{"-I", "-S", "-B", script}
	rig, err := engine.Boot(n)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rig.Halt)
	return rig
}

func tell(t *testing.T, rig *engine.Rig, text string) {
	t.Helper()
	rig.Write([]byte(text))
	if err := rig.Run(time.Second); err != nil {
		t.Fatal(err)
	}
}

func TestRunningAheadDelaysNeitherTheAppsBytesNorAPacket(t *testing.T) {
	const poll = 11 * time.Millisecond // the stand-in's, and a step
	rig := standIn(t, 1)
	tell(t, rig, "connect")
	for i := range 20 {
		_ = rig.Run(time.Duration(i) * 13 * time.Millisecond)
		rig.Transmitted, rig.Output = nil, nil
		written := rig.Now()
		tell(t, rig, "ping")
		if sent := rig.Transmitted; len(sent) != 1 || string(sent[0].Data) != "ping" || sent[0].At > written+poll {
			t.Fatalf("after a write at %v it sent %v", written, sent)
		}
		if err := rig.Deliver([]byte("pong"), engine.Signal{}); err != nil {
			t.Fatal(err)
		}
		if err := rig.Run(poll); err != nil || string(rig.Output) != "pong" {
			t.Fatalf("the app has %q: %v", rig.Output, err)
		}
	}
}

func TestRandomNumbersFollowTheSeedAndGoOnAfterARestart(t *testing.T) {
	draw := func(rig *engine.Rig) []byte {
		tell(t, rig, "random")
		return rig.Transmitted[0].Data
	}
	rig := standIn(t, 1)
	first := draw(rig)
	if !bytes.Equal(first, draw(standIn(t, 1))) || bytes.Equal(first, draw(standIn(t, 2))) {
		t.Error("the numbers do not follow the seed")
	}
	tell(t, rig, "reboot")
	if rig.Reboots != 1 {
		t.Fatalf("it asked for %d restarts", rig.Reboots)
	}
	if err := rig.Cycle(); err != nil {
		t.Fatal(err)
	}
	if bytes.Equal(first, draw(rig)) {
		t.Error("the numbers start over")
	}
}

func TestReportsACrashAndAHang(t *testing.T) {
	for text, want := range map[string]string{
		"crash": `the firmware ended (exit status 1); its last output was "out of cheese"`,
		"hang":  "the firmware hangs",
	} {
		rig := standIn(t, 1)
		rig.Write([]byte(text))
		if err := rig.Run(time.Second); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIdlingSkipsTheFirmwaresTimeOnceItsPacketIsOut(t *testing.T) {
	rig := standIn(t, 1)
	tell(t, rig, "connect")
	rig.Transmitted = nil
	rig.Write([]byte("ping"))
	if err := rig.Idle(1000 * time.Hour); err != nil { // far more than could be run pass by pass
		t.Fatal(err)
	}
	_ = rig.Run(time.Second)
	tell(t, rig, "pong")
	if sent := rig.Transmitted; len(sent) != 2 || string(sent[1].Data) != "pong" {
		t.Errorf("it sent %v", sent)
	}
}

func TestPacketsThatComePastTheAirAtOnceAreAllReadInOrder(t *testing.T) {
	rig := standIn(t, 1)
	tell(t, rig, "connect")
	for _, packet := range []string{"one ", "two ", "three"} {
		rig.Node().Detect(rig.Now())
		rig.Node().Receive(rig.Now(), &engine.Packet{Data: []byte(packet)}, engine.Signal{})
	}
	if err := rig.Run(time.Second); err != nil || string(rig.Output) != "one two three" {
		t.Fatalf("the app has %q: %v", rig.Output, err)
	}

	rig.Write([]byte("shutdown"))
	if err := rig.Run(time.Second); !errors.Is(err, nodes.ErrSwitchedOff) {
		t.Errorf("a shutdown gives %v", err)
	}
}
