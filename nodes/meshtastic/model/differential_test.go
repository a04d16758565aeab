package model_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/native"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

var (
	record = flag.Bool("record", false, "write the transcripts in testdata from MESHBENCH_TEST_MESHTASTICD")
	seeds  = flag.Int("seeds", recordedSeeds, "how many random scripts of each role to run against meshtasticd")
)

// script is some inputs for a node that bench.prepare has given a role. It may look at what the node did, to answer it.
type script struct {
	name string
	role mt.Role
	run  func(*bench)
}

// blank in place of a role leaves the node as it comes from the factory.
const blank mt.Role = -1

const (
	client     = mt.Role_ROLE_CLIENT
	clientMute = mt.Role_ROLE_CLIENT_MUTE
	clientBase = mt.Role_ROLE_CLIENT_BASE
	router     = mt.Role_ROLE_ROUTER
	routerLate = mt.Role_ROLE_ROUTER_LATE
	sensor     = mt.Role_ROLE_SENSOR
)

var roles = []mt.Role{client, clientMute, clientBase, router, routerLate, sensor}

func (s script) id() string {
	if s.role == blank {
		return s.name
	}
	return codec.Word(s.role) + "-" + s.name
}

func scripts(seeds int) []script {
	return slices.Concat(appScripts, airScripts(), randomScripts(seeds))
}

func (s script) on(t *testing.T, backend *nodes.Backend, spec *nodes.Spec) []transcript.Step {
	b := newBench(t, backend, spec)
	if s.role != blank {
		b.prepare(s.role)
	}
	s.run(b)
	return b.steps
}

func TestBuiltInNodesDoWhatMeshtasticdDoes(t *testing.T) {
	program := testenv.Meshtasticd(t)
	for _, s := range scripts(*seeds) {
		t.Run(s.id(), func(t *testing.T) {
			t.Parallel()
			spec := specOf(nodes.Disk(t.TempDir()))
			spec.Program = program
			want := transcript.Of(s.on(t, native.Backend, spec))
			if *record {
				transcript.Write(t, s.id(), want)
			}
			transcript.Compare(t, want, s.on(t, model.Backend, specOf(nodes.Memory{})))
		})
	}
}

func TestBuiltInNodesDoWhatMeshtasticdWasRecordedToDo(t *testing.T) {
	for _, s := range scripts(recordedSeeds) {
		t.Run(s.id(), func(t *testing.T) {
			transcript.Compare(t, transcript.Read(t, s.id()), s.on(t, model.Backend, specOf(nodes.Memory{})))
		})
	}
}
