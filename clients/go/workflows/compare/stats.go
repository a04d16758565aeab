package compare

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// risk is the chance that an interval misses the true difference.
	risk = 0.05
	// enoughPairs is how many must agree exactly before that is taken for more than chance. Where every
	// other seed differs, five agree once in 32 times.
	enoughPairs = 5
)

// pair is one figure with one seed, in both arms.
type pair struct {
	seed uint64
	a, b float64
}

func pairsOf(f workflows.Figure, runsA, runsB []*pb.TestResult) (pairs []pair) {
	for i, run := range runsA {
		a, inA := f.Of(run.GetCounts())
		b, inB := f.Of(runsB[i].GetCounts())
		if inA && inB {
			pairs = append(pairs, pair{run.GetSeed(), a, b})
		}
	}
	return pairs
}

// difference judges one figure. Identical says that the arms put exactly the same on the air with every seed.
func difference(name string, pairs []pair, identical bool) *pb.Difference {
	d := &pb.Difference{Name: name, Pairs: uint32(len(pairs))}
	if len(pairs) == 0 {
		return d
	}
	var a, b, changes []float64
	for _, p := range pairs {
		a, b, changes = append(a, p.a), append(b, p.b), append(changes, p.b-p.a)
	}
	d.MeanA, d.MeanB, d.Mean = stat.Mean(a, nil), stat.Mean(b, nil), stat.Mean(changes, nil)
	if len(pairs) == 1 {
		d.Caveats = []string{"Only one seed has this figure in both arms; give more with --seeds."}
		return d
	}
	n := float64(len(pairs))
	margin := studentsT(n-1) * stat.StdErr(stat.StdDev(changes, nil), n)
	d.Low, d.High = new(d.Mean-margin), new(d.Mean+margin)
	byChance := !identical && len(pairs) < enoughPairs && slices.Min(changes) == slices.Max(changes)
	if byChance {
		const tooFew = "Too few seeds: %d can give one difference by chance, " +
			"which leaves the interval too narrow. Give %d or more."
		d.Caveats = []string{fmt.Sprintf(tooFew, len(pairs), enoughPairs)}
	}
	switch {
	case slices.Equal(a, b) && byChance:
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
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - risk/2)
}
