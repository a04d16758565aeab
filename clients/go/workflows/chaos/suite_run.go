package chaos

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// PlanVariable tells a suite's test fixtures which tests to run, and under what. They write a
	// ReportTestResponse for each into the folder that reportsVariable names.
	PlanVariable    = "MESHBENCH_CHAOS"
	reportsVariable = "MESHBENCH_CHAOS_REPORTS"
	// testPatience is added to a run's deadline for each test. It is long, since tests have timeouts of their own.
	testPatience = 5 * time.Minute
)

// suiteRun is one run of a suite's command.
type suiteRun struct {
	reports map[string]*pb.ReportTestResponse // by the test's name
	exit    *pb.AssertionResult
	output  string
	wallS   float64
}

// SuitePlan returns the plan by which a suite runs those tests, with the settings of a search's Plan.
func SuitePlan(plan workflows.Plan, tests ...*pb.SuitePlan_Test) *pb.SuitePlan {
	spec := plan.Spec
	return &pb.SuitePlan{Tests: tests, Firmware: spec.GetFirmware(), Seed: spec.Seed, Speed: spec.GetPacing().GetSpeed()}
}

// withReports calls run with the variables for a plan, and returns what the tests have reported by its end.
func withReports(plan *pb.SuitePlan, run func(env []string) error) (map[string]*pb.ReportTestResponse, error) {
	text, err := codec.MarshalBrief(plan)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "meshbench-chaos-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := run([]string{PlanVariable + "=" + string(text), reportsVariable + "=" + dir}); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	reports := map[string]*pb.ReportTestResponse{}
	for _, file := range files {
		report := &pb.ReportTestResponse{}
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil || codec.Unmarshal(data, report) != nil {
			continue // the command was stopped as it wrote, and the test counts as not heard of
		}
		if reports[report.GetTest()].GetFailure() == "" { // a runner's retry does not hide a failure
			reports[report.GetTest()] = report
		}
	}
	return reports, err
}

// firstRun runs a plan with no faults. If its command turns out to be a suite, the suiteRun has reports.
func (s *searcher) firstRun(ctx context.Context, plan workflows.Plan) (o outcome, run suiteRun, err error) {
	run.reports, err = withReports(SuitePlan(plan), func(env []string) (err error) {
		plan.Command = &workflows.Command{Args: plan.Command.Args, Env: slices.Concat(plan.Command.Env, env)}
		o, err = s.run(ctx, plan, nil)
		return err
	})
	run.exit, run.output, run.wallS = o.exit, o.output, o.GetWallS()
	return o, run, err
}

// runSuite runs the command for some of its tests, once it is its turn.
func (s *searcher) runSuite(ctx context.Context, tests []*pb.SuitePlan_Test) (run suiteRun, err error) {
	if err := s.gate.enter(ctx); err != nil {
		return run, err
	}
	var cpu time.Duration
	defer func() { s.gate.leave(cpu) }()
	plan := SuitePlan(s.Plan, tests...)
	plan.Spare = true
	limit := time.Duration(slowdown*s.slowestS*float64(time.Second)) +
		time.Duration(len(tests))*cmp.Or(s.Plan.For, testPatience)
	late := fmt.Errorf("it was still running after %v, and was stopped", limit.Round(time.Second))
	limited, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	began, output := time.Now(), &tail{}
	s.runs.Add(1)
	run.reports, err = withReports(plan, func(env []string) (err error) {
		command := &workflows.Command{
			Args: s.Plan.Command.Args, Env: slices.Concat(s.Plan.Command.Env, env), Stdout: output, Stderr: output,
			Ended: func(_ *pb.AssertionResult, took time.Duration) { cpu = took },
		}
		run.exit, err = command.Run(limited, s.daemon, nil)
		return cmp.Or(ctx.Err(), err)
	})
	if err != nil {
		return run, err
	}
	run.wallS = time.Since(began).Seconds()
	run.output, err = s.conceal(ctx, string(*output))
	for _, report := range run.reports {
		if err == nil && report.GetFailure() != "" {
			report.Failure, err = s.conceal(ctx, report.GetFailure())
		}
	}
	return run, err
}

// runBatch is a batcher's run.
func (s *searcher) runBatch(ctx context.Context, tests []*pb.SuitePlan_Test) ([]*outcome, error) {
	run, err := s.runSuite(ctx, tests)
	if err != nil {
		return nil, err
	}
	return run.outcomes(tests), nil
}

// outcomes returns how each test went, or nil for one that needs a run of its own to tell.
// A test can fail after its report, as another fixture is torn down, so a pass counts only if the command succeeded.
func (r suiteRun) outcomes(tests []*pb.SuitePlan_Test) []*outcome {
	outcomes := make([]*outcome, len(tests))
	for i, test := range tests {
		report := r.reports[test.GetName()]
		if len(tests) == 1 || report.GetFailure() != "" || report != nil && r.exit.GetPassed() {
			outcomes[i] = new(r.outcome(test.GetName(), test.GetFaults()))
		}
	}
	return outcomes
}

func (r suiteRun) failures() (n int) {
	for _, report := range r.reports {
		if report.GetFailure() != "" {
			n++
		}
	}
	return n
}

// outcome returns how a test went under those faults.
func (r suiteRun) outcome(test string, faults []*pb.Fault) outcome {
	report := r.reports[test]
	if report == nil {
		return r.unreported()
	}
	verdict := &pb.AssertionResult{Name: test + " passes", Passed: report.GetFailure() == ""}
	verdict.Detail, verdict.Explanation, _ = strings.Cut(report.GetFailure(), "\n")
	if verdict.Passed && !r.exit.GetPassed() {
		verdict = r.exit
	}
	o := outcome{TestResult: &pb.TestResult{
		Passed: verdict.Passed, Fixture: report.GetFixture(), Seed: report.GetSeed(), Firmware: report.GetFirmware(),
		Recording: report.GetRecording(), Warnings: report.GetWarnings(), WallS: r.wallS,
		Assertions: []*pb.AssertionResult{verdict},
	}}
	o.report = report
	o.acted = slices.DeleteFunc(slices.Clone(faults), func(f *pb.Fault) bool {
		return !slices.Contains(report.GetActed(), f.GetId())
	})
	if verdict == r.exit || verdict.Explanation == "" {
		o.output = r.output
	}
	return o
}

// unreported returns the outcome of a test that has no report, which has failed if the command has. If not, it was
// skipped.
func (r suiteRun) unreported() outcome {
	verdict := r.exit
	if verdict.GetPassed() {
		verdict = &pb.AssertionResult{Name: "the test runs and passes", Detail: "it did not, though the command succeeded"}
		verdict.Inconclusive = r.failures() == 0
	}
	return outcome{
		TestResult: &pb.TestResult{WallS: r.wallS, Assertions: []*pb.AssertionResult{verdict}},
		output:     r.output,
	}
}
