package native

import (
	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend runs desktop builds of MeshCore.
var Backend = &nodes.Backend{
	Name:   "native",
	Kind:   pb.NodeKind_NODE_KIND_NATIVE,
	About:  "real MeshCore firmware, as native builds",
	Traits: nodes.Traits{SimulatedTime: true, SimulatedAir: true, Provisioned: true, Replayable: true, FixedSignal: true},
	New: func(spec *nodes.Spec) (engine.Node, error) {
		return New(Config{Path: spec.Program, Spec: spec, Lockstep: spec.Lockstep}), nil
	},
}
