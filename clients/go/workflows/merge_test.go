package workflows_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// released reads what meshctl 0.1.0 printed.
func released[M proto.Message](t *testing.T, name string, into M) M {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "released", name))
	if err == nil {
		err = codec.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return into
}

func wantRefused(t *testing.T, part string, shards ...*pb.SweepResult) {
	t.Helper()
	if _, err := workflows.Merge(shards); !errors.Is(err, meshbench.ErrInvalid) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a refusal with %q", err, part)
	}
}

func TestReleasedShardsMergeAsTheyDid(t *testing.T) {
	first, second := released(t, "shard-0.json", &pb.SweepResult{}), released(t, "shard-1.json", &pb.SweepResult{})
	merged, err := workflows.Merge([]*pb.SweepResult{second, first})
	if err != nil || !merged.GetPassed() || merged.GetDigest() != "23da92ac8c947b1019caa2eb0d9068f0" {
		t.Errorf("got %v, %v", merged, err)
	}
	wantRefused(t, "the assertions", first, released(t, "other-1.json", &pb.SweepResult{}))
	wantRefused(t, "the format", first, workflows.Summarise(second.GetRuns(), second.GetSeeds(), 0))
}

func TestAReleasedChaosResultIsStillRead(t *testing.T) {
	failure := released(t, "chaos.json", &pb.ChaosResult{}).GetFailure()
	cases := workflows.Suite(failure.GetRun()).Cases
	if failure.GetFaults()[0].GetDebugText().GetCount() != 3 || cases[0].Word() != "PASS" || cases[1].Word() != "FAIL" {
		t.Errorf("got %v", failure)
	}
}

func TestShardsThatDifferInAnythingButTheirSeedsAreRefused(t *testing.T) {
	shard := func(seed uint64, change func(*workflows.Plan, *pb.TestResult)) *pb.SweepResult {
		mesh := meshbench.NewMesh("mesh").Companion("A", "B").Chain(8, "A", "B")
		mesh.Seed = seed
		plan := workflows.Plan{Spec: &pb.SessionSpec{Definition: mesh.Fixture}}
		run := &pb.TestResult{Seed: seed, Passed: true, Builds: []*pb.Build{{Sha256: "aa"}}}
		change(&plan, run)
		result := workflows.Summarise([]*pb.TestResult{run}, "1..2", 0)
		result.Setup = plan.Setup()
		return result
	}
	same := func(*workflows.Plan, *pb.TestResult) {}
	if _, err := workflows.Merge([]*pb.SweepResult{shard(1, same), shard(2, same)}); err != nil {
		t.Fatal(err)
	}
	for part, change := range map[string]func(p *workflows.Plan, run *pb.TestResult){
		"fixture hash": func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.Definition.Links[0].SnrDb++ },
		"command":      func(p *workflows.Plan, _ *pb.TestResult) { p.Command = &workflows.Command{Args: []string{"true"}} },
		"endpoints":    func(p *workflows.Plan, _ *pb.TestResult) { p.Endpoints = []*pb.ServeRequest{{Node: "B"}} },
		"duration":     func(p *workflows.Plan, _ *pb.TestResult) { p.For = time.Minute },
		"speed":        func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.Pacing = &pb.Pacing{Speed: 2} },
		"epoch":        func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.Epoch = "now" },
		"lockstep":     func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.Lockstep = durationpb.New(time.Second) },
		"terrain":      func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.Terrain = "/tiles" },
		"wait attach":  func(p *workflows.Plan, _ *pb.TestResult) { p.Spec.WaitAttach = true },
		"builds":       func(_ *workflows.Plan, run *pb.TestResult) { run.Builds[0].Sha256 = "bb" },
		"firmware":     func(_ *workflows.Plan, run *pb.TestResult) { run.Firmware = "native" },
	} {
		wantRefused(t, "the "+part, shard(1, same), shard(2, change))
	}
	wantRefused(t, "no shard has seed 2", shard(1, same))
	wantRefused(t, "seed 1 is in two shards", shard(1, same), shard(1, same), shard(2, same))
}
