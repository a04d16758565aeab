package model_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	record = flag.Bool("record", false, "write the transcripts in testdata from the builds or the image under test")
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

// hasNativeTranscript is false where only unpublished builds could record one, and an image's covers the whole script.
func (s script) hasNativeTranscript() bool {
	return s.role != imageRole || s.needs == nil || s.name == "neighbours"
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
			want := transcript.Of(noted(s.onNative(t, got)))
			if *record && s.hasNativeTranscript() {
				transcript.Write(t, s.id(), want)
			}
			transcript.Compare(t, want, noted(got))
		})
	}
}

func TestBuiltInNodesDoWhatRealBuildsWereRecordedToDo(t *testing.T) {
	for _, s := range scripts(recordedSeeds) {
		if !s.hasNativeTranscript() {
			continue
		}
		t.Run(s.id(), func(t *testing.T) {
			want := transcript.Read(t, s.id())
			transcript.Compare(t, want, noted(s.onBuiltin(t, nodes.Memory{})))
			transcript.Compare(t, want, noted(s.onBuiltin(t, nodes.Disk(t.TempDir()))))
		})
	}
}

// noted returns steps as a transcript has them.
func noted(steps []step) (all []transcript.Step) {
	for _, s := range steps {
		all = append(all, transcript.Step{Input: s.input, Notes: s.notes})
	}
	return all
}
