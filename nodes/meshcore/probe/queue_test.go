package probe_test

import (
	"path/filepath"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheQueueForTheAppIsMeasured(t *testing.T) {
	const role = pb.Role_ROLE_COMPANION
	for _, size := range []int{4, 33, 256} {
		want := wire.Quirks{QueueSize: size}
		report, err := probe.Run(t.Context(), filepath.Join(nativetest.Faulty(t, want), probe.FileName(role)), role)
		if err != nil {
			t.Fatal(err)
		}
		if report.Quirks != want {
			t.Errorf("found %+v, want %+v", report.Quirks, want)
		}
	}
}
