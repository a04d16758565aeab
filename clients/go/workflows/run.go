// Package workflows is what meshctl does with whole runs: test, sweep seeds, compare, replay and search for
// faults. It is built on the Go client, and every workflow goes through one runner, Run.
package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows/report"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Plan is one run.
type Plan struct {
	Spec *pb.SessionSpec
	// For is how long the mesh runs; the fixture's duration by default. With a Command, it is the longest
	// that the command may take, and there is no limit by default.
	For time.Duration
	// Endpoints are held open, and pace the run to real time unless the Spec says otherwise.
	Endpoints []*pb.ServeRequest
	// Command is the user's own tests. Without Endpoints it gets the first companion over TCP.
	Command *Command
	// Drive, if set, takes the place of the duration, the Command and the fixture's assertions.
	Drive func(ctx context.Context, wb *meshbench.Workbench) ([]*pb.AssertionResult, error)
	// Retention says whether its recording may push out older ones.
	Retention Retention

	// These are told how the run goes. Any of them may be nil. Exited gets the simulated time at which the Command
	// ended, and what of the timeline had not happened by then.
	Started  func(*pb.Session)
	Served   func(*pb.Endpoint)
	Progress func(now, end time.Duration)
	Exited   func(now time.Duration, unmet []*pb.AssertionResult)
}

// WaitsForApp reports whether the fixture's traffic is held until an app is at every endpoint.
func (p Plan) WaitsForApp() bool {
	return p.Spec.GetWaitAttach() || p.Spec.GetDefinition().GetWaitAttach() || p.waitsForReady()
}

func (p Plan) waitsForReady() bool { return p.Spec.GetDefinition().GetWaitReady() }

const (
	// progressEvery is how often Plan.Progress is called.
	progressEvery = time.Second
	// attachPatience is how long a run waits for its app, by the wall clock.
	attachPatience = 10 * time.Minute
	// settle is the least that a mesh runs on after a command, for what it sent last to arrive.
	settle = 30 * time.Second
)

// Run runs a plan in a session of its own, and judges it. An error means that there is no verdict.
func Run(ctx context.Context, daemon *meshbench.Workbench, plan Plan) (*pb.TestResult, error) {
	began := time.Now()
	if plan.Command != nil && len(plan.Endpoints) == 0 {
		plan.Endpoints = []*pb.ServeRequest{{}}
	}
	live := len(plan.Endpoints) > 0 || plan.Drive != nil
	if plan.WaitsForApp() && !live {
		return nil, apierr.Invalid.Errorf("this run waits for an app; give --endpoint tcp:NODE, or a command after --")
	}
	more := &pb.SessionSpec{Live: live, Spare: plan.Retention != KeepAlways}
	wb, err := daemon.Open(ctx, meshbench.Spec(plan.Spec), meshbench.Spec(more), meshbench.Paused())
	if err != nil {
		return nil, err
	}
	defer wb.Close()
	r := &runner{Plan: plan, wb: wb, length: cmp.Or(plan.For, wb.Started().GetDuration().AsDuration())}
	r.speed = plan.Spec.GetPacing().GetSpeed()
	if r.speed == 0 && live {
		r.speed = 1
	}
	if plan.Started != nil {
		plan.Started(wb.Started())
	}
	verdicts, err := r.run(ctx)
	if err != nil {
		return nil, err
	}
	final, err := r.end(ctx, verdicts)
	if err != nil {
		return nil, err
	}
	if r.ended != nil {
		final.Now, final.Counts = r.ended.GetNow(), r.ended.GetCounts()
	}
	return result(final, verdicts, time.Since(began)), nil
}

type runner struct {
	Plan
	wb     *meshbench.Workbench
	length time.Duration
	speed  float64 // or 0 for as fast as it can
	// ended is the session as the run ended. Its figures leave out the time that the mesh runs on for a verdict.
	ended *pb.Session
}

func (r *runner) run(ctx context.Context) ([]*pb.AssertionResult, error) {
	endpoints, err := r.serve(ctx)
	if err != nil {
		return nil, err
	}
	if r.Drive != nil || r.Command != nil {
		if err := r.wb.Pace(ctx, r.speed); err != nil {
			return nil, err
		}
		if r.Drive != nil {
			return r.Drive(ctx, r.wb)
		}
		return r.runCommand(ctx, endpoints)
	}
	if r.WaitsForApp() {
		if absent, err := r.awaitApps(ctx, endpoints); absent != nil || err != nil {
			return []*pb.AssertionResult{absent}, err
		}
	}
	if err := r.advance(ctx, r.length, r.speed); err != nil {
		return nil, err
	}
	return r.judge(ctx)
}

