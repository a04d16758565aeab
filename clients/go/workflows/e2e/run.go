package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Plan is one run of loops. All but the Driver may be left out.
type Plan struct {
	Driver Driver
	// Loops are those to run, in this order. By default all are run, and those that do not apply are skipped.
	Loops []string
	// Endpoint is the app's node and how it is served: by default the one that is served, or else the first companion.
	Endpoint *pb.ServeRequest
	// Peer is the companion at the other end; the nearest by default.
	Peer string
	// Direct exchanges direct messages with the peer, in place of those on the first channel.
	Direct bool
	// Deadline takes the place of every deadline of the loops.
	Deadline time.Duration
	// Patience is how long the app may take to connect at first, and the driver for any one call.
	Patience time.Duration
	// Out is the directory in which each failure gets a folder.
	Out string
	// Judged is told of each loop as it ends, and Warned of each warning, also in a run that is interrupted.
	Judged func(*pb.LoopResult)
	Warned func(string)
}

// The defaults of a Plan.
const (
	DefaultPatience = 2 * time.Minute
	DefaultOut      = "e2e-failures"
)

type loop struct {
	name string
	// applies returns an ErrNotApplicable if the loop cannot run with these nodes.
	applies func(*run) error
	run     func(*trial, context.Context) error
}

var loops = []loop{
	{"inbound", (*run).hasPeer, (*trial).inbound},
	{"outbound", (*run).hasPeer, (*trial).outbound},
	{"node-sync", (*run).canMeetANode, (*trial).nodeSync},
	{"config", func(*run) error { return nil }, (*trial).config},
	{"recovery", (*run).hasPeer, (*trial).recovery},
	{"tak", (*run).carriesTAK, (*trial).tak},
}

// Names returns the names of the loops.
func Names() (names []string) {
	for _, l := range loops {
		names = append(names, l.name)
	}
	return names
}

func (p Plan) chosen() (chosen []loop, err error) {
	if len(p.Loops) == 0 {
		return loops, nil
	}
	for _, name := range p.Loops {
		i := slices.Index(Names(), name)
		if i < 0 {
			return nil, apierr.Invalid.Errorf(
				"there is no loop %q, only %s%s",
				name,
				strings.Join(Names(), ", "),
				apierr.Suggest(name, slices.Values(Names())),
			)
		}
		chosen = append(chosen, loops[i])
	}
	return chosen, nil
}

// Run runs the loops in a session of its own, without the fixture's assertions. An error means that there is no verdict.
func Run(
	ctx context.Context,
	daemon *meshbench.Workbench,
	spec *pb.SessionSpec,
	plan Plan,
) (result *pb.LoopsResult, err error) {
	if _, err := plan.chosen(); err != nil {
		return nil, err
	}
	_, err = workflows.Run(
		ctx,
		daemon,
		workflows.Plan{
			Spec: spec,
			Drive: func(ctx context.Context, wb *meshbench.Workbench) (_ []*pb.AssertionResult, err error) {
				result, err = (&run{Plan: plan, wb: wb}).all(ctx)
				return nil, err
			},
		},
	)
	return result, err
}

// RunIn runs the loops in a session that is running, and puts back what they change.
func RunIn(ctx context.Context, wb *meshbench.Workbench, plan Plan) (*pb.LoopsResult, error) {
	return (&run{Plan: plan, wb: wb, borrowed: true}).all(ctx)
}

// run is what the loops of one Plan share.
type run struct {
	Plan
	cast
	wb *meshbench.Workbench
	// borrowed says that the session outlasts the run.
	borrowed bool
	// before is the session as the run found it.
	before *pb.Session
	result *pb.LoopsResult
}

