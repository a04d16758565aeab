package chaos

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func named(ids string) (faults []*pb.Fault) {
	for _, id := range ids {
		faults = append(faults, &pb.Fault{Id: string(id)})
	}
	return faults
}

func ids(faults []*pb.Fault) (all string) {
	for _, f := range faults {
		all += f.GetId()
	}
	return all
}

// app fails with that chance when all the needed faults are there.
func app(needs string, chance float64, seed uint64) trial {
	var mu sync.Mutex
	streams := map[string]*rand.Rand{}
	return func(_ context.Context, faults []*pb.Fault) (outcome, error) {
		mu.Lock()
		defer mu.Unlock()
		given := ids(faults)
		if streams[given] == nil { // one each, so that the order of the runs does not matter
			streams[given] = rand.New(rand.NewPCG(seed, uint64(len(given))))
		}
		lacking := strings.ContainsFunc(needs, func(id rune) bool { return !strings.ContainsRune(given, id) })
		return exits(lacking || streams[given].Float64() >= chance), nil
	}
}

func exits(well bool) outcome {
	return outcome{TestResult: &pb.TestResult{Assertions: []*pb.AssertionResult{{Passed: well}}}}
}

// least returns what a failure of all four faults is shrunk to.
func least(run trial) string {
	whole := &evidence{faults: named("abcd"), runs: 1, failures: 1}
	part, _ := run.examine(context.Background(), whole, new(atomic.Int64))
	if part == nil {
		return "unrepeated"
	}
	return ids(part.faults)
}

func TestAFailureShrinksToJustTheFaultsThatItNeeds(t *testing.T) {
	for _, needs := range []string{"", "a", "d", "bd", "acd", "abcd"} {
		if got := least(app(needs, 1, 0)); got != needs {
			t.Errorf("needing %q, it shrinks to %q", needs, got)
		}
	}
}

func TestAFaultThatOnlyKeepsTheAppUntilAnothersTimeIsLeftOut(t *testing.T) {
	whole := &evidence{faults: named("ab"), runs: 2, failures: 2}
	whole.faults[1].At = durationpb.New(time.Second)
	part, _ := trial(func(_ context.Context, faults []*pb.Fault) (outcome, error) {
		fails := ids(faults) == "ab" || ids(faults) == "b" && !hasTime(faults[0])
		return exits(!fails), nil
	}).shrink(t.Context(), whole)
	if ids(part.faults) != "b" {
		t.Errorf("it shrinks to %v", part.faults)
	}
}

func TestShrinkingAllowsForAnAppThatFailsOnlyAtTimes(t *testing.T) {
	for _, needs := range []string{"", "c", "ad"} {
		found := map[string]int{}
		for seed := range uint64(200) {
			found[least(app(needs, 0.4, seed))]++
		}
		if found[needs] < 170 {
			t.Errorf("needing %q, it shrinks to %v", needs, found)
		}
	}
	if got := least(app("a", 0, 0)); got != "unrepeated" {
		t.Errorf("a failure that never comes back shrinks to %q", got)
	}
}

func TestADeathIsNotShrunkToAMilderFailure(t *testing.T) {
	got := least(func(_ context.Context, faults []*pb.Fault) (outcome, error) {
		o := exits(!strings.Contains(ids(faults), "a"))
		if o.failed() && strings.Contains(ids(faults), "c") {
			o.report = &pb.ReportTestResponse{Death: "it exited"}
		}
		return o, nil
	})
	if got != "ac" {
		t.Errorf("it shrinks to %q", got)
	}
}
