package model_test

import (
	"flag"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/agreement"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	meshShape = flag.String("mesh", "", "the shape of the generated mesh on which to compare the model and meshtasticd")
	meshSeeds = flag.String("mesh-seeds", "1..20", "the seeds for that")
	meshFor   = flag.Duration("mesh-for", 2*time.Minute, "the simulated time for that")
)

func TestABuiltInMeshIsWithinFivePercentOfMeshtasticd(t *testing.T) {
	if *meshShape == "" {
		t.Skip("this takes minutes; ask for it with -mesh random")
	}
	program := testenv.Meshtasticd(t)
	mesh, err := benchtest.DaemonIn(t, t.TempDir()).Fixtures.Generate(t.Context(), &pb.FixturesGenerateRequest{
		Protocol: "meshtastic", Shape: *meshShape, Nodes: new(int32(50)), Companions: 25,
		FloodEvery: durationpb.New(10 * time.Second),
	})
	must(t, err)
	plan := workflows.Plan{Spec: &pb.SessionSpec{Definition: mesh.Definition}, For: *meshFor}
	agreement.WithinFivePercent(t, plan, *meshSeeds, program)
}