// judge returns the verdicts at the end of the run. The mesh runs on for one that a message in flight holds up.
func (r *runner) judge(ctx context.Context) ([]*pb.AssertionResult, error) {
	var err error
	if r.ended, err = r.wb.Describe(ctx); err != nil {
		return nil, err
	}
	checked, err := r.wb.Bench.Check(ctx, &pb.CheckRequest{RunOn: true})
	return checked.GetAssertions(), err
}

// awaitApps returns a failed verdict if an endpoint has had no client, or none that the timeline waits for, within
// attachPatience.
func (r *runner) awaitApps(ctx context.Context, endpoints []*pb.Endpoint) (*pb.AssertionResult, error) {
	for _, e := range endpoints {
		limit := durationpb.New(time.Duration(float64(attachPatience) * r.speed))
		until, name, lack := meshbench.Attached(e.GetNode(), 1), "a client attaches to ", "none came to"
		if r.waitsForReady() {
			until, name, lack = meshbench.Ready(e.GetNode(), 1), "an app becomes ready at ", "none finished its start-up at"
		}
		_, err := r.wb.Bench.Advance(ctx, &pb.AdvanceRequest{Duration: limit, Speed: r.speed, Until: until})
		if errors.Is(err, meshbench.ErrTimeout) && ctx.Err() == nil {
			detail := fmt.Sprintf("%s %s within %v", lack, e.GetAddr(), attachPatience)
			return &pb.AssertionResult{Name: name + e.GetNode(), Detail: detail}, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (r *runner) serve(ctx context.Context) (endpoints []*pb.Endpoint, err error) {
	for _, req := range r.Endpoints {
		endpoint, err := r.wb.Bench.Serve(ctx, req)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(endpoints, func(e *pb.Endpoint) bool { return e.GetNode() == endpoint.GetNode() }) {
			return nil, apierr.Invalid.Errorf("%s is given two endpoints, and a node has one at a time", endpoint.GetNode())
		}
		endpoints = append(endpoints, endpoint)
	}
	for _, endpoint := range endpoints {
		if r.Served != nil {
			r.Served(endpoint)
		}
	}
	return endpoints, nil
}

// advance runs the mesh for exactly d, at a speed or else as fast as it can, and leaves it paused.
func (r *runner) advance(ctx context.Context, d time.Duration, speed float64) error {
	done := make(chan error, 1)
	go func() {
		_, err := r.wb.Bench.Advance(ctx, &pb.AdvanceRequest{Duration: durationpb.New(d), Speed: speed})
		done <- err
	}()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			if r.Progress == nil {
				continue
			}
			if about, err := r.wb.Describe(ctx); err == nil {
				r.Progress(about.GetNow().AsDuration()-about.GetTimelineStart().AsDuration(), r.length)
			}
		}
	}
}

// runCommand runs the mesh for as long as the command does. A fixture with assertions then runs on at full
// speed, so that its verdicts do not depend on how quick the command was.
func (r *runner) runCommand(ctx context.Context, endpoints []*pb.Endpoint) ([]*pb.AssertionResult, error) {
	limited := ctx
	if r.For > 0 {
		var cancel func()
		limited, cancel = context.WithTimeoutCause(
			ctx,
			time.Duration(float64(r.For)/r.speed),
			fmt.Errorf("it was still running after %v, and was stopped", r.For),
		)
		defer cancel()
	}
	exit, err := r.Command.Run(limited, r.wb, endpoints)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := r.wb.Pace(ctx, 0); err != nil && !errors.Is(err, meshbench.ErrState) { // a real radio keeps it running
		return nil, err
	}
	about, err := r.wb.Describe(ctx)
	if err != nil {
		return nil, err
	}
	now := about.GetNow().AsDuration()
	checked, err := r.wb.Bench.Check(ctx, &pb.CheckRequest{})
	if err != nil {
		return nil, err
	}
	verdicts := checked.GetAssertions()
	unmet := slices.DeleteFunc(slices.Clone(verdicts), isCheck)
	if r.Exited != nil {
		r.Exited(now, unmet)
	}
	if about.GetTimelineStart() == nil {
		return []*pb.AssertionResult{r.neverStarted(), exit}, nil
	}
	if len(verdicts) == len(unmet) {
		return append(unmet, exit), nil
	}
	left := about.GetTimelineStart().AsDuration() + about.GetDuration().AsDuration() - now
	if err := r.advance(ctx, max(left, settle), 0); err != nil {
		return nil, err
	}
	verdicts, err = r.judge(ctx)
	return append(verdicts, exit), err
}

// neverStarted is the verdict on a command that ended while the timeline still waited for it.
func (r *runner) neverStarted() *pb.AssertionResult {
	if r.waitsForReady() {
		return &pb.AssertionResult{
			Name:   "an app becomes ready at every endpoint",
			Detail: "the command ended first; it must stay until it has done nothing new for some seconds",
		}
	}
	return &pb.AssertionResult{Name: "a client attaches to every endpoint", Detail: "the command ended first"}
}

// isCheck reports whether a verdict is on something other than the timeline.
func isCheck(a *pb.AssertionResult) bool { return a.GetTimelineEntry() == "" }

// Decisive returns the verdict that says best why a run has not passed: the first that failed, or else the first
// that is inconclusive. It returns nil if all passed.
func Decisive(verdicts []*pb.AssertionResult) (decisive *pb.AssertionResult) {
	for _, v := range verdicts {
		if v.GetInconclusive() {
			decisive = cmp.Or(decisive, v)
		} else if !v.GetPassed() {
			return v
		}
	}
	return decisive
}

func result(final *pb.Session, verdicts []*pb.AssertionResult, took time.Duration) *pb.TestResult {
	fail := func(when bool, name, detail string) {
		if when {
			verdicts = append(verdicts, &pb.AssertionResult{Name: name, Detail: detail})
		}
	}
	fail(!slices.ContainsFunc(verdicts, isCheck), "there is something to check",
		"nothing to check: the fixture has no assertions, and there is no command")
	fail(len(final.GetFailedNodes()) > 0, "no node crashes or hangs", strings.Join(final.GetFailedNodes(), ", ")+" did")
	fail(final.GetRecordingError() != "", "the run is recorded", final.GetRecordingError())
	r := &pb.TestResult{
		Passed: true, Fixture: final.GetFixture(), Seed: final.GetSeed(), Firmware: final.GetFirmware(),
		SimulatedS: final.GetNow().AsDuration().Seconds(), WallS: took.Round(time.Millisecond).Seconds(),
		Transmissions: final.GetCounts().GetTransmissions(), Receptions: final.GetCounts().GetReceptions(),
		Assertions: verdicts, Digest: final.GetDigest(), AppDigest: final.GetAppDigest(), Recording: final.GetId(),
		Counts: final.GetCounts(), Builds: final.GetBuilds(), Warnings: final.GetWarnings(),
	}
	for _, v := range verdicts {
		r.Passed = r.Passed && v.GetPassed()
	}
	return r
}

// WithSeed returns the plan for another seed. The fixture is shared, not copied.
func (p Plan) WithSeed(seed uint64) Plan {
	spec := &pb.SessionSpec{}
	for field, value := range p.Spec.ProtoReflect().Range {
		spec.ProtoReflect().Set(field, value)
	}
	spec.Seed, p.Spec = &seed, spec
	return p
}

// Suite returns a result as a report.
func Suite(r *pb.TestResult) report.Suite {
	s := report.Suite{
		Name: r.GetFixture(),
		Took: time.Duration(r.GetWallS() * float64(time.Second)),
		Properties: []report.Property{
			{Name: "seed", Value: fmt.Sprint(r.GetSeed())}, {Name: "firmware", Value: r.GetFirmware()},
			{Name: "digest", Value: r.GetDigest()}, {Name: "recording", Value: r.GetRecording()},
		},
	}
	for _, warning := range r.GetWarnings() {
		s.Properties = append(s.Properties, report.Property{Name: "warning", Value: warning})
	}
	for _, a := range r.GetAssertions() {
		s.Cases = append(s.Cases, report.CaseOf(a))
	}
	return s
}
