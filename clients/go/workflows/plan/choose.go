package plan

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/clients/go/workflows/compare"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// mostLoss is the share of messages whose loss a trial must rule out. No number of seeds can rule out every loss.
const mostLoss = 0.05

// passes reports whether a comparison shows that a plan does no harm. One that cannot tell has not passed.
func passes(r *pb.CompareResult) bool {
	if len(r.GetB().GetFailedSeeds()) > len(r.GetA().GetFailedSeeds()) {
		return false
	}
	switch d := delivery(r); d.GetVerdict() {
	case pb.Difference_VERDICT_HIGHER:
		return true
	case pb.Difference_VERDICT_SAME, pb.Difference_VERDICT_UNCLEAR:
		return d.GetLow() > -mostLoss && !carriedNothing(r)
	}
	return false
}

// carriedNothing reports whether each seed has as many relayed packets with the new repeaters as without them.
func carriedNothing(r *pb.CompareResult) bool {
	return slices.EqualFunc(r.GetA().GetRuns(), r.GetB().GetRuns(), func(a, b *pb.TestResult) bool {
		return a.GetCounts().GetRelays() == b.GetCounts().GetRelays()
	})
}

// choose takes the first plan that has passed, and says what is known of it and of those before it.
// Without traffic there is only coverage to go by.
func choose(r *pb.PlanResult) {
	chosen := slices.IndexFunc(r.GetTrials(), func(t *pb.PlanTrial) bool { return t.GetPassed() || t.GetComparison() == nil })
	r.Chosen = uint32(chosen + 1)
	var sentences []string
	for i, trial := range r.GetTrials() {
		subject := fmt.Sprintf("Plan %d", i+1)
		switch i {
		case 0:
			subject += " adds the most coverage, and"
		case chosen:
			subject += " is the best of the rest, and"
		}
		sentences = append(sentences, subject+" "+Effect(trial)+".")
		if i == chosen {
			break
		}
	}
	r.Reason = strings.Join(sentences, " ")
}

// Fixture returns that of a plan, by its number from 1. Unless the plan has passed its trial, every run of it
// will say why not. The search must have returned definitions.
func Fixture(r *pb.PlanResult, number int) *pb.Fixture {
	f, trial := proto.CloneOf(r.GetSearch().GetPlans()[number-1].GetFixture().GetDefinition()), r.GetTrials()[number-1]
	if !trial.GetPassed() {
		f.Warnings = append(f.Warnings, "the plan that added its last repeaters "+Effect(trial))
	}
	return f
}

// Effect says what a plan does under traffic, as the end of a sentence about it.
func Effect(t *pb.PlanTrial) string {
	effect := effectOnDelivery(t.GetComparison())
	if broken := t.GetBrokenSeeds(); len(broken) > 0 {
		effect += fmt.Sprintf("; with %d of %d seeds it fails a check that the mesh passes as it is, first with seed %d",
			len(broken), len(t.GetComparison().GetA().GetRuns()), broken[0])
	}
	return effect
}

func effectOnDelivery(r *pb.CompareResult) string {
	if r == nil {
		return "was not tried, since the fixture has no traffic: its effect on delivery is not known"
	}
	d := delivery(r)
	row := compare.Rows(&pb.CompareResult{Differences: []*pb.Difference{d}})[0]
	switch verdict := d.GetVerdict(); {
	case verdict == pb.Difference_VERDICT_UNSPECIFIED:
		return "has an effect on delivery that cannot be told (" + strings.Join(d.GetCaveats(), " ") + ")"
	case verdict == pb.Difference_VERDICT_LOWER:
		return fmt.Sprintf("lowers delivery from %s%% to %s%%", row.A, row.B)
	case verdict == pb.Difference_VERDICT_HIGHER:
		return fmt.Sprintf("raises delivery from %s%% to %s%%", row.A, row.B)
	case carriedNothing(r):
		return "relays none of the fixture's traffic, so the trial says nothing of it"
	case verdict == pb.Difference_VERDICT_SAME:
		return fmt.Sprintf("leaves delivery at %s%%", row.A)
	case d.GetLow() <= -mostLoss:
		return fmt.Sprintf("may lower delivery: it moves it by %s points, and more seeds would narrow that", row.Interval)
	}
	return fmt.Sprintf("moves delivery by %s points, which these seeds cannot tell from no change", row.Interval)
}
