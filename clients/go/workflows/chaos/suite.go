package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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
		s.result.Failures = []*pb.ChaosFailure{{Runs: 1, Failures: 1, Run: failed.TestResult, Output: first.output}}
		return nil
	}
	tests := s.testsWithApps(first)
	if len(tests) == 0 {
		return apierr.Invalid.Errorf("no app attached to a node in any test, so no fault would reach one; " +
			"have the tests start the app on a node of their mesh")
	}
	s.result.Baseline, s.slowestS = first.outcome(tests[0], nil).TestResult, first.wallS
	return s.searchTests(ctx, first, tests)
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

func (s *searcher) searchTests(ctx context.Context, first suiteRun, tests []string) error {
	runs := &batcher{run: s.runBatch, size: batchSize(first.wallS / float64(len(first.reports))), free: s.gate.width()}
	defer runs.running.Wait()
	group, ctx := errgroup.WithContext(ctx)
	if _, err := s.runSideBySide(ctx, runs.trial(ctx, tests[0])); err != nil {
		return err
	}
	for _, name := range tests {
		report := first.reports[name]
		test := &searcher{Search: s.Search, daemon: s.daemon, gate: s.gate, testTrial: runs.trial(ctx, name)}
		test.Progress = func(format string, args ...any) { s.Progress("%s: %s", name, fmt.Sprintf(format, args...)) }
		test.space.DrawFaultsRequest = &pb.DrawFaultsRequest{Sites: report.GetSites()}
		test.result = newResult()
		test.result.Test, test.result.Baseline = name, first.outcome(name, nil).TestResult
		test.measure(report)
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
		sum.Interrupted = sum.Interrupted || test.GetInterrupted()
		sum.StillAway = cmp.Or(sum.StillAway, test.GetStillAway())
		sum.SeedsPassed += test.GetSeedsPassed()
		for kind, n := range test.GetCaused() {
			sum.Caused[kind] += n
		}
		for kind, n := range test.GetExcused() {
			sum.Excused[kind] += n
		}
		s.warn(test.GetWarnings()...)
	}
	slices.Sort(sum.Kinds)
	sum.Kinds = slices.Compact(sum.Kinds)
}
