//go:build unix

package e2e_test

import (
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestThePeerIsNotOneAcrossALinkThatLosesPackets(t *testing.T) {
	t.Parallel()
	spec := looptest.Spec("meshcore", "builtin")
	f := spec.Definition
	f.Nodes = append(f.Nodes, &pb.Node{Name: "Faint", Role: pb.Role_ROLE_COMPANION})
	f.Links = append(f.Links, &pb.Link{From: "Alice", To: "Faint", SnrDb: -11, FadingDb: 2})
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Spec(spec))
	app := &puppet{}
	app.do, app.look = app.post, func() (string, error) { return "", nil }
	if result := runIn(t, wb, e2e.Plan{Loops: []string{"outbound"}, Driver: app}); result.GetPeer() != "Bob" {
		t.Errorf("got %v", result)
	}
}
