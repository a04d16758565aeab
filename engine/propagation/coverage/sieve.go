package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

const (
	// bandSteps is the length of the stretches of a ray whose cells are judged together.
	bandSteps = 8
	// hopeSlack allows for what a cell's own path may have over the ray.
	hopeSlack = 1
	// negligible is the most that a station may add to a cell's chance, and be left out there.
	negligible = 0.005
)

// band is a stretch of a ray.
type band struct {
	// slope is that from the station to the highest of its cells, over the curved earth, in metres a kilometre.
	slope float64
	// hope is better than the reach of any of them.
	hope Reach
}

// sift drops the targets to which the station adds nothing: in a large mesh, most of them.
func (r *ray) sift() {
	perKm := 1 / (bandSteps * r.stepKm)
	r.bands = r.bands[:0]
	for range len(r.ground)/bandSteps + 1 {
		r.bands = append(r.bands, band{slope: math.Inf(-1), hope: Reach{Chance: 1}})
	}
	for i := range r.targets {
		t := &r.targets[i]
		b := &r.bands[int(t.km*perKm)]
		b.slope = max(b.slope, (t.groundM-r.antennaM-dropM(t.km))/t.km)
	}
	for i := 2; i < len(r.bands); i++ {
		if b := &r.bands[i]; !math.IsInf(b.slope, -1) {
			b.hope = r.hope(int32(i*bandSteps), b.slope)
		}
	}
	kept := r.targets[:0]
	for i := range r.targets {
		if t := &r.targets[i]; r.matters(t.spot, r.bands[int(t.km*perKm)].hope) {
			kept = append(kept, *t)
		}
	}
	r.targets = kept
}

// hope returns the reach of a cell at that slope which had the best of the band that starts at a point: the distance
// of its near end, the view of its far end, and nothing in the way that is not well before the band.
func (r *ray) hope(first int32, slope float64) Reach {
	end := min(int(first)+bandSteps, len(r.ground)-1)
	nearKm, km := float64(first)*r.stepKm, float64(end)*r.stepKm
	groundM := r.antennaM + slope*km + dropM(km)
	var p picks
	r.pick(&p, first-nearSteps, km, groundM)
	r.path.DistanceKm = km
	edge, surface := r.path.Edge(r.antennaM, groundM+r.path.ToM), r.path.Surface(r.groundM, groundM)
	for _, point := range p.points[:p.count] {
		edge.Add(float64(point)*r.stepKm, r.ground[point])
		surface.Add(float64(point)*r.stepKm, r.ground[point])
	}
	diffraction := r.diffraction.loss(km, &edge, &surface, r.sums[end])
	return r.budget.reach(nearKm, r.budget.overTerrain(nearKm, diffraction, r.groundAt(km/2)-(r.groundM+groundM)/2)-rf.DB(hopeSlack))
}

// matters reports whether such a reach would change a cell of the map.
func (w *sweep) matters(at spot, r Reach) bool {
	cell := (w.layer.Window.Min.Y+int(at.y))*w.Grid.Columns + w.layer.Window.Min.X + int(at.x)
	return r.Chance >= Covered || r.Margin > w.known.Margin[cell] || r.Chance*(1-w.known.Chance[cell]) > negligible
}
