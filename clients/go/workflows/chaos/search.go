package chaos

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// By default a search has fewestSeeds, or seedsPerKind if that is more: two of those have the kind alone.
const fewestSeeds, seedsPerKind = 50, 3

// search tries every seed, and notes each distinct failure. One that does not come back is reported only if there
// is no other. If the context ends, the result has what was found by then.
func (s *searcher) search(ctx context.Context) error {
	if len(s.Seeds) == 0 {
		for seed := range uint64(max(fewestSeeds, seedsPerKind*len(s.result.Kinds))) {
			s.Seeds = append(s.Seeds, seed+1)
		}
	}
	err := s.trySeeds(ctx)
	if ctx.Err() != nil {
		s.result.Interrupted, err = true, nil
	}
	if len(s.result.Failures) == 0 && s.unrepeated != nil {
		s.result.Failures = []*pb.ChaosFailure{s.unrepeated}
	}
	s.result.Failures = append(s.result.Failures, s.unexplained...)
	return err
}

// trySeeds first settles the seeds that have a cause alone. Their failures need no shrinking and cannot explain each
// other, so they are looked into all at once, and the other seeds then run without them.
func (s *searcher) trySeeds(ctx context.Context) error {
	var causes []*pb.Fault
	for _, seed := range s.Seeds {
		faults, err := s.schedule(ctx, seed)
		if err != nil {
			return err
		}
		if len(faults) > 1 || slices.ContainsFunc(causes, func(f *pb.Fault) bool { return sameCause(f, faults[0]) }) {
			break
		}
		causes = append(causes, faults[0])
	}
	if err := s.settleAll(ctx, s.Seeds[:len(causes)], true); err != nil {
		return err
	}
	return s.settleAll(ctx, s.Seeds[len(causes):], false)
}

// settleAll settles seeds side by side. Unless they are independent, one failure is explained at a time, and no seed
// starts meanwhile: it might fail for the same reason.
func (s *searcher) settleAll(ctx context.Context, seeds []uint64, independent bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.gate.width() + 1) // so one is always waiting, and a suite's tests can share runs
	for _, seed := range seeds {
		if ctx.Err() != nil || s.over() {
			break
		}
		group.Go(func() (err error) {
			for again := true; again && err == nil; {
				again, err = s.settle(ctx, seed, independent)
			}
			return err
		})
	}
	return group.Wait()
}

// settle runs a seed, and explains it if it fails. It reports whether the seed must be run anew.
func (s *searcher) settle(ctx context.Context, seed uint64, independent bool) (again bool, err error) {
	s.explaining.Lock()
	known, over := s.known(), s.over()
	s.explaining.Unlock()
	if over {
		return false, nil
	}
	e := &evidence{}
	o, err := s.runSeed(ctx, seed, known, e)
	if err != nil {
		return false, err
	}
	if !o.failed() {
		s.count(seed, e, o)
		return false, nil
	}
	e.add(o)
	if !independent {
		s.explaining.Lock()
		defer s.explaining.Unlock()
	}
	if s.over() || len(withoutKnown(e.faults, s.known())) < len(e.faults) {
		return true, nil // it ran beside the seed that has explained it
	}
	return s.explain(ctx, seed, e)
}

// runSeed runs a seed's schedule. If none of its faults met the app at its time, they get a second run with
// all of them there from their milestone, and that becomes the schedule.
func (s *searcher) runSeed(ctx context.Context, seed uint64, known []*pb.ChaosFailure, e *evidence) (outcome, error) {
	drawn, err := s.schedule(ctx, seed)
	e.faults = withoutKnown(drawn, known)
	if err != nil || len(e.faults) == 0 {
		return outcome{}, err
	}
	o, err := s.trial(ctx, e.faults)
	if err != nil || o.failed() || len(o.acted) > 0 || !slices.ContainsFunc(e.faults, hasTime) {
		return o, err
	}
	e.faults = withoutTimes(e.faults)
	return s.trial(ctx, e.faults)
}

// explain looks into a seed that has failed, and notes what comes of that. If runs with no faults fail beside others,
// the fault may be the machine's: fewer go at once from then on, and the seed must be run anew.
func (s *searcher) explain(ctx context.Context, seed uint64, whole *evidence) (again bool, err error) {
	s.Progress("seed %d failed under %s", seed, Causes(whole.faults))
	width := s.gate.width()
	least, err := trial(s.trial).examine(ctx, whole, &s.cleanRuns)
	if least != nil && len(least.faults) == 0 {
		s.gate.narrow(width / narrowing)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err != nil:
		s.result.UnrepeatedSeeds = append(s.result.UnrepeatedSeeds, seed)
		s.unexplained = append(s.unexplained, s.failure(seed, whole, whole))
	case s.gate.width() < width:
		return true, nil
	case least == nil:
		s.result.UnrepeatedSeeds = append(s.result.UnrepeatedSeeds, seed)
		s.unrepeated = cmp.Or(s.unrepeated, s.failure(seed, whole, whole))
	case !s.ends(s.result.Failures):
		found := s.failure(seed, whole, least)
		s.result.Failures = withFailure(s.result.Failures, found)
		s.Found(s.result.GetTest(), found)
	}
	return false, err
}

// known returns the failures so far.
func (s *searcher) known() []*pb.ChaosFailure {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.result.Failures
}

func (s *searcher) over() bool { return s.ends(s.known()) }

// ends reports whether those failures end the search before its seeds do, as one with no faults does.
func (s *searcher) ends(failures []*pb.ChaosFailure) bool {
	return slices.ContainsFunc(failures, func(f *pb.ChaosFailure) bool { return s.FailFast || len(f.GetFaults()) == 0 })
}

// count enters a seed that did not fail.
func (s *searcher) count(seed uint64, e *evidence, o outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(e.faults) == 0 {
		s.result.SkippedSeeds = append(s.result.SkippedSeeds, seed)
		return
	}
	if o.excused {
		s.result.Excused[kindOf(e.faults[0])]++
		if absence := o.report.GetAbsence(); absence != "" && s.result.StillAway == "" {
			s.result.StillAway = fmt.Sprintf("under %s: %s", Causes(e.faults), absence)
		}
		return
	}
	if !o.survived() {
		s.result.InconclusiveSeeds = append(s.result.InconclusiveSeeds, seed)
		return
	}
	for _, f := range o.acted {
		s.result.Caused[kindOf(f)]++
	}
	s.result.SeedsPassed++
	s.Progress("%d of %d seeds passed; distinct failures: %d",
		s.result.SeedsPassed, len(s.Seeds), len(s.result.Failures))
}

func (s *searcher) failure(seed uint64, whole, least *evidence) *pb.ChaosFailure {
	shown := least.failed
	return &pb.ChaosFailure{
		Seed: &seed, Schedule: whole.faults, Faults: least.faults,
		Runs: uint32(least.runs), Failures: uint32(least.failures), Deadline: durationpb.New(s.deadline(least.faults)),
		Run: shown.TestResult, Output: shown.output, Symptom: shown.symptom(), Died: shown.died(),
	}
}
