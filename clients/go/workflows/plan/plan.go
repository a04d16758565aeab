// Package plan finds sites for new repeaters, and tries the best plans with a fixture's traffic, since a repeater
// that adds coverage can also make a mesh deliver less.
package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows/compare"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Format is the version of a result's JSON.
const Format = 1

// Search returns the plans for a request. Progress may be nil.
func Search(
	ctx context.Context, daemon *meshbench.Workbench, req *pb.PlannerSearchRequest, progress func(done, total int),
) (*pb.SiteSearch, error) {
	stream, err := daemon.Planner.Search(ctx, req)
	var step *pb.PlannerSearchResponse
	for err == nil && step.GetSearch() == nil {
		step, err = stream.Recv()
		if err == nil && progress != nil {
			progress(int(step.GetDone()), int(step.GetTotal()))
		}
	}
	return step.GetSearch(), err
}

// Trial is how to try the plans of a search: each beside the mesh as it is, on the same seeds.
type Trial struct {
	// Spec needs the Definition and the terrain that were searched.
	Spec  *pb.SessionSpec
	Seeds []uint64
	// For and Jobs are as for a compare.Comparison.
	For  time.Duration
	Jobs int
	// Progress is told how many runs are done, one call at a time. It may be nil.
	Progress func(done, total int)
}

// Run tries every plan, and chooses the one that adds the most coverage of those that pass.
func (t Trial) Run(ctx context.Context, daemon *meshbench.Workbench, search *pb.SiteSearch) (*pb.PlanResult, error) {
	began := time.Now()
	if len(search.GetPlans()) == 0 {
		return nil, apierr.Invalid.Errorf("the search has no plan to try")
	}
	r := &pb.PlanResult{Format: Format, Search: search}
	for i := range search.GetPlans() {
		trial, err := t.try(ctx, daemon, search.GetPlans(), i)
		if err != nil {
			return nil, fmt.Errorf("trying plan %d: %w", i+1, err)
		}
		r.Trials = append(r.Trials, trial)
		r.Warnings = append(r.Warnings, trial.GetComparison().GetWarnings()...)
	}
	slices.Sort(r.Warnings)
	r.Warnings = slices.Compact(r.Warnings)
	choose(r)
	r.WallS = time.Since(began).Round(time.Millisecond).Seconds()
	return r, nil
}

func (t Trial) try(
	ctx context.Context, daemon *meshbench.Workbench, plans []*pb.SitePlan, i int,
) (*pb.PlanTrial, error) {
	if len(t.Spec.GetDefinition().GetTraffic()) == 0 {
		return &pb.PlanTrial{}, nil
	}
	with := proto.CloneOf(t.Spec)
	for _, site := range plans[i].GetSites() {
		with.Definition.Nodes = append(with.Definition.Nodes, site.GetNode())
	}
	c := compare.Comparison{
		A: compare.Arm{Spec: t.Spec}, B: compare.Arm{Spec: with}, Seeds: t.Seeds, For: t.For, Jobs: t.Jobs,
	}
	if t.Progress != nil {
		c.Progress = func(done, total int) { t.Progress(i*total+done, len(plans)*total) }
	}
	result, err := c.Run(ctx, daemon)
	if err != nil {
		return nil, err
	}
	failedAnyway := func(seed uint64) bool { return slices.Contains(result.GetA().GetFailedSeeds(), seed) }
	broken := slices.DeleteFunc(slices.Clone(result.GetB().GetFailedSeeds()), failedAnyway)
	return &pb.PlanTrial{
		Comparison: result, Delivery: delivery(result).GetVerdict(), BrokenSeeds: broken, Passed: passes(result),
	}, nil
}

// delivery returns nil for no comparison.
func delivery(r *pb.CompareResult) *pb.Difference {
	for _, d := range r.GetDifferences() {
		if d.GetName() == "delivery_ratio" {
			return d
		}
	}
	return nil
}
