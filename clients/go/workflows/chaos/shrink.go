package chaos

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// believed is how often a schedule must fail before the failure is laid to it.
	believed = 2
	// firstRepeats and maxRepeats bound how often a schedule is run to see whether it fails.
	firstRepeats, maxRepeats = 2, 10
	// missed is the chance to be taken that a schedule which can fail passes all its repeats.
	missed = 0.05
)

// trial runs the command under some faults. Several may go at once.
type trial func(ctx context.Context, faults []*pb.Fault) (outcome, error)

// outcome is one run of the command.
type outcome struct {
	*pb.TestResult
	took   time.Duration // in simulated time
	output string
	// acted has the drawn faults that acted while the command ran.
	acted []*pb.Fault
}

// decisive returns the verdict by which the run has not passed, or nil. It leaves out those on the timeline: the run
// with no faults has shown that the fixture's own can happen, and a drawn fault may well get in its way.
func (o outcome) decisive() *pb.AssertionResult {
	onTimeline := func(a *pb.AssertionResult) bool { return a.GetTimelineEntry() != "" }
	return workflows.Decisive(slices.DeleteFunc(slices.Clone(o.GetAssertions()), onTimeline))
}

// failed reports whether the run counts against the app.
func (o outcome) failed() bool {
	v := o.decisive()
	return v != nil && !v.GetInconclusive()
}

// survived reports whether the run counts for the app.
func (o outcome) survived() bool { return len(o.acted) > 0 && o.decisive() == nil }

// evidence is what is known of one schedule.
type evidence struct {
	faults         []*pb.Fault
	runs, failures int
	failed         outcome // one of the failures
	slowestS       float64 // by the wall clock
}

func (e *evidence) add(o outcome) {
	e.slowestS = max(e.slowestS, o.GetWallS())
	e.runs++
	if o.failed() {
		e.failures, e.failed = e.failures+1, o
	}
}

// rate estimates the chance of a failure, by the rule of succession. It leaves out the failure that the schedule was picked for.
func (e *evidence) rate() float64 { return float64(e.failures) / float64(e.runs+1) }

// repeats returns how often to run a schedule that may fail as often as this one.
func (e *evidence) repeats() int {
	return min(int(math.Ceil(math.Log(missed)/math.Log(1-e.rate()))), maxRepeats)
}

// repeat runs each of the schedules n more times.
func (run trial) repeat(ctx context.Context, n int, schedules ...*evidence) error {
	group, ctx := errgroup.WithContext(ctx)
	outcomes := make([]outcome, n*len(schedules))
	for i := range outcomes {
		group.Go(func() (err error) {
			outcomes[i], err = run(ctx, schedules[i/n].faults)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, o := range outcomes {
		schedules[i/n].add(o)
	}
	return nil
}

// confirm runs a schedule that has failed once again, and reports whether the failure came back.
func (run trial) confirm(ctx context.Context, e *evidence) (bool, error) {
	for e.failures < believed && e.runs <= maxRepeats {
		if err := run.repeat(ctx, firstRepeats, e); err != nil {
			return false, err
		}
	}
	return e.failures >= believed, nil
}

// shrink returns the smallest part of a confirmed schedule that fails too. That has no faults if the command
// fails without any.
func (run trial) shrink(ctx context.Context, whole *evidence) (*evidence, error) {
	// A failure that needs no fault must not be laid to one, so this takes more runs and less proof.
	none := &evidence{}
	if err := run.repeat(ctx, 2*whole.repeats(), none); err != nil || none.failures > 0 {
		return none, err
	}
	// A fault may be needed only to slow the app until another's time comes, so each part is first tried without its times.
	untimed := withoutTimes(whole.faults)
	for size := 1; size < len(whole.faults); size++ {
		timed := slices.DeleteFunc(
			subsets(whole.faults, size),
			func(e *evidence) bool { return !slices.ContainsFunc(e.faults, hasTime) },
		)
		for _, parts := range [][]*evidence{subsets(untimed, size), timed} {
			if part, err := run.worst(ctx, whole.repeats(), parts); part != nil || err != nil {
				return part, err
			}
		}
	}
	return whole, nil
}

// withoutTimes returns the faults so that they are all there from their milestone.
func withoutTimes(faults []*pb.Fault) []*pb.Fault {
	untimed := make([]*pb.Fault, len(faults))
	for i, f := range faults {
		untimed[i] = proto.CloneOf(f)
		untimed[i].At = nil
	}
	return untimed
}

func hasTime(f *pb.Fault) bool { return f.GetAt() != nil }

// worst returns the schedule that fails most often, or nil if none can be confirmed.
func (run trial) worst(ctx context.Context, repeats int, schedules []*evidence) (worst *evidence, err error) {
	if err := run.repeat(ctx, repeats, schedules...); err != nil {
		return nil, err
	}
	for _, e := range schedules {
		if e.failures == 0 {
			continue
		}
		confirmed, err := run.confirm(ctx, e)
		if err != nil {
			return nil, err
		}
		if confirmed && (worst == nil || e.rate() > worst.rate()) {
			worst = e
		}
	}
	return worst, nil
}

func subsets(faults []*pb.Fault, size int) (parts []*evidence) {
	for members := range uint(1) << len(faults) {
		if bits.OnesCount(members) != size {
			continue
		}
		part := &evidence{}
		for i, f := range faults {
			if members>>i&1 == 1 {
				part.faults = append(part.faults, f)
			}
		}
		parts = append(parts, part)
	}
	return parts
}
