package compare

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/clients/go/workflows"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// caveat is something that bears on verdicts, and is said beside them.
type caveat struct {
	text string
	// figures has the names of those that it bears on, or is nil for all.
	figures []string
	// withholds says that it leaves them without a verdict.
	withholds bool
}

// lossFigures are those that follow from how well a link carries.
var lossFigures = []string{"delivery_ratio", "receptions", "collisions", "acked_ratio"}

// attach puts the caveat beside each verdict that it bears on. A row with nothing to measure has none.
func (c caveat) attach(differences []*pb.Difference) {
	for _, d := range differences {
		if d.GetPairs() == 0 || c.figures != nil && !slices.Contains(c.figures, d.GetName()) {
			continue
		}
		if !slices.Contains(d.Caveats, c.text) {
			d.Caveats = append(d.Caveats, c.text)
		}
		if c.withholds {
			d.Verdict = pb.Difference_VERDICT_UNSPECIFIED
		}
	}
}

// judge fills in a result's differences, with all that bears on them.
func judge(r *pb.CompareResult, a, b *trial) {
	runsA, runsB := r.GetA().GetRuns(), r.GetB().GetRuns()
	r.Identical = slices.EqualFunc(runsA, runsB, func(a, b *pb.TestResult) bool {
		return a.GetDigest() == b.GetDigest()
	})
	silent := !slices.ContainsFunc(slices.Concat(runsA, runsB), func(run *pb.TestResult) bool {
		return run.GetTransmissions() > 0
	})
	for _, f := range workflows.Figures {
		d := &pb.Difference{Name: f.Name}
		if !silent {
			d = difference(f.Name, pairsOf(f, runsA, runsB), r.Identical)
		}
		if d.GetPairs() == 0 {
			d.Caveats = []string{whyUnmeasured(f, r, silent)}
		}
		r.Differences = append(r.Differences, d)
	}
	unhonoured := slices.Concat(settingGaps(a, b), radioGaps(a, b))
	if r.Identical {
		r.LikelyCause = likelyCause(a, b, unhonoured, silent)
	}
	caveats := slices.Concat(unhonoured, a.buildFaults(), b.buildFaults(), modelGaps(a, b), unlikeMessages(r))
	for _, split := range []string{a.split(b), b.split(a)} {
		if split != "" {
			r.Warnings, caveats = append(r.Warnings, split), append(caveats, caveat{text: split})
		}
	}
	for _, c := range caveats {
		c.attach(r.Differences)
	}
}

// lacks has what a run is without if it has no such figure.
var lacks = map[string]string{
	"delivery_ratio":   "no message was meant for a node, or all were still under way at the end",
	"median_latency_s": "no message arrived",
	"acked_ratio":      "no message asked for an acknowledgement, or all were still under way at the end",
}

func whyUnmeasured(f workflows.Figure, r *pb.CompareResult, silent bool) string {
	inA, inB := len(f.Values(r.GetA().GetRuns())) > 0, len(f.Values(r.GetB().GetRuns())) > 0
	switch {
	case silent:
		return "Nothing was sent in either arm."
	case inA && inB:
		return "No seed has this figure in both arms."
	case inA:
		return fmt.Sprintf("In arm B %s.", lacks[f.Name])
	case inB:
		return fmt.Sprintf("In arm A %s.", lacks[f.Name])
	}
	return fmt.Sprintf("In both arms %s.", lacks[f.Name])
}

// unlikeMessages returns the ways in which the arms' figures are not about the same messages.
func unlikeMessages(r *pb.CompareResult) (caveats []caveat) {
	expected := func(arm *pb.CompareArm) (mean float64) {
		for _, run := range arm.GetRuns() {
			mean += float64(run.GetCounts().GetMessagesExpected())
		}
		return mean / float64(len(arm.GetRuns()))
	}
	if a, b := expected(r.GetA()), expected(r.GetB()); a != b {
		text := fmt.Sprintf("The arms had different messages to deliver: "+
			"%.1f arrivals in a run of A, and %.1f in one of B.", a, b)
		caveats = append(caveats, caveat{text: text, figures: []string{"delivery_ratio"}})
	}
	if slices.ContainsFunc(r.GetDifferences(), func(d *pb.Difference) bool {
		return d.GetName() == "delivery_ratio" && isClear(d)
	}) {
		const text = "The arms deliver different shares of their messages, " +
			"and one that loses the slow ones looks faster."
		caveats = append(caveats, caveat{text: text, figures: []string{"median_latency_s"}})
	}
	return caveats
}

func isClear(d *pb.Difference) bool {
	return d.GetVerdict() == pb.Difference_VERDICT_HIGHER || d.GetVerdict() == pb.Difference_VERDICT_LOWER
}
