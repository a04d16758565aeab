package chaos_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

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

	result := u.chaos("--fixture", "pair", "--seeds", "1..200", "--jobs", "4", "--fail-fast", "--", testenv.Tool(t, "node"), script, packages)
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
	if !result.GetPassed() || int(result.GetSeedsPassed())+len(result.GetInconclusiveSeeds()) != len(want) {
		t.Errorf("%d passed; then %v", result.GetSeedsPassed(), result.GetFailure())
	}
}

// placed returns a mesh whose positions decide: Alice, Bob and Hill are each a kilometre from the next.
func placed(protocol string) *pb.Fixture {
	mesh := meshbench.NewMesh("two").Companion("Alice", "Bob").Repeater("Hill")
	for i, n := range mesh.Nodes {
		n.Lat, n.Lon = new(56+0.009*float64(i)), new(-3.0)
	}
	mesh.Protocol = protocol
	return mesh.Fixture
}

func survey(t *testing.T, daemon *meshbench.Workbench, f *pb.Fixture) *pb.FaultSiteResponse {
	wb := benchtest.Open(t, daemon, meshbench.Definition(f), meshbench.Paused())
	_, err := wb.Node("Alice").Serve(t.Context())
	ok(t, err)
	site, err := wb.Bench.FaultSite(t.Context(), &pb.FaultSiteRequest{})
	ok(t, err)
	return site
}

func TestEveryKindThatIsDrawnCanBeCausedAndSurvivesBeingWrittenDown(t *testing.T) {
	t.Parallel()
	daemon := benchtest.DaemonIn(t, t.TempDir())
	protocols := []string{"meshcore", "meshtastic"}
	if firmware := testenv.MeshtasticFirmware(t); firmware != "builtin" {
		_, err := daemon.Firmware.Import(t.Context(), &pb.FirmwareImportRequest{Path: firmware})
		ok(t, err)
		protocols = []string{"meshtastic"}
	}
	for _, protocol := range protocols {
		mesh := placed(protocol)
		sites := []*pb.FaultSiteResponse{survey(t, daemon, mesh)}
		every, err := daemon.Bench.FaultKinds(t.Context(), &pb.FaultKindsRequest{Survive: []string{"all", "wipe_flash"}})
		ok(t, err)
		for seed, kind := range slices.Repeat(every.GetKinds(), 3) {
			drawn, err := daemon.Bench.DrawFaults(t.Context(), &pb.DrawFaultsRequest{
				Seed: uint64(seed), Kinds: []string{kind.GetName()}, Sites: sites, StartUp: durationpb.New(time.Second),
			})
			ok(t, err)
			faults := drawn.GetFaults()[:1]
			written := chaos.Fixture(workflows.Plan{Spec: &pb.SessionSpec{Definition: mesh}}, faults)
			text, err := fixtures.Encode(written, false)
			ok(t, err)
			read, err := fixtures.Parse("two.yaml", text)
			if ok(t, err); !proto.Equal(read.GetFaults()[0], faults[0]) {
				t.Errorf("%v is read back as %v", faults[0], read.GetFaults()[0])
			}
			wb, err := daemon.Open(t.Context(), meshbench.Spec(&pb.SessionSpec{Text: string(text)}), meshbench.Paused())
			ok(t, err)
			ok(t, wb.Node("Bob").Send(t.Context(), "Alice", "a packet to cut short"))
			ok(t, wb.Advance(t.Context(), 10*time.Second))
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

func TestASurveyFindsTheLinksThatWorkNearTheApp(t *testing.T) {
	t.Parallel()
	mesh := meshbench.NewMesh("long").Companion("Alice").Repeater("A", "B", "C", "D", "Faint", "Mute").Chain(8, "Alice", "A", "B", "C", "D")
	mesh.Nodes = append(mesh.Nodes, &pb.Node{Name: "Watcher", Role: pb.Role_ROLE_OBSERVER})
	mesh.Chain(20, "Alice", "Watcher").Chain(-40, "Alice", "Faint")
	mesh.Links = append(mesh.Links, &pb.Link{From: "Alice", To: "Mute", SnrDb: 5, OneWay: true})
	site := survey(t, benchtest.DaemonIn(t, t.TempDir()), mesh.Fixture)
	var links []string
	for _, l := range site.Links {
		links = append(links, l.GetFrom()+">"+l.GetTo())
	}
	if got := fmt.Sprint(links, site.Neighbours, site.Lat == nil); got != "[Alice>A A>Alice Alice>Mute A>B B>A B>C C>B] [A] true" {
		t.Errorf("got %s", got)
	}
}

// fragile loses its one message to a short fault on the air, and wants no other packet. Its app wants the stream
// to begin with a whole frame: the answer to its command, or a packet that the node has heard.
const (
	fragile = `
radio: {bandwidth_khz: 250, spreading_factor: 7}
nodes:
  - {name: Alice, role: companion, lat: 56, lon: -3}
  - {name: Bob, role: companion, lat: 56.009, lon: -3}
traffic:
  - {at: 100ms, from: Bob, channel: Public, text: once}
assertions:
  - delivered: {node: Alice, at_least: 1, at_most: 1}
`
	fragileApp = `exec 3<>/dev/tcp/${MESHBENCH_ENDPOINT/://}
printf '<\x01\x00\x05' >&3
[[ $(head -c 4 <&3 | od -An -tx1 | tr -d ' ') =~ ^3e(050009|..0088)$ ]]`
)

func TestAFaultThatDependsOnTheMeshIsFoundShrunkAndWrittenSoThatItFailsAgain(t *testing.T) {
	t.Parallel()
	// A weakened link loses a packet by a draw that depends on when the app attached. So its failure may need many
	// runs to come back, and may keep a fault that plays no part.
	for kind, runs := range map[string]int{"move": 1, "cut_link": 1, "weaken_link": 300, "raw_packet": 1, "inject": 1} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			ok(t, os.WriteFile(filepath.Join(u.dir, "mesh.yaml"), []byte(fragile), 0o666))
			result := u.chaos("--fixture", "mesh.yaml", "--firmware", "builtin", "--survive", kind+",bandwidth", "--seeds", "1..100", "--jobs", "2", "--fail-fast",
				"--", testenv.Tool(t, "bash"), "-c", fragileApp)
			failure := result.GetFailure()
			other := func(f *pb.Fault) bool { return !strings.HasPrefix(f.GetId(), kind) }
			own := slices.DeleteFunc(slices.Clone(failure.GetFaults()), other)
			if len(own) == 0 || runs == 1 && len(own) < len(failure.GetFaults()) {
				t.Fatalf("got %v", result)
			}
			out, status := []byte(nil), 0
			for run := 0; run < runs && status == 0; run++ {
				out, status = u.run("sh", "-c", failure.GetCommand())
			}
			if status != 1 {
				t.Errorf("%s ends with %d:\n%s", failure.GetCommand(), status, out)
			}
		})
	}
}

