// Package chaos looks for the faults that break an app. It runs the user's command under seeded schedules
// of faults, and shrinks a schedule that fails to the fewest faults that still do.
package chaos

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	format = 3
	ms     = time.Millisecond
)

// Search is one search. Its seeds decide the faults alone: the mesh keeps the Plan's seed, and so its keys.
type Search struct {
	// Plan needs a Command and a Definition. Its For, if set, replaces the deadline that the search works out.
	Plan workflows.Plan
	// Seeds is by default from 1 to 50, or further if the kinds are many.
	Seeds []uint64
	// Survive is the kinds and groups of fault to try, or empty for those that lose nothing. An app that the tests
	// start then gets each outage too, and fails only by exiting or staying away. Except leaves some kinds out,
	// and so does a mesh that has no place for them, with a warning.
	Survive, Except []string
	// Jobs is the most runs at once; many for each core by default. They start as fast as the processor allows.
	Jobs int
	// FailFast ends the search at the first failure that comes back.
	FailFast bool
	// OwnMesh, if set, names what was asked of the Plan's mesh, which a suite with meshes of its own cannot honour.
	OwnMesh string
	// Progress is told what the search is doing, and Found each failure as it is confirmed, with its test if the
	// command is a suite. They get one call at a time, and may be nil.
	Progress func(format string, args ...any)
	Found    func(test string, failure *pb.ChaosFailure)
}

type searcher struct {
	Search
	daemon *meshbench.Workbench
	space  space
	gate   *gate // which a suite's tests share
	runs   atomic.Uint32
	// cleanRuns counts the runs with no faults that have passed since one failed.
	cleanRuns atomic.Int64
	// explaining is held while a failure is looked into that may explain others.
	explaining sync.Mutex
	// testTrial, if set, runs the one test of a suite that this search is of.
	testTrial trial

	// slowestS is the most wall time that a run with no faults has taken, and speed how fast the first one's
	// clock went. Both are 0 until that has passed.
	slowestS, speed float64

	mu     sync.Mutex // guards the rest while seeds run
	result *pb.ChaosResult
	// unrepeated is the first failure that did not come back, and unexplained has those that an interruption cut short.
	unrepeated  *pb.ChaosFailure
	unexplained []*pb.ChaosFailure
}

// Run searches until the seeds run out. An error means that there is no verdict. If the context ends once seeds are
// being tried, the result is marked as interrupted, and has what was found.
func (search Search) Run(ctx context.Context, daemon *meshbench.Workbench) (*pb.ChaosResult, error) {
	if err := search.check(); err != nil {
		return nil, err
	}
	command, removeCache, err := withBytecodeCache(search.Plan.Command)
	if err != nil {
		return nil, err
	}
	defer removeCache()
	search.Plan.Command, search.Plan.Retention = command, workflows.KeepIfFailed
	search.tellInTurn()
	jobs := search.jobs()
	s := &searcher{Search: search, daemon: daemon, gate: newGate(jobs, runtime.GOMAXPROCS(0))}
	s.space.DrawFaultsRequest = &pb.DrawFaultsRequest{}
	s.result = newResult()
	if err := s.take(ctx, s.chooseKinds, s.baseline, s.trySideBySide, s.search); err != nil {
		return nil, err
	}
	s.warnIfNarrowed(jobs)
	return s.result, nil
}

func newResult() *pb.ChaosResult {
	return &pb.ChaosResult{Format: format, Caused: map[string]uint32{}, Excused: map[string]uint32{}}
}

func (search *Search) check() error {
	switch {
	case search.Plan.Command == nil:
		return apierr.Invalid.Errorf("give the command that runs your tests after --, such as: meshctl chaos -- pytest")
	case search.Jobs < 0:
		return apierr.Invalid.Errorf("%d runs at once is fewer than one", search.Jobs)
	}
	return nil
}

// tellInTurn makes Progress and Found safe to call at any time.
func (search *Search) tellInTurn() {
	var mu sync.Mutex
	progress, found := search.Progress, search.Found
	search.Progress = func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		if progress != nil {
			progress(format, args...)
		}
	}
	search.Found = func(test string, failure *pb.ChaosFailure) {
		mu.Lock()
		defer mu.Unlock()
		if found != nil {
			found(test, failure)
		}
	}
}

