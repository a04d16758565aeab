package chaos

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// searchOf returns a search of three kinds, whose runs go as play says.
func searchOf(t *testing.T, play func(faults []*pb.Fault) outcome) *searcher {
	s := &searcher{daemon: benchtest.DaemonIn(t, t.TempDir()), gate: newGate(16, 2)}
	s.result = newResult()
	s.space.DrawFaultsRequest = &pb.DrawFaultsRequest{
		Kinds: []string{"half_open", "reset", "unplug"}, Sites: []*pb.FaultSiteResponse{{Node: "A", Protocol: "meshcore"}},
		StartUp: durationpb.New(time.Second), Ready: durationpb.New(time.Second),
	}
	s.testTrial = func(ctx context.Context, faults []*pb.Fault) (outcome, error) {
		o := play(faults)
		o.acted = faults
		return o, ctx.Err()
	}
	s.tellInTurn()
	return s
}

func findings(t *testing.T, ctx context.Context, s *searcher) (all []string) {
	t.Helper()
	if err := s.take(ctx, s.search); err != nil {
		t.Fatal(err)
	}
	for _, f := range s.result.GetFailures() {
		all = append(all, fmt.Sprint(Causes(f.GetFaults()), ", died ", f.GetDied()))
	}
	return all
}

func has(faults []*pb.Fault, kind string) bool {
	return slices.ContainsFunc(faults, func(f *pb.Fault) bool { return kindOf(f) == kind })
}

func TestAKindThatFailsAloneIsFoundInThreeRunsAndNotRunAgain(t *testing.T) {
	var failures atomic.Int32
	s := searchOf(t, func(faults []*pb.Fault) outcome {
		o := exits(!has(faults, "half_open"))
		if o.failed() {
			failures.Add(1)
		}
		if o.failed() && faults[0].GetSince() == pb.Milestone_MILESTONE_ATTACH {
			o.report = &pb.ReportTestResponse{Death: "it exited"}
		}
		return o
	})
	want := []string{"half_open once ready, died false", "half_open at start-up, died true"}
	if got := findings(t, t.Context(), s); !slices.Equal(got, want) || failures.Load() != 6 {
		t.Errorf("%d runs failed, and it found %q", failures.Load(), got)
	}
}

func TestAnOutageThatNobodyAskedForCountsOnlyIfTheAppExitsOrStaysAway(t *testing.T) {
	reports := map[string]*pb.ReportTestResponse{
		"half_open": {Death: "it exited"},
		"unplug":    {Away: durationpb.New(LongAbsence)},
		"reset":     {Away: durationpb.New(LongAbsence - time.Second)},
	}
	s := searchOf(t, func(faults []*pb.Fault) outcome {
		for kind, report := range reports {
			if has(faults, kind) {
				o := exits(false)
				o.report = report
				return o
			}
		}
		return exits(true)
	})
	s.space.Kinds, s.space.OnlyAlone = []string{"split"}, s.space.Kinds
	want := []string{
		"half_open once ready, died true", "unplug once ready, died false",
		"half_open at start-up, died true", "unplug at start-up, died false",
	}
	if got := findings(t, t.Context(), s); !slices.Equal(got, want) {
		t.Errorf("it found %q", got)
	}
	if r := s.result; fmt.Sprint(r.GetExcused()) != "map[reset:2]" || r.GetSeedsPassed() != fewestSeeds-6 {
		t.Errorf("%d seeds passed, and it excused %v", r.GetSeedsPassed(), r.GetExcused())
	}
}

func TestASearchDoesNotPassIfATestGaveUpWhileItsAppWasAway(t *testing.T) {
	for absence, want := range map[string]string{"": "", "it is away": "under unplug once ready: it is away"} {
		s := searchOf(t, func(faults []*pb.Fault) outcome {
			o := exits(!has(faults, "unplug") || faults[0].GetSince() == pb.Milestone_MILESTONE_ATTACH)
			o.report = &pb.ReportTestResponse{Absence: absence}
			return o
		})
		s.space.Kinds, s.space.OnlyAlone = []string{"split"}, s.space.Kinds
		found := findings(t, t.Context(), s)
		if r := s.result; len(found) > 0 || r.GetStillAway() != want || r.GetPassed() != (want == "") {
			t.Errorf("it found %q and %q, and passed is %v", found, r.GetStillAway(), r.GetPassed())
		}
	}
}

func TestAFailureThatNeedsTwoKindsIsStillFound(t *testing.T) {
	s := searchOf(t, func(faults []*pb.Fault) outcome { return exits(!has(faults, "reset") || !has(faults, "unplug")) })
	if got := findings(t, t.Context(), s); len(got) != 2 || len(s.result.GetFailure().GetFaults()) != 2 {
		t.Errorf("it found %q", got)
	}
}

func TestWhatFailsOnlyOnABusyMachineIsNotLaidToAFault(t *testing.T) {
	var s *searcher
	s = searchOf(t, func([]*pb.Fault) outcome { return exits(s.gate.width() <= 4) })
	if got := findings(t, t.Context(), s); !s.result.GetPassed() || s.result.GetSeedsPassed() != fewestSeeds {
		t.Errorf("%d seeds passed, and it found %q", s.result.GetSeedsPassed(), got)
	}
}

func TestAnInterruptedSearchHasWhatItFoundAndDoesNotPass(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := searchOf(t, func(faults []*pb.Fault) outcome { return exits(!has(faults, "unplug")) })
	s.Found = func(string, *pb.ChaosFailure) { interrupt() }
	got, r := findings(t, ctx, s), s.result
	if len(got) == 0 || !r.GetInterrupted() || r.GetPassed() || r.GetFailure().GetFailures() != 3 {
		t.Errorf("it found %q: %v", got, r)
	}
}
