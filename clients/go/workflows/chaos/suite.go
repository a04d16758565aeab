package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// This file searches a suite: a command whose tests open meshes of their own, through a client's test fixture.
// Each test gets a search of its own, with all the seeds.

// searchSuite takes over from a run with no faults in which tests have reported.
func (s *searcher) searchSuite(ctx context.Context, first suiteRun) error {
	s.result.Warnings = nil // they were of the mesh that the command has left alone
	if s.OwnMesh != "" {
		return apierr.Invalid.Errorf("the tests open meshes of their own, so %s would not reach them; "+
			"set the mesh up in the tests, or have the command dial $MESHBENCH_ENDPOINT", s.OwnMesh)
	}
	if !first.exit.GetPassed() || first.failures() > 0 {
		failed := first.unreported()
		failed.Fixture, failed.Firmware = "a suite", "as its tests set it"
		s.result.Baseline = failed.TestResult
		s.result.Failure = &pb.ChaosFailure{Runs: 1, Failures: 1, Run: failed.TestResult, Output: first.output}
		s.result.Failures = []*pb.ChaosFailure{s.result.Failure}
		return nil
	}
	tests := s.testsWithApps(first)
	if len(tests) == 0 {
		return apierr.Invalid.Errorf("no app attached to a node in any test, so no fault would reach one; " +
			"have the tests start the app on a node of their mesh")
	}
	s.result.Baseline, s.slowestS = first.outcome(tests[0], nil).TestResult, first.wallS
	jobs, err := s.suiteJobs(ctx, tests)
	if err != nil {
		return err
	}
	s.result.Jobs = uint32(jobs)
	return s.searchTests(ctx, first, tests, jobs)
}

// testsWithApps returns the names of the tests that faults can reach, and warns of the others.
func (s *searcher) testsWithApps(first suiteRun) (tests []string) {
	var others []string
	for _, name := range slices.Sorted(maps.Keys(first.reports)) {
		report := first.reports[name]
		if len(report.GetSites()) == 0 {
			others = append(others, name)
			continue
		}
		tests = append(tests, name)
		s.warn(report.GetWarnings()...)
	}
	if len(others) > 0 {
		s.warn("left out of the search, since no app attached in them: " + strings.Join(others, ", "))
	}
	return tests
}

func (s *searcher) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(s.result.Warnings, warning) {
			s.result.Warnings = append(s.result.Warnings, warning)
		}
	}
}

// suiteJobs returns how many runs may go at once: several only if that many pass side by side with no faults.
func (s *searcher) suiteJobs(ctx context.Context, tests []string) (int, error) {
	jobs := cmp.Or(s.Jobs, min(jobsPerCore*runtime.GOMAXPROCS(0), mostJobs))
	if jobs == 1 {
		return 1, nil
	}
	s.Progress("running %d at once with no faults", jobs)
	group, ctx := errgroup.WithContext(ctx)
	passed := make([]bool, jobs)
	for i := range jobs {
		group.Go(func() error {
			test := tests[i%len(tests)]
			run, err := s.runSuite(ctx, []*pb.SuitePlan_Test{{Name: test}})
			passed[i] = err == nil && run.outcome(test, nil).GetPassed()
			return err
		})
	}
	if err := group.Wait(); err != nil || !slices.Contains(passed, false) {
		return jobs, err
	}
	s.warn(fmt.Sprintf("with no faults, not all of %d runs at once passed, so the search ran one at a time; "+
		"the tests may share a file or a port, or the machine be too busy", jobs))
	return 1, nil
}

func (s *searcher) searchTests(ctx context.Context, first suiteRun, tests []string, jobs int) error {
	runs := &batcher{run: s.runBatch, free: jobs}
	defer runs.running.Wait()
	group, ctx := errgroup.WithContext(ctx)
	var telling sync.Mutex
	for _, name := range tests {
		report := first.reports[name]
		test := &searcher{Search: s.Search, daemon: s.daemon, testTrial: runs.trial(ctx, name)}
		test.Progress = func(format string, args ...any) {
			telling.Lock()
			defer telling.Unlock()
			s.Progress("%s: %s", name, fmt.Sprintf(format, args...))
		}
		test.space.DrawFaultsRequest = &pb.DrawFaultsRequest{
			Sites: report.GetSites(), StartUp: report.GetStartUp(), Ready: report.GetReady(),
		}
		test.result = &pb.ChaosResult{
			Format: format, Test: name, Jobs: uint32(jobs), Caused: map[string]uint32{},
			Baseline: first.outcome(name, nil).TestResult,
		}
		if report.GetReady() != nil {
			test.result.ReadyAfter = report.GetStartUp()
		}
		// With one more than can run, each test has a request waiting for the next run.
		test.slots = semaphore.NewWeighted(int64(jobs) + 1)
		s.result.Tests = append(s.result.Tests, test.result)
		group.Go(func() error { return test.take(ctx, test.chooseKinds, test.search) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.sumTests()
	return nil
}

// sumTests makes the search's result that of all its tests.
func (s *searcher) sumTests() {
	sum := s.result
	sum.Kinds = nil
	for _, test := range sum.GetTests() {
		sum.Kinds = append(sum.Kinds, test.GetKinds()...)
		sum.Failures = append(sum.Failures, test.GetFailures()...)
		sum.Failure = cmp.Or(sum.Failure, test.GetFailure())
		sum.SeedsPassed += test.GetSeedsPassed()
		for kind, n := range test.GetCaused() {
			sum.Caused[kind] += n
		}
		s.warn(test.GetWarnings()...)
	}
	slices.Sort(sum.Kinds)
	sum.Kinds = slices.Compact(sum.Kinds)
}
