package chaos

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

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

// evidence is what is known of one schedule.
type evidence struct {
	faults []*pb.Fault
	// fatal says that a failure counts only if the app dies in it.
	fatal                  bool
	runs, failures, deaths int
	failed                 outcome // one of the failures, and a death if there is one
	slowestS               float64 // by the wall clock
}

func (e *evidence) add(o outcome) {
	e.slowestS = max(e.slowestS, o.GetWallS())
	e.runs++
	died := o.died()
	if !o.failed() || e.fatal && !died {
		return
	}
	e.failures++
	if died {
		e.deaths++
	}
	if died || e.deaths == 0 {
		e.failed = o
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
// The controls get as many runs, at the same time.
func (run trial) confirm(ctx context.Context, e *evidence, controls ...*evidence) (bool, error) {
	for e.failures < believed && e.runs <= maxRepeats {
		if err := run.repeat(ctx, firstRepeats, append(controls, e)...); err != nil {
			return false, err
		}
	}
	return e.failures >= believed, nil
}

// examine returns the smallest part of a schedule that fails as the whole has, or nil if that failure does not come
// back. The part has no faults if the command fails without any. clean counts the runs that have shown otherwise.
func (run trial) examine(ctx context.Context, whole *evidence, clean *atomic.Int64) (*evidence, error) {
	// Runs with no faults go beside the repeats, so that a busy machine fails both.
	none := &evidence{}
	confirmed, err := run.confirm(ctx, whole, none)
	if err != nil {
		return nil, err
	}
	if confirmed && none.failures == 0 {
		// A failure that needs no fault must not be laid to one, so this takes more runs and less proof.
		// Earlier ones count only if the schedule has failed every time.
		wanted := 2*whole.repeats() - none.runs
		if whole.failures == whole.runs {
			wanted -= int(clean.Load())
		}
		if err := run.repeat(ctx, max(wanted, 0), none); err != nil {
			return nil, err
		}
	}
	if none.failures > 0 {
		clean.Store(0)
		return none, nil
	}
	clean.Add(int64(none.runs))
	if !confirmed {
		return nil, nil
	}
	return run.shrink(ctx, whole)
}

// shrink returns the smallest part of a confirmed schedule that fails too. If the whole ends the app, so must the part.
func (run trial) shrink(ctx context.Context, whole *evidence) (*evidence, error) {
	fatal := whole.deaths >= believed
	// A fault may be needed only to slow the app until another's time comes, so each part is first tried without its times.
	untimed := withoutTimes(whole.faults)
	for size := 1; size < len(whole.faults); size++ {
		timed := slices.DeleteFunc(
			subsets(whole.faults, size, fatal),
			func(e *evidence) bool { return !slices.ContainsFunc(e.faults, hasTime) },
		)
		for _, parts := range [][]*evidence{subsets(untimed, size, fatal), timed} {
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

func subsets(faults []*pb.Fault, size int, fatal bool) (parts []*evidence) {
	for members := range uint(1) << len(faults) {
		if bits.OnesCount(members) != size {
			continue
		}
		part := &evidence{fatal: fatal}
		for i, f := range faults {
			if members>>i&1 == 1 {
				part.faults = append(part.faults, f)
			}
		}
		parts = append(parts, part)
	}
	return parts
}
