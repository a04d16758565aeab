package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// odds gives the chance that a packet gets across in each direction. Shadowing is the same both ways, as in a session,
// while each packet fades by itself.
type odds struct {
	margins  ruler
	perDB    float32                   // steps of deviation
	shadowed [deviationSteps + 1]curve // by margin
}

const deviationSteps = 16

// odds takes the two directions at any one loss, and the greatest deviation of shadowing.
func (s *Survey) odds(down, up rf.Link, shadowing rf.DB) *odds {
	type key struct {
		down, up  rf.Link
		shadowing rf.DB
	}
	return shared(s, key{down, up, shadowing}, func() *odds { return newOdds(down, up, shadowing) })
}

func newOdds(down, up rf.Link, shadowing rf.DB) *odds {
	const nodes = 256
	span := float32(8 + 3*shadowing + 3*down.Fading) // beyond it, the chance is 0 or 1
	o := &odds{margins: ruler{first: -span, perUnit: (nodes - 1) / (2 * span), nodes: nodes}}
	known := newCurve(nodes, func(x int) float64 { return bothWays(down, up, rf.DB(o.margins.value(x))) })
	o.shadowed[0] = known
	if shadowing == 0 {
		return o
	}
	o.perDB = deviationSteps / float32(shadowing)
	for step := 1; step <= deviationSteps; step++ {
		deviation := float64(shadowing) * float64(step) / deviationSteps
		o.shadowed[step] = newCurve(nodes, func(x int) (mean float64) {
			for _, z := range normal {
				mean += float64(known.at(o.margins.tick(float32(o.margins.value(x) + z*deviation))))
			}
			return mean / float64(len(normal))
		})
	}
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
	return o.shadowed[int(deviation*o.perDB+0.5)].at(o.margins.tick(margin))
}
