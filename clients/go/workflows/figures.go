package workflows

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Figure is one number that a run comes to.
type Figure struct {
	Name string
	// Of reports false if the run has nothing to measure it by. That is not a zero: a run that delivers
	// nothing has no latency.
	Of func(*pb.Counts) (float64, bool)
}

// Figures is those that sweeps and comparisons report. What is still under way at the end is not counted as lost.
var Figures = []Figure{
	{"delivery_ratio", func(c *pb.Counts) (float64, bool) {
		return ratio(c.GetMessagesDelivered(), c.GetMessagesExpected()-c.GetMessagesPending())
	}},
	{"median_latency_s", func(c *pb.Counts) (float64, bool) {
		return c.GetMedianLatency().AsDuration().Seconds(), c.GetMessagesDelivered() > 0
	}},
	{"airtime_s", func(c *pb.Counts) (float64, bool) { return c.GetAirtime().AsDuration().Seconds(), true }},
	{"transmissions", func(c *pb.Counts) (float64, bool) { return float64(c.GetTransmissions()), true }},
	{"receptions", func(c *pb.Counts) (float64, bool) { return float64(c.GetReceptions()), true }},
	{"collisions", func(c *pb.Counts) (float64, bool) { return float64(c.GetCollided()), true }},
	{"acked_ratio", func(c *pb.Counts) (float64, bool) {
		return ratio(c.GetMessagesAcked(), c.GetAcksExpected()-c.GetAcksPending())
	}},
}

func ratio(part, whole uint64) (float64, bool) {
	if whole == 0 {
		return 0, false
	}
	return float64(part) / float64(whole), true
}

// Values returns the figure of each run that has it.
func (f Figure) Values(runs []*pb.TestResult) (values []float64) {
	for _, run := range runs {
		if value, ok := f.Of(run.GetCounts()); ok {
			values = append(values, value)
		}
	}
	return values
}

// SpreadOf summarises values, of which there is at least one.
func SpreadOf(name string, values []float64) *pb.Spread {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	// gonum's quantiles have no median that lies between the middle two.
	s := &pb.Spread{Name: name, Min: sorted[0], Max: sorted[n-1], Median: (sorted[(n-1)/2] + sorted[n/2]) / 2}
	s.Mean = stat.Mean(sorted, nil)
	if n > 1 {
		s.StandardDeviation = stat.StdDev(sorted, nil)
	}
	return s
}

// spreads summarises each figure that some run has.
func spreads(runs []*pb.TestResult) (all []*pb.Spread) {
	for _, f := range Figures {
		if values := f.Values(runs); len(values) > 0 {
			all = append(all, SpreadOf(f.Name, values))
		}
	}
	return all
}