func (r *run) all(ctx context.Context) (*pb.LoopsResult, error) {
	began := time.Now()
	chosen, err := r.chosen()
	if err != nil {
		return nil, err
	}
	if r.before, err = r.wb.Describe(ctx); err != nil {
		return nil, err
	}
	r.wb, r.Patience, r.Out = r.wb.In(r.before.GetId()), cmp.Or(r.Patience, DefaultPatience), cmp.Or(r.Out, DefaultOut)
	if err := r.chooseCast(ctx); err != nil {
		return nil, err
	}
	r.result = &pb.LoopsResult{
		Fixture:   r.before.GetFixture(),
		Protocol:  r.before.GetProtocol(),
		Seed:      r.before.GetSeed(),
		Firmware:  r.before.GetFirmware(),
		Recording: r.before.GetId(),
		Node:      r.node.GetName(),
		Peer:      r.peer.GetName(),
	}
	if err := r.withApp(ctx, chosen); err != nil {
		return nil, err
	}
	after, err := r.wb.Describe(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.checkTimeline(ctx); err != nil {
		return nil, err
	}
	r.conclude(after)
	r.result.WallS = time.Since(began).Round(time.Millisecond).Seconds()
	return r.result, nil
}

var errNotPaced = apierr.State.Errorf(
	"the loops need a clock that follows the wall clock; run `meshctl call bench.pace '{\"clock\": \"paced\"}'` first",
)

// withApp serves the node, connects the app, and runs the loops.
func (r *run) withApp(ctx context.Context, chosen []loop) error {
	endpoint, fresh, err := r.serve(ctx)
	if err != nil {
		return err
	}
	if fresh && r.borrowed {
		defer r.tidy(ctx, r.wb.Node(r.node.GetName()).Drop)
	}
	if about, err := r.wb.Describe(ctx); err != nil || about.GetPacing().GetClock() != pb.Clock_CLOCK_PACED {
		return cmp.Or(err, errNotPaced)
	}
	target, err := r.target(ctx, endpoint)
	if err != nil {
		return err
	}
	defer r.tidy(ctx, r.Driver.Close)
	connect := func(t *trial, ctx context.Context) error { return t.connect(ctx, target) }
	if verdict, err := r.try(ctx, connectName, connect); err != nil {
		return err
	} else if verdict.GetVerdict() != pb.LoopVerdict_LOOP_VERDICT_PASS {
		r.report(verdict)
		return nil
	}
	for _, l := range chosen {
		verdict, err := r.try(ctx, l.name, func(t *trial, ctx context.Context) error {
			if err := l.applies(r); err != nil {
				return err
			}
			if err := t.awaitQuiet(ctx); err != nil {
				return err
			}
			err := t.awaitApp(ctx, t.within(directedDeadline))
			if errors.Is(err, errLate) {
				return fmt.Errorf("%w; it lost its connection before this loop, and has not come back", err)
			} else if err != nil {
				return err
			}
			return l.run(t, ctx)
		})
		if err != nil {
			return err
		}
		r.report(verdict)
	}
	return nil
}

func (r *run) report(verdict *pb.LoopResult) {
	r.result.Loops = append(r.result.Loops, verdict)
	if r.Judged != nil {
		r.Judged(verdict)
	}
}

// try runs one loop, keeps the evidence if it fails, and then undoes what it changed.
func (r *run) try(ctx context.Context, name string, body func(*trial, context.Context) error) (*pb.LoopResult, error) {
	t, err := r.begin(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, undo := range slices.Backward(t.undo) {
			r.tidy(ctx, undo)
		}
	}()
	err = body(t, ctx)
	t.LatencyMs = uint32(time.Since(t.stimulated).Milliseconds())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		t.Verdict = pb.LoopVerdict_LOOP_VERDICT_PASS
	case errors.Is(err, ErrNotApplicable):
		return &pb.LoopResult{Name: name, Verdict: pb.LoopVerdict_LOOP_VERDICT_SKIP, Detail: err.Error()}, nil
	case errors.Is(err, meshbench.ErrUnavailable), name == connectName && apierr.KindOf(err).Usage:
		return nil, err
	default:
		t.Verdict, t.Detail = pb.LoopVerdict_LOOP_VERDICT_FAIL, err.Error()
		if err := t.keepEvidence(ctx); err != nil {
			r.warn("the evidence of %s is incomplete: %v", name, err)
		}
	}
	return proto.CloneOf(t.LoopResult), nil // without the steps of the undoing
}

// tidy runs a step that must be taken even after Ctrl-C, and turns its failure into a warning.
func (r *run) tidy(ctx context.Context, step func(context.Context) error) {
	if err := r.patiently(context.WithoutCancel(ctx), step); err != nil {
		r.warn("%v", err)
	}
}

// patiently bounds a call of the driver.
func (r *run) patiently(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Patience, fmt.Errorf("gave up after %v", r.Patience))
	defer cancel()
	return call(ctx)
}

func (r *run) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	r.result.Warnings = append(r.result.Warnings, warning)
	if r.Warned != nil {
		r.Warned(warning)
	}
}

// checkTimeline makes a problem of each fault or line of traffic in the run's own fixture that did not happen.
func (r *run) checkTimeline(ctx context.Context) error {
	if r.borrowed {
		return nil
	}
	reply, err := r.wb.Bench.Check(ctx, &pb.CheckRequest{TimelineOnly: true})
	for _, a := range reply.GetAssertions() {
		r.result.Problems = append(r.result.Problems, a.GetName()+": "+a.GetDetail())
	}
	return err
}

func (r *run) conclude(after *pb.Session) {
	result, counts := r.result, map[pb.LoopVerdict]int{}
	problem := func(when bool, text string) {
		if when {
			result.Problems = append(result.Problems, text)
		}
	}
	for _, l := range result.GetLoops() {
		counts[l.GetVerdict()]++
		problem(
			len(r.Loops) > 0 && l.GetVerdict() == pb.LoopVerdict_LOOP_VERDICT_SKIP,
			l.GetName()+" was asked for, but did not run",
		)
	}
	problem(counts[pb.LoopVerdict_LOOP_VERDICT_SKIP] == len(result.GetLoops()), "no loop applied")
	for _, name := range after.GetFailedNodes() {
		problem(!slices.Contains(r.before.GetFailedNodes(), name), name+" crashed or hung")
	}
	problem(after.GetRecordingError() != "", "the recording stopped: "+after.GetRecordingError())
	for _, warning := range after.GetWarnings() {
		r.warn("%s", warning)
	}
	result.Passed = counts[pb.LoopVerdict_LOOP_VERDICT_FAIL] == 0 && len(result.Problems) == 0
}
