package chaos_test

import (
	"bytes"
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/clients/go/workflows/chaos"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// user runs commands in a directory and a home of their own.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user { return user{t, t.TempDir(), testenv.UserEnv(t)} }

func (u user) run(program string, args ...string) (stdout []byte, status int) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.dir, u.env, &stderr
	stdout, err := cmd.Output()
	u.t.Logf("%v: %v\n%s", cmd, err, stderr.Bytes())
	return stdout, cmd.ProcessState.ExitCode()
}

func (u user) chaos(args ...string) *pb.ChaosResult {
	u.t.Helper()
	out, status := u.run(testenv.Program(u.t, "meshctl"), append([]string{"chaos", "--json"}, args...)...)
	result := &pb.ChaosResult{}
	if ok(u.t, codec.Unmarshal(out, result)); result.GetPassed() != (status == 0) {
		u.t.Errorf("the exit status is %d", status)
	}
	return result
}

func TestWithNoHintItFindsThatMeshcoreJSHangsOnDebugText(t *testing.T) {
	t.Parallel()
	packages := testenv.Node(t, "testdata/client.mjs").Dir
	u := newUser(t)
	// The printed command must hold up under a name like this.
	const script = "it's a $test.mjs"
	source, err := os.ReadFile("testdata/client.mjs")
	ok(t, err)
	ok(t, os.WriteFile(filepath.Join(u.dir, script), source, 0o666))

	result := u.chaos("--fixture", "pair", "--seeds", "1..200", "--jobs", "4", "--", testenv.Tool(t, "node"), script, packages)
	failure := result.GetFailure()
	if len(failure.GetFaults()) != 1 || failure.GetFaults()[0].GetDebugText() == nil {
		t.Fatalf("got %v", result)
	}
	t.Logf("seed %d, from %d faults, in %d runs and %.0f s", failure.GetSeed(), len(failure.GetSchedule()), result.GetRuns(), result.GetWallS())
	if out, status := u.run("sh", "-c", failure.GetCommand()); status != 1 || !bytes.Contains(out, []byte("still running after")) {
		t.Errorf("%s ends with %d:\n%s", failure.GetCommand(), status, out)
	}
}

// MESHBENCH_TEST_SEEDS=1..200 runs more of them.
func TestTheExampleBotSurvivesEveryGroupOfFaults(t *testing.T) {
	t.Parallel()
	seeds, example := cmp.Or(os.Getenv("MESHBENCH_TEST_SEEDS"), "1..4"), filepath.Join(testenv.Root(), "examples", "bot")
	want, err := workflows.ParseSeeds(seeds)
	ok(t, err)
	result := newUser(t).chaos("--fixture", filepath.Join(example, "mesh.yaml"), "--speed", "10", "--survive", "all", "--seeds", seeds,
		"--", testenv.Tool(t, "python"), filepath.Join(example, "converse.py"))
	if !result.GetPassed() || int(result.GetSeedsPassed()) != len(want) {
		t.Errorf("%d passed; then %v", result.GetSeedsPassed(), result.GetFailure())
	}
}

func TestEveryKindThatIsDrawnCanBeCausedAndSurvivesBeingWrittenDown(t *testing.T) {
	t.Parallel()
	daemon := benchtest.DaemonIn(t, t.TempDir())
	kinds, err := chaos.Kinds([]string{"all", "wipe_flash"}, nil)
	ok(t, err)
	for _, protocol := range []string{"meshcore", "meshtastic"} {
		mesh := meshbench.NewMesh("two").Companion("Alice", "Bob").Chain(8, "Alice", "Bob")
		mesh.Protocol = protocol
		for seed, kind := range kinds {
			faults := chaos.Space{Kinds: []string{kind}, Nodes: []string{"Alice"}, Window: time.Second}.Schedule(uint64(seed))[:1]
			text, err := fixtures.Encode(chaos.Fixture(workflows.Plan{Spec: &pb.SessionSpec{Definition: mesh.Fixture}}, faults), false)
			ok(t, err)
			wb, err := daemon.Open(t.Context(), meshbench.Spec(&pb.SessionSpec{Text: string(text)}), meshbench.Paused())
			ok(t, err)
			addr, err := wb.Node("Alice").Serve(t.Context())
			ok(t, err)
			conn, err := net.Dial("tcp", addr) // an error is a fault that has struck already
			if err == nil {
				defer conn.Close()
			}
			testenv.Eventually(t, "the app", func() bool { return wb.Assert(t.Context(), meshbench.Attached("Alice", 1)) == nil })
			ok(t, wb.Advance(t.Context(), 10*time.Second))
			events, err := wb.Recorder.Events(t.Context(), &pb.Query{Type: "fault|warning"})
			if ok(t, err); !strings.Contains(events.String(), faults[0].GetId()) || strings.Contains(events.String(), "warning") {
				t.Errorf("%s on %s: %v", kind, protocol, events)
			}
			ok(t, wb.Close())
		}
	}
}