// twoBugs gives up if it is thrown off, and at debug text. It is ready once it has asked for a message.
const twoBugs = `exec 3<>/dev/tcp/${MESHBENCH_ENDPOINT/://}
ask() { printf "<\x01\x00$1" >&3; [[ $(dd bs=1 count=$2 <&3 2>/dev/null | od -An -tx1) = ' 3e'* ]] || exit 1; }
ask '\x05' 8
ask '\x0a' 4
ask '\x05' 8`

func TestASearchGoesOnAndListsEachDistinctFailureOfTheStartUpAndAfterIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const mesh = "nodes: [{name: Alice, role: companion}]\nready: {frame: sync_next_message}"
	ok(t, os.WriteFile(filepath.Join(u.dir, "mesh.yaml"), []byte(mesh), 0o666))
	result := u.chaos("--fixture", "mesh.yaml", "--firmware", "builtin", "--survive", "debug_text,reset,split",
		"--seeds", "1..30", "--jobs", "2", "--out", "found.yaml", "--", testenv.Tool(t, "bash"), "-c", twoBugs)
	var found []string
	files := map[string]bool{}
	for _, failure := range result.GetFailures() {
		if len(failure.GetFaults()) == 0 {
			t.Fatalf("it fails with no faults: %v", failure)
		}
		f := failure.GetFaults()[0]
		kind, _, _ := strings.Cut(f.GetId(), "-")
		found, files[failure.GetFixture()] = append(found, fmt.Sprint(len(failure.GetFaults()), " ", kind, " ", codec.Word(f.GetSince()))), true
	}
	slices.Sort(found)
	const want = "1 debug_text attach, 1 debug_text ready, 1 reset attach, 1 reset ready"
	if got := strings.Join(found, ", "); got != want || len(files) != 4 || !files["found.yaml"] {
		t.Errorf("it found %s, and wrote %v", got, files)
	}
	if result.GetSeedsPassed() == 0 || len(result.GetSkippedSeeds()) == 0 || result.GetReadyAfter() == nil {
		t.Errorf("%d seeds passed, and it skipped %v", result.GetSeedsPassed(), result.GetSkippedSeeds())
	}
}