// jobs returns the most runs at once to begin with.
func (search *Search) jobs() int {
	exclusive := func(e *pb.ServeRequest) bool { return e.GetListen() != "" || isBLE(e) }
	if slices.ContainsFunc(search.Plan.Endpoints, exclusive) {
		return 1 // they would share a port or an adapter
	}
	return cmp.Or(search.Jobs, defaultJobs())
}

// take takes steps until one has found a failure or has searched a suite, and then completes the result.
func (s *searcher) take(ctx context.Context, steps ...func(context.Context) error) error {
	began, r := time.Now(), s.result
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
		if len(r.Failures) > 0 || len(r.Tests) > 0 {
			break
		}
	}
	if len(r.Failures) > 0 {
		r.Failure = r.Failures[0]
	}
	untested := slices.ContainsFunc(r.Tests, func(test *pb.ChaosResult) bool { return !test.GetPassed() })
	r.Passed = r.Failure == nil && r.SeedsPassed > 0 && !untested && !r.Interrupted && r.StillAway == ""
	r.Runs, r.Jobs, r.WallS = s.runs.Load(), uint32(s.gate.width()), time.Since(began).Round(ms).Seconds()
	slices.Sort(r.InconclusiveSeeds)
	slices.Sort(r.SkippedSeeds)
	slices.Sort(r.UnrepeatedSeeds)
	return nil
}

func isBLE(e *pb.ServeRequest) bool { return e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_BLE }

// baseline runs the command alone, with no faults.
func (s *searcher) baseline(ctx context.Context) error {
	s.Progress("running the command with no faults")
	plan := s.Plan
	plan.Retention = workflows.KeepAlways // the result names it
	var session *meshbench.Workbench
	var unsurveyed error
	plan.Started = func(about *pb.Session) { session = s.daemon.In(about.GetId()) }
	plan.Served = func(e *pb.Endpoint) {
		site, err := session.Bench.FaultSite(ctx, &pb.FaultSiteRequest{Node: e.GetNode()})
		s.space.Sites, unsurveyed = append(s.space.Sites, site), cmp.Or(unsurveyed, err)
	}
	o, suite, err := s.firstRun(ctx, plan)
	if err := cmp.Or(err, unsurveyed); err != nil {
		return err
	}
	s.result.Baseline, s.result.Warnings = o.TestResult, o.GetWarnings()
	err = s.space.checkAttached(o.report)
	if err != nil && len(suite.reports) > 0 { // it has left the plan's mesh alone
		return s.searchSuite(ctx, suite)
	}
	s.measure(o.report)
	if err := s.chooseKinds(ctx); err != nil {
		return err
	}
	if o.GetPassed() {
		// A command can set the clock's speed itself.
		s.speed = max(cmp.Or(plan.Spec.GetPacing().GetSpeed(), 1), o.took.Seconds()/max(o.GetWallS(), ms.Seconds()))
		s.slowestS = o.GetWallS()
		return err
	}
	if err != nil {
		s.result.Warnings = append(s.result.Warnings, err.Error())
	}
	s.result.Failures = []*pb.ChaosFailure{{Runs: 1, Failures: 1, Run: o.TestResult, Output: o.output}}
	return nil
}

// trySideBySide has the runs go one at a time, unless copies of the command pass side by side with no faults.
func (s *searcher) trySideBySide(ctx context.Context) error {
	slowestS, err := s.runSideBySide(ctx, s.trial)
	s.slowestS = max(s.slowestS, slowestS)
	return err
}

// runSideBySide is trySideBySide for any trial. It returns the wall time of the slowest copy, if they passed.
func (s *searcher) runSideBySide(ctx context.Context, run trial) (slowestS float64, err error) {
	if s.gate.width() == 1 {
		return 0, nil
	}
	s.Progress("running %d at once with no faults", sideBySide)
	together := &evidence{}
	err = run.repeat(ctx, sideBySide, together)
	if together.failures > 0 {
		s.gate.narrow(1)
		return 0, err
	}
	return together.slowestS, err
}

func (s *searcher) warnIfNarrowed(from int) {
	if width := s.gate.width(); width < from {
		s.warn("with no faults, the command failed beside other runs, so the search ran " + AtATime(width) +
			"; it may share a file or a port with itself, or the machine be too busy")
	}
}

// AtATime says for people how many runs could go at once.
func AtATime(jobs int) string {
	if jobs == 1 {
		return "one at a time"
	}
	return fmt.Sprintf("up to %d at a time", jobs)
}
