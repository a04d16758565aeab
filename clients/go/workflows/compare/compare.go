// Package compare runs two arms on the same seeds, and says how they differ and how sure that is.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const format = 1

// Comparison is two arms, and how to run them. Every run is a session of its own that starts from blank flash.
type Comparison struct {
	A, B  Arm
	Seeds []uint64
	// For is how long each run is; the fixtures' duration by default, on which they must then agree.
	For time.Duration
	// Jobs is how many seeds run at once, each in both arms; enough for every core by default.
	Jobs int
	// Progress is told how many runs are done, one call at a time. It may be nil.
	Progress func(done, total int)
}

var labels = [2]string{"A", "B"}

// Run runs both arms side by side.
func (c Comparison) Run(ctx context.Context, daemon *meshbench.Workbench) (*pb.CompareResult, error) {
	began := time.Now()
	plans, err := c.plans()
	if err != nil {
		return nil, err
	}
	runs, err := c.sweep(ctx, daemon, plans)
	if err != nil {
		return nil, err
	}
	r := &pb.CompareResult{Format: format, A: c.A.describe(runs[0]), B: c.B.describe(runs[1])}
	for _, f := range workflows.Figures {
		r.Differences = append(r.Differences, difference(f.Name, pairsOf(f, runs[0], runs[1])))
	}
	if r.Identical = slices.EqualFunc(runs[0], runs[1], func(a, b *pb.TestResult) bool { return a.GetDigest() == b.GetDigest() }); r.Identical {
		r.LikelyCause = c.likelyCause(runs[0][0], runs[1][0])
	}
	for i := range runs {
		for _, run := range runs[i] {
			for _, warning := range run.GetWarnings() {
				r.Warnings = append(r.Warnings, labels[i]+": "+warning)
			}
		}
	}
	slices.Sort(r.Warnings)
	r.Warnings, r.WallS = slices.Compact(r.Warnings), time.Since(began).Round(time.Millisecond).Seconds()
	return r, nil
}

func (c Comparison) plans() (plans [2]workflows.Plan, err error) {
	if len(c.Seeds) < 2 {
		return plans, apierr.Invalid.Errorf("a confidence interval needs two seeds or more, such as 1..30")
	}
	var lengths [2]time.Duration
	for i, arm := range []Arm{c.A, c.B} {
		spec, err := arm.spec(labels[i])
		var resolved *pb.Fixture
		if err == nil {
			resolved, err = fixtures.Resolve(spec.GetDefinition())
		}
		if err != nil {
			return plans, fmt.Errorf("arm %s: %w", labels[i], err)
		}
		lengths[i] = cmp.Or(c.For, resolved.GetDuration().AsDuration())
		plans[i] = workflows.Plan{Spec: spec, For: lengths[i], Retention: workflows.KeepNever}
	}
	if lengths[0] != lengths[1] {
		return plans, apierr.Invalid.Errorf("arm A runs for %v and arm B for %v, so their counts cannot be compared; give one duration with --for", lengths[0], lengths[1])
	}
	return plans, nil
}

func (c Comparison) sweep(ctx context.Context, daemon *meshbench.Workbench, plans [2]workflows.Plan) (runs [2][]*pb.TestResult, err error) {
	var mu sync.Mutex
	done, jobs := 0, cmp.Or(max(c.Jobs, 0), (runtime.GOMAXPROCS(0)+1)/2)
	each := func(*pb.TestResult) {
		mu.Lock()
		defer mu.Unlock()
		if done++; c.Progress != nil {
			c.Progress(done, len(plans)*len(c.Seeds))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, plan := range plans {
		group.Go(func() (err error) {
			if runs[i], err = workflows.Sweep(ctx, daemon, plan, c.Seeds, jobs, each); err != nil {
				return fmt.Errorf("arm %s: %w", labels[i], err)
			}
			return nil
		})
	}
	err = group.Wait()
	return runs, err
}
