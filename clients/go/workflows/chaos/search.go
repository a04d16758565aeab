package chaos

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// search tries every seed, and notes each distinct failure. One that does not come back is reported only if there
// is no other.
func (s *searcher) search(ctx context.Context) error {
	var unrepeated *pb.ChaosFailure
	for seeds := s.Seeds; len(seeds) > 0 && !s.over(); {
		tried, err := s.tryUntilFailure(ctx, seeds)
		if err != nil {
			return err
		}
		var again []uint64
		for i, e := range tried {
			if e.failures == 0 || s.over() {
				continue
			}
			if len(withoutKnown(e.faults, s.result.Failures)) < len(e.faults) {
				again = append(again, seeds[i]) // it ran beside the seed that has just explained it
				continue
			}
			confirmed, err := s.explain(ctx, seeds[i], e)
			if err != nil {
				return err
			}
			if !confirmed {
				s.result.UnrepeatedSeeds = append(s.result.UnrepeatedSeeds, seeds[i])
				unrepeated = cmp.Or(unrepeated, s.failure(seeds[i], e, e))
			}
		}
		seeds = append(again, seeds[len(tried):]...)
	}
	if len(s.result.Failures) == 0 && unrepeated != nil {
		s.note(unrepeated)
	}
	return nil
}

// over reports whether the search ends before its seeds do. It does once the command has failed with no faults.
func (s *searcher) over() bool {
	return slices.ContainsFunc(s.result.Failures, func(f *pb.ChaosFailure) bool {
		return s.FailFast || len(f.GetFaults()) == 0
	})
}

// explain runs a seed that has failed again. If the failure comes back, it notes the fewest faults that cause it.
func (s *searcher) explain(ctx context.Context, seed uint64, whole *evidence) (confirmed bool, err error) {
	s.Progress("seed %d failed; running it again", seed)
	confirmed, err = trial(s.trial).confirm(ctx, whole)
	if err != nil || !confirmed {
		return false, err
	}
	s.Progress("seed %d fails; looking for the fewest faults", seed)
	least, err := trial(s.trial).shrink(ctx, whole)
	if err == nil {
		s.note(s.failure(seed, whole, least))
	}
	return true, err
}

// note lists a failure, in place of any that has its causes and more.
func (s *searcher) note(found *pb.ChaosFailure) {
	explained := func(f *pb.ChaosFailure) bool { return hasCauses(f.GetFaults(), found) }
	s.result.Failures = append(slices.DeleteFunc(s.result.Failures, explained), found)
	s.result.Failure = s.result.Failures[0]
}

// sameCause reports whether two faults are of one kind, and count from one milestone.
func sameCause(a, b *pb.Fault) bool { return kindOf(a) == kindOf(b) && a.GetSince() == b.GetSince() }

// hasCauses reports whether a schedule has faults like all those of a failure, which has some.
func hasCauses(schedule []*pb.Fault, failure *pb.ChaosFailure) bool {
	lacks := func(cause *pb.Fault) bool {
		return !slices.ContainsFunc(schedule, func(f *pb.Fault) bool { return sameCause(f, cause) })
	}
	return len(failure.GetFaults()) > 0 && !slices.ContainsFunc(failure.GetFaults(), lacks)
}

// withoutKnown takes a cause of each known failure out of a schedule, so that the failure cannot hide another.
func withoutKnown(schedule []*pb.Fault, known []*pb.ChaosFailure) []*pb.Fault {
	schedule = slices.Clone(schedule)
	for _, failure := range known {
		if hasCauses(schedule, failure) {
			cause := failure.GetFaults()[0]
			schedule = slices.DeleteFunc(schedule, func(f *pb.Fault) bool { return sameCause(f, cause) })
		}
	}
	return schedule
}

// tryUntilFailure runs seeds in order, and starts no more once one has failed. It returns what it ran.
func (s *searcher) tryUntilFailure(ctx context.Context, seeds []uint64) (tried []*evidence, err error) {
	group, ctx := errgroup.WithContext(ctx)
	var mu sync.Mutex
	var failed atomic.Bool
	for _, seed := range seeds {
		if err = s.slots.Acquire(ctx, 1); err != nil {
			break
		}
		if failed.Load() {
			s.slots.Release(1)
			break
		}
		e := &evidence{}
		tried = append(tried, e)
		group.Go(func() error {
			defer s.slots.Release(1)
			o, err := s.runSeed(ctx, seed, e)
			mu.Lock()
			defer mu.Unlock()
			if err != nil || o.failed() {
				e.add(o)
				failed.Store(true)
				return err
			}
			s.count(seed, e, o)
			return nil
		})
	}
	return tried, cmp.Or(group.Wait(), err)
}

// runSeed runs a seed's schedule. If none of its faults met the app at its time, they get a second run with
// all of them there from their milestone, and that becomes the schedule.
func (s *searcher) runSeed(ctx context.Context, seed uint64, e *evidence) (o outcome, err error) {
	drawn, err := s.schedule(ctx, seed)
	e.faults = withoutKnown(drawn, s.result.Failures)
	if err != nil || len(e.faults) == 0 {
		return o, err
	}
	o, err = s.run(ctx, s.Plan, e.faults)
	if err != nil || o.failed() || len(o.acted) > 0 || !slices.ContainsFunc(e.faults, hasTime) {
		return o, err
	}
	e.faults = withoutTimes(e.faults)
	return s.run(ctx, s.Plan, e.faults)
}

// count enters a seed that did not fail.
func (s *searcher) count(seed uint64, e *evidence, o outcome) {
	if len(e.faults) == 0 {
		s.result.SkippedSeeds = append(s.result.SkippedSeeds, seed)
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
	return &pb.ChaosFailure{
		Seed: &seed, Schedule: whole.faults, Faults: least.faults,
		Runs: uint32(least.runs), Failures: uint32(least.failures),
		Deadline: durationpb.New(s.deadline(least.faults)), Run: least.failed.TestResult, Output: least.failed.output,
	}
}
