//go:build unix

package native_test

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The test binary is also a build, whose node does as its UART tells it, and a daemon to be killed.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "--bridge":
		os.Exit(bridge.Main(os.Args[1:], puppetBoard(), func(seed uint32) engine.Node { return &puppet{seed: seed} }))
	case len(os.Args) > 1 && os.Args[1] == "daemon":
		beDaemon(os.Args[2], os.Args[3])
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/meshbenchd/meshbench/internal/child.spawnForever"))
}

// laterChipFile, on a puppet's flash, holds the features of its board in one byte.
const laterChipFile = "features"

func puppetBoard() bridge.Board {
	features, _ := os.ReadFile(laterChipFile)
	return bridge.Board{Features: bridge.Features(append(features, 0)[0])}
}

type puppet struct {
	port   engine.Port
	seed   uint32
	events []string
	lines  int // still to print, one each millisecond
}

func (p *puppet) Boot(port engine.Port) error {
	p.port = port
	port.Tune(wire.DefaultRadio)
	return nil
}

func (p *puppet) Halt()                              {}
func (p *puppet) Detect(time.Duration)               {}
func (p *puppet) Lose(time.Duration, *engine.Packet) { p.events = append(p.events, "lost") }
func (p *puppet) Sent(time.Duration)                 { p.events = append(p.events, "sent") }

func (p *puppet) Receive(_ time.Duration, packet *engine.Packet, _ engine.Signal) {
	p.events = append(p.events, fmt.Sprintf("%x", packet.Data))
}

func (p *puppet) Advance(now time.Duration) error {
	if p.lines == 0 {
		p.port.Transmit(flood(0).OnAir())
		return nil
	}
	p.port.Print(append(bytes.Repeat([]byte{'.'}, 175), '\n'))
	if p.lines--; p.lines > 0 {
		p.port.Wake(now + time.Millisecond)
	}
	return nil
}

func (p *puppet) Write(now time.Duration, data []byte) {
	say := func(a ...any) { p.port.Print(fmt.Appendln(nil, a...)) }
	command, rest, _ := strings.Cut(string(data), " ")
	n, _ := strconv.Atoi(rest)
	switch command {
	case "pid":
		say(os.Getpid())
	case "echo":
		say(rest)
	case "seed":
		say(p.seed)
	case "events":
		say(strings.Join(p.events, " "))
	case "busy":
		say(p.port.Active())
	case "save":
		say(os.WriteFile("saved", []byte(rest), 0o600))
	case "tune":
		p.port.Tune(wire.Radio(rf.MHz(915), rf.KHz(250), n, 8))
		say("tuned")
	case "print":
		p.lines = n
		p.port.Wake(now)
	case "send":
		p.port.Wake(now + time.Duration(n)*time.Millisecond)
		say("queued")
	case "crash":
		fmt.Fprintln(os.Stderr, "assertion failed")
		os.Exit(7)
	case "exit":
		os.Exit(0)
	case "sleep":
		time.Sleep(time.Hour)
	case "spin":
		for time.Now().Year() > 0 {
			n++
		}
	}
}

func flood(n byte) wire.Packet {
	return wire.Packet{Route: wire.RouteFlood, Type: wire.TypeAck, Payload: []byte{n, 0, 0, 0}}
}

func config(path, dir string) native.Config {
	return native.Config{Path: path, Spec: &nodes.Spec{Node: &pb.Node{Name: "a", Role: pb.Role_ROLE_REPEATER}, Flash: nodes.Disk(dir)}}
}

func puppetConfig(t testing.TB) native.Config {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	return config(self, t.TempDir())
}

func boot(t testing.TB, c native.Config) *engine.Rig {
	t.Helper()
	rig, err := engine.Boot(native.New(c))
	must(t, err)
	t.Cleanup(rig.Halt)
	return rig
}

// ask returns the line that some input is answered with, which must come within 3 ms.
func ask(t testing.TB, rig *engine.Rig, input string) string {
	t.Helper()
	rig.Output = nil
	rig.Write([]byte(input))
	ok, err := rig.RunUntil(3*time.Millisecond, func() bool { return bytes.HasSuffix(rig.Output, []byte("\n")) })
	must(t, err)
	if !ok {
		t.Fatalf("%q was answered with %q", input, rig.Output)
	}
	return strings.TrimSpace(string(rig.Output))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func failsWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}
