package propagation

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Environment is what stands on the ground. The zero value is bare earth.
//
// An antenna below the top of the clutter is lifted to it, and pays the height-gain correction of
// Recommendation ITU-R P.2108, section 3.1, which also gives the clutter's heights and a street's width.
type Environment struct {
	Name string
	// Shadowing is the usual deviation of a link with an end deep in this clutter.
	Shadowing rf.DB

	heightM float64
	// gapM is how far an antenna stands from the nearest clutter.
	gapM float64
	// enclosed is whether the signal must bend over that clutter to reach a low antenna.
	enclosed bool
	// covered is whether clutter also stands along the path.
	covered bool
}

const streetM = 27

// The environments. Their deviations, and the gaps that are not a street's, are this project's choice.
var (
	Open     = Environment{Name: "open", Shadowing: 6, heightM: 10, gapM: 100}
	Rural    = Environment{Name: "rural", Shadowing: 7, heightM: 10, gapM: 100, covered: true}
	Suburban = Environment{Name: "suburban", Shadowing: 8, heightM: 10, gapM: streetM, enclosed: true, covered: true}
	Urban    = Environment{Name: "urban", Shadowing: 9, heightM: 15, gapM: streetM, enclosed: true, covered: true}
	Forest   = Environment{Name: "forest", Shadowing: 8, heightM: 15, gapM: 10, enclosed: true, covered: true}
)

// lifted returns the path with neither antenna below the top of the clutter.
func (e Environment) lifted(p rf.Path) rf.Path {
	p.FromM, p.ToM = max(p.FromM, e.heightM), max(p.ToM, e.heightM)
	return p
}

// onset rises from 0 to 1 with distance: antennas that share a gap have no clutter between them.
func (e Environment) onset(p rf.Path) rf.DB { return rf.DB(-math.Expm1(-1000 * p.DistanceKm / e.gapM)) }

// atEnd returns what an antenna of the path loses by being at that height. It never grows with the height.
func (e Environment) atEnd(p rf.Path, heightM float64) rf.DB {
	if heightM >= e.heightM {
		return 0
	}
	ghz, depthM := p.Freq.MHz()/1000, e.heightM-heightM
	if e.enclosed {
		return e.onset(p) * overEdge(ghz, depthM, e.gapM)
	}
	// This has no bound as the antenna nears the ground, where a field would be worse than a street.
	inField := rf.DB((21.8 + 6.2*math.Log10(ghz)) * math.Log10(e.heightM/heightM))
	return e.onset(p) * min(inField, overEdge(ghz, depthM, streetM))
}

// overEdge returns the loss at some depth below an edge, beyond the loss at the edge's own height.
func overEdge(ghz, depthM, gapM float64) rf.DB {
	const grazing = 6.03
	degrees := math.Atan(depthM/gapM) * 180 / math.Pi
	return max(0, rf.KnifeEdge(0.342*math.Sqrt(ghz*depthM*degrees))-grazing)
}

// alongPath returns the loss of the lifted path over the clutter at its middle, by Bullington's method.
// Past 1 km, a path that grazes the clutter with both ends deep in it loses up to 40 dB a decade in all,
// as paths at street level do in Recommendation ITU-R P.1411, section 4.3.1.
func (e Environment) alongPath(p rf.Path) rf.DB {
	const grazing = 12.4 // Bullington's loss for a ray that touches the edge
	if !e.covered || p.DistanceKm < 0.001 {
		return 0
	}
	ground := [3]float64{1: e.heightM}
	if last := len(p.Ground) - 1; last > 0 {
		middle := (p.Ground[last/2] + p.Ground[(last+1)/2]) / 2
		ground = [3]float64{p.Ground[0], middle + e.heightM, p.Ground[last]}
	}
	over := e.lifted(p)
	over.Ground = ground[:]
	loss := over.Bullington()
	if depth := 1 - max(p.FromM, p.ToM)/e.heightM; depth > 0 && p.DistanceKm > 1 {
		loss += min(1, loss/grazing) * rf.DB(depth*20*math.Log10(p.DistanceKm))
	}
	return e.onset(p) * loss
}
