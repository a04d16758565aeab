package driver

import (
	"testing"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestANodeRelaysItsWholeCountOfFloodsOnEitherBridge(t *testing.T) {
	const count = 20
	for _, features := range []bridge.Features{0, nativetest.LaterBridge} {
		s := nativetest.StandIn{Role: pb.Role_ROLE_REPEATER, Features: features}
		spec := &nodes.Spec{Node: &pb.Node{Role: s.Role}, Flash: nodes.Disk(t.TempDir())}
		rig, err := engine.Boot(native.New(native.Config{Path: s.Write(t, t.TempDir()), Spec: spec}))
		if err != nil {
			t.Fatal(err)
		}
		rig.Instant = true
		err = relayFloods(rig, count)
		rig.Halt()
		if err != nil || len(rig.Transmitted) != count {
			t.Errorf("with the features %b it relayed %d of %d: %v", features, len(rig.Transmitted), count, err)
		}
	}
}
