package model_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	record = flag.Bool("record", false, "write the transcripts in testdata from the builds in MESHBENCH_TEST_FIRMWARE")
	seeds  = flag.Int("seeds", recordedSeeds, "how many random scripts of each role to run against real builds")
)

// script is some inputs for one role. It may look at what the node did, to answer it.
type script struct {
	name  string
	role  pb.Role
	run   func(*bench)
	needs []ability
}

func (s script) id() string {
	return strings.ToLower(strings.TrimPrefix(s.role.String(), "ROLE_")) + "-" + s.name
}

func scripts(seeds int) []script {
	return slices.Concat(companionScripts, serverScripts(), randomScripts(seeds))
}

// onBuiltin gives the node the readings that a native build has.
func (s script) onBuiltin(t *testing.T, flash nodes.Flash) []step {
	spec := specOf(s.role, flash)
	if s.role != sensor {
		spec.Readings = &pb.Readings{TemperatureC: new(-128.0)}
	}
	b := builtinBench(t, spec)
	b.steps = nil
	s.run(b)
	return b.steps
}

// onNative takes the steps of the built-in node, to know when to watch closely.
func (s script) onNative(t *testing.T, model []step) []step {
	for _, a := range s.needs {
		if !a.present(t) {
			t.Skipf("these builds %s", a.lack)
		}
	}
	b := nativeBench(t, s.role)
	b.steps = nil
	b.rig.Node().(*paced).expect(model, &b.untimed)
	s.run(b)
	return b.steps
}

var builds = map[pb.Role]string{companion: "companion_radio", repeater: "simple_repeater", room: "simple_room_server", sensor: "simple_sensor"}

func nativeBench(t *testing.T, role pb.Role) *bench {
	spec := specOf(role, nodes.Disk(t.TempDir()))
	node := native.New(native.Config{Path: testenv.Build(t, builds[role]), Spec: spec, Lockstep: time.Millisecond})
	b := newBench(t, spec, &paced{Pipelined: node.(engine.Pipelined)})
	b.prepare()
	return b
}

func TestBuiltInNodesDoWhatRealBuildsDo(t *testing.T) {
	testenv.Firmware(t)
	for _, s := range scripts(*seeds) {
		t.Run(s.id(), func(t *testing.T) {
			t.Parallel()
			got := s.onBuiltin(t, nodes.Memory{})
			want := transcriptOf(s.onNative(t, got))
			if *record {
				writeTranscript(t, s.id(), want)
			}
			compare(t, want, got)
		})
	}
}

func TestBuiltInNodesDoWhatRealBuildsWereRecordedToDo(t *testing.T) {
	for _, s := range scripts(recordedSeeds) {
		t.Run(s.id(), func(t *testing.T) {
			want := readTranscript(t, s.id())
			compare(t, want, s.onBuiltin(t, nodes.Memory{}))
			compare(t, want, s.onBuiltin(t, nodes.Disk(t.TempDir())))
		})
	}
}

// A transcript has a line for each step: its notes, with tabs between them.
type transcript []string

const transcriptHeader = "meshbench transcript 1\n"

func transcriptOf(steps []step) (lines transcript) {
	for _, s := range steps {
		lines = append(lines, strings.Join(s.notes, "\t"))
	}
	return lines
}

func transcriptPath(id string) string { return filepath.Join("testdata", "transcripts", id+".txt.gz") }

func writeTranscript(t *testing.T, id string, lines transcript) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, err := io.WriteString(w, transcriptHeader+strings.Join(lines, "\n"))
	must(t, err)
	must(t, w.Close())
	must(t, os.MkdirAll(filepath.Dir(transcriptPath(id)), 0o755))
	must(t, os.WriteFile(transcriptPath(id), packed.Bytes(), 0o644))
}

func readTranscript(t *testing.T, id string) transcript {
	packed, err := os.ReadFile(transcriptPath(id))
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	body, known := strings.CutPrefix(string(text), transcriptHeader)
	if !known {
		t.Fatalf("%s is not a transcript of this version; record it again with -record", transcriptPath(id))
	}
	return strings.Split(body, "\n")
}

func compare(t *testing.T, want transcript, steps []step) {
	t.Helper()
	differences := 0
	for i, got := range transcriptOf(steps)[:min(len(steps), len(want))] {
		if alike(want[i], got) {
			continue
		}
		indent := strings.NewReplacer("\t", "\n          ")
		t.Errorf("step %d, %s:\nfirmware: %s\nbuilt-in: %s", i, steps[i].input, indent.Replace(want[i]), indent.Replace(got))
		if differences++; differences == 3 {
			t.FailNow()
		}
	}
	if len(steps) != len(want) {
		t.Errorf("the script took %d steps on the firmware and %d on the built-in node", len(want), len(steps))
	}
}

var nearText = regexp.MustCompile(`~(\d+)±(\d+)`)

// alike reports whether two lines are the same, but for numbers that are near enough.
func alike(a, b string) bool {
	if nearText.ReplaceAllString(a, "~$2") != nearText.ReplaceAllString(b, "~$2") {
		return false
	}
	return slices.EqualFunc(nearText.FindAllStringSubmatch(a, -1), nearText.FindAllStringSubmatch(b, -1), func(x, y []string) bool {
		p, _ := strconv.Atoi(x[1])
		q, _ := strconv.Atoi(y[1])
		tolerance, _ := strconv.Atoi(x[2])
		return max(p-q, q-p) <= tolerance
	})
}

func TestTheComparisonAllowsOnlyTheStatedTolerance(t *testing.T) {
	line := func(at int64, rest string) string { return fmt.Sprint("at ", near(at, 3), " ", rest) }
	if !alike(line(200, "ack"), line(203, "ack")) {
		t.Error("times within the tolerance differ")
	}
	for _, other := range []string{line(204, "ack"), line(196, "ack"), line(200, "path"), line(200, "ack") + "\tok", ""} {
		if alike(line(200, "ack"), other) {
			t.Errorf("%q passes for %q", other, line(200, "ack"))
		}
	}
}
