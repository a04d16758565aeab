package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// odds gives the chance that a packet gets across in each direction. Shadowing is the same both ways, as in a session,
// while each packet fades by itself.
type odds struct {
	margins, deviations ruler
	shadowed            *table // by margin and deviation
}

// newOdds takes the two directions at any one loss, and the greatest deviation of shadowing.
func newOdds(down, up rf.Link, shadowing rf.DB) *odds {
	const perDB, deviationSteps = 8, 16
	span := float32(12 + 3*shadowing + 3*down.Fading) // beyond it, the chance is 0 or 1
	o := &odds{
		margins:    ruler{first: -span, perUnit: perDB, nodes: int(2*span*perDB) + 1},
		deviations: ruler{perUnit: deviationSteps / max(1, float32(shadowing)), nodes: deviationSteps + 1},
	}
	known := newTable(o.margins.nodes, 1, 1, func(x, _, _ int) float64 {
		return bothWays(down, up, rf.DB(o.margins.value(x)))
	})
	o.shadowed = newTable(o.margins.nodes, o.deviations.nodes, 1, func(x, y, _ int) (mean float64) {
		for _, z := range normal {
			mean += float64(known.line(o.margins.tick(float32(o.margins.value(x) + z*o.deviations.value(y)))))
		}
		return mean / float64(len(normal))
	})
	return o
}

// normal has the middles of evenly likely slices of the normal distribution.
var normal = func() (z [128]float64) {
	for i := range z {
		z[i] = math.Sqrt2 * math.Erfinv(float64(2*i+1)/float64(len(z))-1)
	}
	return z
}()

// bothWays returns the chance at the loss that leaves the weaker direction that margin.
func bothWays(down, up rf.Link, margin rf.DB) float64 {
	more := min(down.Margin(), up.Margin()) - margin
	down.Loss += more
	up.Loss += more
	return down.Delivery() * up.Delivery()
}

func (o *odds) chance(margin, deviation float32) float32 {
	if margin <= o.margins.first {
		return 0
	}
	return o.shadowed.plane(o.margins.tick(margin), o.deviations.tick(deviation))
}
