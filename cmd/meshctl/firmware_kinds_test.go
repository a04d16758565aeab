package main

import (
	"slices"
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestEachKindGetsALineFromWhatItsNodesSayOfThemselves(t *testing.T) {
	model, build := &pb.NodeTraits{SimulatedAir: true, Modelled: true}, &pb.NodeTraits{SimulatedAir: true}
	got := describeKinds([]*pb.NodeState{
		{Runs: "firmware", Traits: build, Firmware: "old"},
		{Runs: "a model", Traits: model, Firmware: "builtin"},
		{Runs: "firmware", Traits: build, Firmware: "new"},
		{Runs: "firmware", Traits: build, Firmware: "old"},
		{Runs: "a real radio"},
		{Role: pb.Role_ROLE_OBSERVER},
	}, []*pb.Build{
		{Checks: []*pb.BuildCheck{{Limit: "see no signal"}, {Name: "airtime"}}},
		{Checks: []*pb.BuildCheck{{Limit: "see no signal"}, {Limit: "hide their key"}}},
	})
	want := []string{
		"3 nodes running firmware (new, old). They hide their key, and see no signal.",
		"1 node running a model.",
		"1 node on a real radio.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
