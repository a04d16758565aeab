package compare

import (
	"fmt"
	"math"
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

// Rows returns a result's differences in words.
func Rows(r *pb.CompareResult) (rows []Row) {
	for _, d := range r.GetDifferences() {
		m := measureOf(d.GetName())
		row := Row{m.title, "-", "-", "-", "-", verdicts[d.GetVerdict()]}
		if d.GetPairs() > 0 {
			row.A, row.B, row.Change = m.number(d.GetMeanA()), m.number(d.GetMeanB()), m.signed(d.GetMean())
		}
		if d.Low != nil {
			row.Interval = m.signed(d.GetLow()) + " to " + m.signed(d.GetHigh())
		}
		if seeds := len(r.GetA().GetRuns()); int(d.GetPairs()) < seeds {
			row.Verdict += fmt.Sprintf(" (both arms have it with %d of %d seeds)", d.GetPairs(), seeds)
		}
		rows = append(rows, row)
	}
	return rows
}

// number has three digits that matter, and all those before the point.
func (m measure) number(v float64) string {
	if v *= m.scale; v == 0 {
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
