// Package chaos looks for the faults that break an app. It runs the user's command under seeded schedules
// of faults, and shrinks a schedule that fails to the fewest faults that still do.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	format = 3
	ms     = time.Millisecond
	// A run mostly waits, so each core takes several by default.
	jobsPerCore, mostJobs = 4, 16
)

// Search is one search. Its seeds decide the faults alone: the mesh keeps the Plan's seed, and so its keys.
type Search struct {
	// Plan needs a Command and a Definition. Its For, if set, replaces the deadline that the search works out.
	Plan  workflows.Plan
	Seeds []uint64
	// Survive is the kinds and groups of fault to try, or empty for those that lose nothing. Except leaves some out,
	// and so does a mesh that has no place for them, with a warning.
	Survive, Except []string
	// Jobs is the most runs at once; some for each core by default.
	Jobs int
	// FailFast ends the search at the first failure that comes back.
	FailFast bool
	// OwnMesh, if set, names what was asked of the Plan's mesh, which a suite with meshes of its own cannot honour.
	OwnMesh string
	// Progress is told what the search is doing, one call at a time. It may be nil.
	Progress func(format string, args ...any)
}

type searcher struct {
	Search
	daemon *meshbench.Workbench
	space  space
	slots  *semaphore.Weighted
	runs   atomic.Uint32
	result *pb.ChaosResult
	// testTrial, if set, runs the one test of a suite that this search is of.
	testTrial trial

	// slowestS is the most wall time that a run with no faults has taken, and speed how fast the first one's
	// clock went. Both are 0 until that has passed.
	slowestS, speed float64
}

// Run searches until the seeds run out. An error means that there is no verdict.
func (search Search) Run(ctx context.Context, daemon *meshbench.Workbench) (*pb.ChaosResult, error) {
	if search.Progress == nil {
		search.Progress = func(string, ...any) {}
	}
	search.Plan.Retention = workflows.KeepIfFailed
	s := &searcher{Search: search, daemon: daemon, space: space{DrawFaultsRequest: &pb.DrawFaultsRequest{}}}
	s.result = &pb.ChaosResult{Format: format, Caused: map[string]uint32{}}
	if err := s.take(ctx, s.check, s.chooseKinds, s.baseline, s.chooseJobs, s.search); err != nil {
		return nil, err
	}
	return s.result, nil
}

// take takes steps until one has found a failure or has searched a suite, and then completes the result.
func (s *searcher) take(ctx context.Context, steps ...func(context.Context) error) error {
	began := time.Now()
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
		if s.result.Failure != nil || len(s.result.Tests) > 0 {
			break
		}
	}
	untested := slices.ContainsFunc(s.result.Tests, func(test *pb.ChaosResult) bool { return !test.GetPassed() })
	s.result.Passed, s.result.Runs = s.result.Failure == nil && s.result.SeedsPassed > 0 && !untested, s.runs.Load()
	slices.Sort(s.result.InconclusiveSeeds)
	slices.Sort(s.result.SkippedSeeds)
	s.result.WallS = time.Since(began).Round(ms).Seconds()
	return nil
}

func (s *searcher) check(context.Context) error {
	switch {
	case s.Plan.Command == nil:
		return apierr.Invalid.Errorf("give the command that runs your tests after --, such as: meshctl chaos -- pytest")
	case s.Jobs < 0:
		return apierr.Invalid.Errorf("%d runs at once is fewer than one", s.Jobs)
	}
	return nil
}

func isBLE(e *pb.ServeRequest) bool { return e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_BLE }

// baseline runs the command alone, with no faults.
func (s *searcher) baseline(ctx context.Context) error {
	s.Progress("running the command with no faults")
	plan := s.Plan
	plan.Retention = workflows.KeepAlways // the search reads its recording, and its result names it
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
	err = s.measureSpans(ctx, o)
	if errors.Is(err, apierr.Invalid) && len(suite.reports) > 0 { // it has left the plan's mesh alone
		return s.searchSuite(ctx, suite)
	}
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
	s.note(&pb.ChaosFailure{Runs: 1, Failures: 1, Run: o.TestResult, Output: o.output})
	return nil
}

// chooseJobs lets several runs go at once only if that many pass side by side with no faults.
func (s *searcher) chooseJobs(ctx context.Context) error {
	jobs := min(cmp.Or(s.Jobs, min(jobsPerCore*runtime.GOMAXPROCS(0), mostJobs)), max(len(s.Seeds), maxFaults))
	if slices.ContainsFunc(s.Plan.Endpoints, func(e *pb.ServeRequest) bool { return e.GetListen() != "" || isBLE(e) }) {
		jobs = 1 // they would share a port or an adapter
	}
	if jobs > 1 {
		s.Progress("running %d at once with no faults", jobs)
		s.slots = semaphore.NewWeighted(int64(jobs))
		together := &evidence{}
		if err := trial(s.trial).repeat(ctx, jobs, together); err != nil {
			return err
		}
		if together.failures == 0 {
			s.slowestS = max(s.slowestS, together.slowestS)
		} else {
			s.result.Warnings = append(s.result.Warnings, fmt.Sprintf(
				"with no faults, %d of %d runs at once failed, so the search ran one at a time; the command may share a file or a port with itself",
				together.failures,
				jobs,
			))
			jobs = 1
		}
	}
	s.slots, s.result.Jobs = semaphore.NewWeighted(int64(jobs)), uint32(jobs)
	return nil
}
