package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// risk is the chance that an interval misses the true difference.
const risk = 0.05

// pair is one figure with one seed, in both arms.
type pair struct {
	seed uint64
	a, b float64
}

// has reports whether a run has a figure at all. Counting a missing latency as zero would favour the arm that loses everything.
func has(f workflows.Figure, run *pb.TestResult) bool {
	switch f.Name {
	case "delivery_ratio":
		return run.GetCounts().GetMessagesExpected() > 0
	case "median_latency_s":
		return run.GetCounts().GetMessagesDelivered() > 0
	}
	return true
}

func pairsOf(f workflows.Figure, a, b []*pb.TestResult) (pairs []pair) {
	for i := range a {
		if has(f, a[i]) && has(f, b[i]) {
			pairs = append(pairs, pair{a[i].GetSeed(), f.Of(a[i].GetCounts()), f.Of(b[i].GetCounts())})
		}
	}
	return pairs
}

func difference(name string, pairs []pair) *pb.Difference {
	d := &pb.Difference{Name: name, Pairs: uint32(len(pairs))}
	if len(pairs) == 0 {
		return d
	}
	var a, b, changes []float64
	for _, p := range pairs {
		a, b, changes = append(a, p.a), append(b, p.b), append(changes, p.b-p.a)
	}
	change := workflows.SpreadOf(name, changes)
	d.MeanA, d.MeanB, d.Mean = workflows.SpreadOf(name, a).GetMean(), workflows.SpreadOf(name, b).GetMean(), change.GetMean()
	if len(pairs) == 1 {
		return d
	}
	n := float64(len(pairs))
	margin := studentsT(n-1) * change.GetStandardDeviation() / math.Sqrt(n)
	d.Low, d.High = new(d.Mean-margin), new(d.Mean+margin)
	switch {
	case slices.Equal(a, b):
		d.Verdict = pb.Difference_VERDICT_SAME
	case d.GetLow() > 0:
		d.Verdict = pb.Difference_VERDICT_HIGHER
	case d.GetHigh() < 0:
		d.Verdict = pb.Difference_VERDICT_LOWER
	default:
		d.Verdict = pb.Difference_VERDICT_UNCLEAR
	}
	return d
}

// studentsT returns the value that Student's t exceeds, either way, with the chance of risk.
func studentsT(freedom float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, risk)
	return math.Sqrt(freedom * (1 - x) / x)
}
