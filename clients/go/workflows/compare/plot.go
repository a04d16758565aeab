package compare

import (
	"fmt"
	"math"
	"strconv"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A plot's frame, in the units of the viewBox in report.html.
const (
	plotLeft, plotRight = 46.0, 232.0
	plotTop, plotBottom = 10.0, 160.0
	// maxPoints is the most seeds that a plot shows. The figures are of all of them.
	maxPoints = 300
)

// plot is one figure: each seed's value in both arms, and beside that each seed's difference.
type plot struct {
	Values, Changes []tick
	Seeds           []point
	Means           point
	// Zero, Low and High are heights among the Changes.
	Zero, Low, High float64
}

// point is a seed: its place from left to right, and its heights.
type point struct {
	X, A, B, Change float64
	Label           string
}

type tick struct {
	Y     float64
	Label string
}

func plotOf(d *pb.Difference, pairs []pair) *plot {
	if d.Low == nil {
		return nil
	}
	m, pairs := measureOf(d.GetName()), pairs[:min(len(pairs), maxPoints)]
	values, changes := []float64{d.GetMeanA(), d.GetMeanB()}, []float64{0, d.GetLow(), d.GetHigh()}
	for _, p := range pairs {
		values, changes = append(values, p.a, p.b), append(changes, p.b-p.a)
	}
	value, change := newAxis(m.scale, values), newAxis(m.scale, changes)
	p := &plot{
		Values: value.ticks(), Changes: change.ticks(),
		Means: point{A: value.y(d.GetMeanA()), B: value.y(d.GetMeanB()), Change: change.y(d.GetMean())},
		Zero:  change.y(0), Low: change.y(d.GetLow()), High: change.y(d.GetHigh()),
	}
	for i, s := range pairs {
		p.Seeds = append(p.Seeds, point{
			X: tenths(plotLeft + (plotRight-plotLeft)*(float64(i)+0.5)/float64(len(pairs))),
			A: value.y(s.a), B: value.y(s.b), Change: change.y(s.b - s.a),
			Label: fmt.Sprintf("seed %d: A %s, B %s", s.seed, m.number(s.a), m.number(s.b)),
		})
	}
	return p
}

// axis runs from first to last steps, where a step is 1, 2 or 5 times a power of ten.
type axis struct {
	scale, step, first, last float64
}

func newAxis(scale float64, values []float64) axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		low, high = min(low, v*scale), max(high, v*scale)
	}
	if high-low < 1e-9 {
		low, high = low-1, high+1
	}
	const steps = 5
	rough := (high - low) / steps
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough {
			step *= times
			break
		}
	}
	return axis{scale, step, math.Floor(low / step), math.Ceil(high / step)}
}

func (a axis) y(v float64) float64 {
	return tenths(plotBottom - (plotBottom-plotTop)*(v*a.scale/a.step-a.first)/(a.last-a.first))
}

func (a axis) ticks() (ticks []tick) {
	decimals := max(-int(math.Floor(math.Log10(a.step)+1e-9)), 0)
	for i := int64(a.first); i <= int64(a.last); i++ {
		v := float64(i) * a.step
		ticks = append(ticks, tick{a.y(v / a.scale), strconv.FormatFloat(v, 'f', decimals, 64)})
	}
	return ticks
}

func tenths(v float64) float64 { return math.Round(v*10) / 10 }
