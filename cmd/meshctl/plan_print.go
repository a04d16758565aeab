package main

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows/plan"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// planFigures are the rows of a comparison that a plan's report shows.
var planFigures = []string{"delivery_ratio", "collisions", "airtime_s"}

func printPlans(r *pb.PlanResult) {
	s := r.GetSearch()
	say("To cover: %s, %s. %s weighed.", s.GetGoal(), amount(s, s.GetWhole()), count(s.GetCandidates(), "site"))
	say("%s", s.GetBasis())
	say("The mesh covers %s. The range is for paths that all lose %g dB more or less.\n",
		estimate(s, s.GetCovered()), s.GetDoubtDb())
	printWeakPoints(s.GetWeakPoints())
	for i, p := range s.GetPlans() {
		say("\nPlan %d adds %s", i+1, estimate(s, p.GetAdded()))
		printSites(p.GetSites())
		printWeakPointChanges(s.GetWeakPoints(), p.GetWeakPoints())
		printPlanTrial(r.GetTrials()[i])
	}
	say("\n%s", r.GetReason())
}

func amount(s *pb.SiteSearch, value float64) string {
	return rounded(value) + " " + strings.ReplaceAll(s.GetUnit(), "km2", "km²")
}

func rounded(value float64) string {
	if value < 100 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0")
	}
	return fmt.Sprintf("%.0f", value)
}

func estimate(s *pb.SiteSearch, e *pb.CoverageEstimate) string {
	return fmt.Sprintf("%s (%s to %s), or %.1f%%",
		amount(s, e.GetExpected()), rounded(e.GetLow()), rounded(e.GetHigh()), 100*e.GetExpected()/s.GetWhole())
}

func printSites(sites []*pb.PlannedSite) {
	for _, site := range sites {
		n, ground := site.GetNode(), ""
		if site.GroundM != nil {
			ground = fmt.Sprintf(", ground %g m", site.GetGroundM())
		}
		say("  %s at %.5f, %.5f%s; links to %s with %.1f dB to spare",
			n.GetName(), n.GetLat(), n.GetLon(), ground, site.GetLinkedTo(), site.GetLinkMarginDb())
	}
}

func printWeakPoints(points []*pb.WeakPoint) {
	if len(points) == 0 {
		say("No one node's loss would split the mesh.")
		return
	}
	say("Nodes whose loss would split the mesh:")
	t := newTable()
	for _, p := range points {
		names := p.GetNames()[:min(len(p.GetNames()), 5)]
		list := strings.Join(names, ", ")
		if more := int(p.GetCutsOff()) - len(names); more > 0 {
			list += fmt.Sprintf(" and %d more", more)
		}
		t.row("  "+p.GetNode(), "cuts off "+list)
	}
	t.Flush()
}

func printWeakPointChanges(before, after []*pb.WeakPoint) {
	onlyIn := func(these, others []*pb.WeakPoint) (names []string) {
		for _, p := range these {
			if !slices.ContainsFunc(others, func(other *pb.WeakPoint) bool { return other.GetNode() == p.GetNode() }) {
				names = append(names, p.GetNode())
			}
		}
		return names
	}
	if names := onlyIn(before, after); len(names) > 0 {
		say("  The mesh could then bear the loss of %s.", strings.Join(names, ", "))
	}
	if names := onlyIn(after, before); len(names) > 0 {
		say("  The mesh would then be split by the loss of %s.", strings.Join(names, ", "))
	}
}

func printPlanTrial(t *pb.PlanTrial) {
	r := proto.CloneOf(t.GetComparison())
	if r == nil {
		return
	}
	r.Differences = slices.DeleteFunc(r.Differences, func(d *pb.Difference) bool {
		return !slices.Contains(planFigures, d.GetName())
	})
	say("  It %s.", plan.Effect(t))
	say("\nA is the mesh as it is, and B has the plan; firmware %s, %s.",
		r.GetB().GetFirmware(), count(len(r.GetB().GetRuns()), "seed"))
	printDifferences(r)
}
