package driver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/native"
)

// newNode makes a model, or real firmware for a test under TestOnMeshtasticd.
func newNode(t testing.TB, spec *nodes.Spec) engine.Node {
	backend := model.Backend
	spec.Flash = nodes.Memory{}
	if strings.HasPrefix(t.Name(), "TestOnMeshtasticd/") {
		backend, spec.Program, spec.Flash = native.Backend, testenv.Meshtasticd(t), nodes.Disk(t.TempDir())
	}
	spec.Traits = backend.Traits
	node, err := backend.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// latency is how long the node may take to answer its app.
func (r *radio) latency() time.Duration {
	if r.spec.Modelled {
		return 0
	}
	return 400 * time.Millisecond
}
