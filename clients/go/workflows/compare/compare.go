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
	if len(c.Seeds) < 2 {
		return nil, apierr.Invalid.Errorf("a confidence interval needs two seeds or more, such as 1..30")
	}
	var trials [2]*trial
	for i, arm := range []Arm{c.A, c.B} {
		t, err := arm.try(ctx, daemon, labels[i])
		if err != nil {
			return nil, fmt.Errorf("arm %s: %w", labels[i], err)
		}
		trials[i] = t
	}
	plans, err := c.plans(trials)
	if err != nil {
		return nil, err
	}
	runs, err := c.sweep(ctx, daemon, plans)
	if err != nil {
		return nil, err
	}
	r := &pb.CompareResult{Format: format, A: c.A.describe(runs[0]), B: c.B.describe(runs[1])}
	r.Warnings = slices.Concat(trials[0].warnings(runs[0]), trials[1].warnings(runs[1]))
	judge(r, trials[0], trials[1])
	r.WallS = time.Since(began).Round(time.Millisecond).Seconds()
	return r, nil
}

func (c Comparison) plans(trials [2]*trial) (plans [2]workflows.Plan, err error) {
	for i, t := range trials {
		plans[i] = workflows.Plan{Spec: t.spec, For: cmp.Or(c.For, t.duration)}
	}
	if plans[0].For != plans[1].For {
		return plans, apierr.Invalid.Errorf("arm A runs for %v and arm B for %v, so their counts cannot be compared; "+
			"give one duration with --for", plans[0].For, plans[1].For)
	}
	return plans, nil
}

// warnings returns those of an arm's settings and runs, each once.
func (t *trial) warnings(runs []*pb.TestResult) (all []string) {
	for _, setting := range t.idle {
		all = append(all, fmt.Sprintf("%s: the setting %q changed nothing: its nodes had that value", t.label, setting))
	}
	for _, run := range runs {
		for _, warning := range run.GetWarnings() {
			all = append(all, t.label+": "+warning)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c Comparison) sweep(
	ctx context.Context,
	daemon *meshbench.Workbench,
	plans [2]workflows.Plan,
) (runs [2][]*pb.TestResult, err error) {
	var mu sync.Mutex
	done, jobs := 0, cmp.Or(max(c.Jobs, 0), (runtime.GOMAXPROCS(0)+1)/2)
	each := func(*pb.TestResult) {
		mu.Lock()
		defer mu.Unlock()
		done++
		if c.Progress != nil {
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
