// Package looptest has what the tests of the loops and of the Android driver share.
package looptest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The tests' deadlines.
const (
	Ample = 2 * time.Minute // which a slow machine keeps
	Brief = 2 * time.Second // for a wait that is meant to be in vain
)

// Spec returns a mesh in which Alice reaches Bob through Hill, at 20 times real time.
func Spec(protocol, firmware string) *pb.SessionSpec {
	mesh := meshbench.NewMesh("valley").Companion("Alice", "Bob").Repeater("Hill").Chain(8, "Alice", "Hill", "Bob")
	mesh.Protocol = protocol
	if protocol == "meshtastic" {
		mesh.Nodes[0].Commands, mesh.Nodes[1].Commands = []string{"idle off"}, []string{"idle off"}
	}
	return &pb.SessionSpec{
		Definition: mesh.Fixture,
		Firmware:   firmware,
		Live:       true,
		Pacing:     &pb.Pacing{Clock: pb.Clock_CLOCK_PACED, Speed: 20},
	}
}

// Example returns the path of a file in examples/e2e.
func Example(name string) string { return filepath.Join(testenv.Root(), "examples", "e2e", name) }

// Run runs a plan in a daemon of its own.
func Run(t *testing.T, spec *pb.SessionSpec, plan e2e.Plan) *pb.LoopsResult {
	t.Helper()
	plan.Out = t.TempDir()
	result, err := e2e.Run(t.Context(), benchtest.DaemonIn(t, t.TempDir()), spec, plan)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Expect checks the verdicts, given as `inbound PASS, tak SKIP`, and shows the evidence where they differ.
func Expect(t *testing.T, result *pb.LoopsResult, want string) {
	t.Helper()
	var got []string
	for _, l := range result.GetLoops() {
		got = append(got, strings.Join(strings.Fields(e2e.Line(l))[1:3], " "))
	}
	if strings.Join(got, ", ") == want {
		return
	}
	for _, l := range result.GetLoops() {
		log, _ := os.ReadFile(filepath.Join(l.GetFolder(), "app.log"))
		t.Logf("%s\n%s\n%s\n%s", e2e.Line(l), l.GetDetail(), strings.Join(l.GetSteps(), "\n"), log)
	}
	t.Fatalf("got %s, want %s", strings.Join(got, ", "), want)
}

// Evidence returns a file of a failure's folder.
func Evidence(t *testing.T, l *pb.LoopResult, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(l.GetFolder(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Contains checks that a text has each of the parts.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
