package server_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// underMemoryCap limits a command's data, and not its address space, of which Go reserves far more than it uses.
func underMemoryCap(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d 400000 && exec "$@"`, "sh", testenv.Program(t, program)}, args...)...)
	cmd.Env = append(testenv.UserEnv(t), "MESHBENCH_HOME="+dir, "GOMAXPROCS=2") // threads' stacks count too
	return cmd
}

// pastALimit returns fixtures by their file names.
func pastALimit() map[string]string {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := range 100 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	repeat := strings.Repeat
	return map[string]string{
		"bomb.yaml":        bomb.String(),
		"padded-bomb.yaml": "pad: {" + repeat("a,", 249_000) + "}\n" + bomb.String(),
		"own-alias.yaml":   "nodes: &a [*a]",
		"long-alias.yaml":  "name: &a " + repeat("x", 1<<20) + "\nwarnings: [" + repeat("*a,", 100) + "]",
		"dense.yaml":       "nodes: {" + repeat("a,", 2_000_000) + "}",
		"wide-alias.yaml":  "pad: &a [" + repeat("a,", 1000) + "]\nmore: [" + repeat("*a,", 2001) + "]",
		"comments.yaml":    "name:\n" + repeat("#\n\n", 2_000_000),
		"deep.yaml":        "nodes: " + repeat("[", 1000) + repeat("]", 1000),
		"nodes.yaml":       "nodes:\n" + repeat("  - {name: a}\n", 200_001),
		"nodes.json":       `{"nodes": [` + repeat(`{"a":0,"b":0,"c":0,"d":0},`, 990_000) + "{}]}",
		"dense.json":       `{"links": [` + repeat("[0,0,0,0,0,0,0,0,0],", 510_000) + "0]}",
	}
}

func TestAFilePastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	dir := t.TempDir()
	refused := func(name, text string, command ...string) {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := underMemoryCap(t, dir, "meshctl", append(command, path)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 || !bytes.Contains(out, []byte("limit of")) {
			t.Errorf("%s: %v: %.300s", name, cmd.ProcessState, out)
		}
	}
	for name, text := range pastALimit() {
		refused(name, text, "fixture", "check")
	}
	refused("cells.csv", "lat,lon\n"+strings.Repeat(",", 19_000_000), "fixture", "import")
}

func TestADaemonUnderAMemoryCapRefusesWhatIsPastALimitAndGoesOn(t *testing.T) {
	dir := t.TempDir()
	daemon := underMemoryCap(t, dir, "meshbenchd", "--http", "off")
	log := answer(daemon.StderrPipe())(t)
	answer(daemon, daemon.Start())(t)
	t.Cleanup(func() { _ = daemon.Wait() })
	answer(bufio.NewReader(log).ReadString('\n'))(t) // it is listening
	wb := answer(meshbench.Dial("unix:" + home.Dir(dir).Socket()))(t)
	defer wb.Close()

	specs := map[string]*pb.SessionSpec{}
	for name, text := range pastALimit() {
		specs[name] = &pb.SessionSpec{Fixture: name, Text: text}
	}
	for _, list := range []string{"nodes", "links", "traffic"} {
		f := &pb.Fixture{}
		number := f.ProtoReflect().Descriptor().Fields().ByTextName(list).Number()
		f.ProtoReflect().SetUnknown(bytes.Repeat(append(protowire.AppendTag(nil, number, protowire.BytesType), 0), 4_000_000))
		specs["empty "+list] = &pb.SessionSpec{Definition: f}
	}
	// The cap counts every address that the heap ever had. Small things fit where large ones were, but not the reverse.
	largestFirst := func(a, b string) int { return proto.Size(specs[b]) - proto.Size(specs[a]) }
	for _, name := range slices.SortedFunc(maps.Keys(specs), largestFirst) {
		if _, err := wb.Bench.Create(t.Context(), &pb.CreateRequest{Spec: specs[name]}); !errors.Is(err, apierr.Limit) {
			t.Fatalf("%s: %v", name, err)
		}
	}
	for _, err := range meshbench.Each(wb.Bench.Open(t.Context(), &pb.OpenRequest{Spec: specs["empty nodes"]})) {
		if !errors.Is(err, apierr.Limit) {
			t.Fatalf("as a stream: %v", err)
		}
	}
	answer(wb.Bench.Create(t.Context(), &pb.CreateRequest{Spec: &pb.SessionSpec{Fixture: "pair"}}))(t)
}
