package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

const (
	// nearSteps is how many points before a cell are always read on its own path: a handheld is low, so they count most.
	nearSteps = 2
	// shortSteps is the length up to which a path is read whole.
	shortSteps = 12
)

// ray is the ground from the station to the farthest cell of a sector. One goroutine uses it, for one after another.
type ray struct {
	*sweep
	smooth *smoothEarth
	path   rf.Path // with the heights that diffraction takes
	stepKm float64

	ground []float64
	sums   []rf.GroundSums // up to each point
	// curved has the ground as it falls away with the earth's curve, so that signals go straight. level has it as it is.
	curved, level skyline

	short []float64 // room for the profile of a short path
}

func newRay(w *sweep) *ray {
	return &ray{
		sweep: w, smooth: w.smoothEarth(w.station.Freq), path: w.Model.Lifted(w.budget.path), stepKm: w.Ground.StepKm(),
	}
}

// serve works out the cells of a sector.
func (r *ray) serve(cells []spot) {
	if len(cells) == 0 {
		return
	}
	r.cast(r.farthest(cells))
	for _, at := range cells {
		way := r.compass.heading(at)
		c := crossing{ray: r, km: way.km(), track: r.compass.track(at, way)}
		c.endM = r.Ground.Height(r.compass.rows[at.y].degrees, r.compass.lon+r.compass.columns[at.x].degrees)
		if math.IsNaN(c.endM) {
			r.voids.Add(1)
			continue
		}
		r.record(at, way, c.km, c.loss())
	}
}

func (r *ray) farthest(cells []spot) (farthest spot) {
	most := -1.0
	for _, at := range cells {
		if reach := r.compass.heading(at).sineSquared(); reach > most {
			farthest, most = at, reach
		}
	}
	return farthest
}

// cast reads the ground toward a cell.
func (r *ray) cast(to spot) {
	way := r.compass.heading(to)
	track, steps := r.compass.track(to, way), way.km()/r.stepKm
	r.ground = append(r.ground[:0], r.groundM)
	for i := 1.0; i <= steps; i++ {
		r.ground = append(r.ground, r.heightOn(&track, i/steps))
	}
	terrain.Bridge(r.ground)

	r.sums, r.curved, r.level = r.sums[:0], r.curved[:0], r.level[:0]
	var sums rf.GroundSums
	for i, h := range r.ground {
		km := float64(i) * r.stepKm
		if i > 0 {
			sums.Add(km-r.stepKm, r.ground[i-1], km, h)
		}
		r.sums = append(r.sums, sums)
		r.level.add(h - r.antennaM())
		r.curved.add(h - r.antennaM() - dropM(km))
	}
}

// antennaM returns the height of the station's antenna above sea level.
func (r *ray) antennaM() float64 { return r.groundM + r.path.FromM }

func (r *ray) heightOn(t *track, share float64) float64 {
	return r.Ground.Height(t.lat.at(share), t.lon.at(share))
}

// dropM returns how far the earth has fallen away from the horizontal at a distance.
func dropM(km float64) float64 { return km * km * (500 / rf.StandardEarthKm) }
