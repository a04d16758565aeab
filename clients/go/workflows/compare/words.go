package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Row is a difference as people read it, on a terminal or in the report.
type Row struct {
	Title, A, B, Change, Interval, Verdict string
}

// measure is how a figure is shown.
type measure struct {
	title string
	scale float64
}

var measures = map[string]measure{
	"delivery_ratio":   {"Delivery, %", 100},
	"median_latency_s": {"Median latency, s", 1},
	"acked_ratio":      {"Acknowledged, %", 100},
	"airtime_s":        {"Airtime, s", 1},
}

func measureOf(name string) measure {
	if m, ok := measures[name]; ok {
		return m
	}
	return measure{strings.ToUpper(name[:1]) + name[1:], 1}
}

var verdicts = map[pb.Difference_Verdict]string{
	pb.Difference_VERDICT_UNSPECIFIED: "cannot be told",
	pb.Difference_VERDICT_SAME:        "the same",
	pb.Difference_VERDICT_UNCLEAR:     "no clear difference",
	pb.Difference_VERDICT_HIGHER:      "B is higher",
	pb.Difference_VERDICT_LOWER:       "B is lower",
}

// Rows returns a result's differences in words. A verdict ends with the numbers of its Notes.
func Rows(r *pb.CompareResult) (rows []Row) {
	notes := Notes(r)
	for _, d := range r.GetDifferences() {
		m := measureOf(d.GetName())
		row := Row{m.title, "-", "-", "-", "-", verdictOf(r, d)}
		if d.GetPairs() > 0 {
			row.A, row.B, row.Change = m.number(d.GetMeanA()), m.number(d.GetMeanB()), m.signed(d.GetMean())
		}
		if d.Low != nil {
			row.Interval = m.signed(d.GetLow()) + " to " + m.signed(d.GetHigh())
		}
		for i, note := range notes {
			if slices.Contains(d.GetCaveats(), note) {
				row.Verdict += fmt.Sprintf(" [%d]", i+1)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func verdictOf(r *pb.CompareResult, d *pb.Difference) string {
	verdict := verdicts[d.GetVerdict()]
	if d.GetPairs() == 0 {
		return "nothing to measure"
	}
	if r.GetIdentical() && d.GetVerdict() == pb.Difference_VERDICT_SAME {
		verdict = "identical runs"
	}
	if seeds := len(r.GetA().GetRuns()); int(d.GetPairs()) < seeds {
		verdict += fmt.Sprintf(" (both arms have it with %d of %d seeds)", d.GetPairs(), seeds)
	}
	return verdict
}

// Notes returns the caveats of a result's differences, each once. Rows numbers them from 1.
func Notes(r *pb.CompareResult) (notes []string) {
	for _, d := range r.GetDifferences() {
		for _, note := range d.GetCaveats() {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// number has three digits that matter, and all those before the point.
func (m measure) number(v float64) string {
	v *= m.scale
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0), 6), 64)
}

func (m measure) signed(v float64) string {
	if v > 0 {
		return "+" + m.number(v)
	}
	return m.number(v)
}
