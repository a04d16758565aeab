package workflows_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestSeedsAreNumbersAndRanges(t *testing.T) {
	for list, want := range map[string][]uint64{
		"7": {7}, "1..3": {1, 2, 3}, "9, 2..3,3": {2, 3, 9}, "18446744073709551614..18446744073709551615": {math.MaxUint64 - 1, math.MaxUint64},
	} {
		if got, err := workflows.ParseSeeds(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", list, got, err)
		}
	}
	for list, want := range map[string]error{
		"": meshbench.ErrInvalid, "3..1": meshbench.ErrInvalid, "1-3": meshbench.ErrInvalid, "1..": meshbench.ErrInvalid,
		"0..18446744073709551615": meshbench.ErrLimit, "1..1000000,0": meshbench.ErrLimit,
	} {
		if _, err := workflows.ParseSeeds(list); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", list, err, want)
		}
	}
}

func TestShardsMergeToTheWholeInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := fmt.Sprint("1..", rapid.IntRange(1, 30).Draw(t, "seeds"))
		seeds, _ := workflows.ParseSeeds(list)
		received := rapid.SliceOfN(rapid.Uint64Range(0, 1e6), 31, 31).Draw(t, "receptions")
		sweep := func(seeds []uint64) *pb.SweepResult {
			var runs []*pb.TestResult
			for _, seed := range seeds {
				runs = append(runs, &pb.TestResult{Seed: seed, Passed: received[seed]%3 > 0, Digest: fmt.Sprint(received[seed]), Counts: &pb.Counts{Receptions: received[seed]}})
			}
			return workflows.Summarise(runs, list, 0)
		}
		shards := make([]*pb.SweepResult, rapid.IntRange(1, min(8, len(seeds))).Draw(t, "shards"))
		for i := range shards {
			part, _ := workflows.Shard(seeds, fmt.Sprint(i, "/", len(shards)))
			shards[i] = sweep(part)
		}
		if merged, err := workflows.Merge(rapid.Permutation(shards).Draw(t, "order")); err != nil || !proto.Equal(merged, sweep(seeds)) {
			t.Fatalf("got %v, %v", merged, err)
		}
	})
}

func TestASpreadHasTheSampleStandardDeviation(t *testing.T) {
	got := workflows.SpreadOf("x", []float64{9, 2, 4, 4, 4, 5, 5, 7})
	if want := (&pb.Spread{Name: "x", Min: 2, Median: 4.5, Mean: 5, Max: 9, StandardDeviation: math.Sqrt(32.0 / 7)}); !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
