package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

const (
	// nearSteps is how many points before a cell are always read on its own path: a handheld is low, so they count most.
	nearSteps = 4
	// shortSteps is the length up to which a path is read whole.
	shortSteps = 12
)

// crossing is the path to one cell of a ray's sector after another. Its points are those of terrain.Map.Profile.
type crossing struct {
	*ray
	picks picks
	// numbers and read are the points that are read: the near ones, and then two for each pick.
	numbers [nearSteps + 2*len(picks{}.points)]int32
	read    [nearSteps + 2*len(picks{}.points)]terrain.Point
}

// lossTo returns the model's median.
func (c *crossing) lossTo(t *target) rf.DB {
	steps, track := c.Ground.Steps(t.km), c.compass.trackTo(t.spot, t.way)
	if steps <= shortSteps {
		return c.lossOfWholeProfile(t, &track, steps)
	}
	last := int32(steps - nearSteps - 1) // of the ray's points before the near ones
	c.pick(&c.picks, last, t.km, t.groundM)
	read, stepKm := c.measure(&track, steps), t.km/float64(steps)

	c.path.DistanceKm = t.km
	edge, surface := c.path.Edge(c.antennaM, t.groundM+c.path.ToM), c.path.Surface(c.groundM, t.groundM)
	for i := range read {
		km := float64(c.numbers[i]) * stepKm
		edge.Add(km, read[i].Height)
		surface.Add(km, read[i].Height)
	}
	sums, beforeKm, beforeM := c.sums[last], float64(last)*c.stepKm, c.ground[last]
	for i := range nearSteps {
		km := float64(c.numbers[i]) * stepKm
		sums.Add(beforeKm, beforeM, km, read[i].Height)
		beforeKm, beforeM = km, read[i].Height
	}
	sums.Add(beforeKm, beforeM, t.km, t.groundM)
	diffraction := c.diffraction.loss(t.km, &edge, &surface, sums)
	return c.budget.overTerrain(t.km, diffraction, c.groundAt(t.km/2)-(c.groundM+t.groundM)/2)
}

func (c *crossing) lossOfWholeProfile(t *target, track *track, steps int) rf.DB {
	c.short = c.profile(c.short, track, steps)
	path := c.budget.over(t.km)
	path.Ground = c.short
	return c.Model.Median(path)
}

// measure reads the near points, and the two that have each pick between them: the path's steps are shorter than the
// ray's, but by less than one in all. On a void, the ray's bridge stands for the ground.
func (c *crossing) measure(track *track, steps int) []terrain.Point {
	numbers := c.numbers[:0]
	for i := steps - nearSteps; i < steps; i++ {
		numbers = append(numbers, int32(i))
	}
	for _, point := range c.picks.points[:c.picks.count] {
		numbers = append(numbers, point, point+1)
	}
	read, perStep := c.read[:len(numbers)], 1/float64(steps)
	for i, number := range numbers {
		read[i] = track.at(float64(number) * perStep)
	}
	c.Ground.Measure(read)
	for i := range read {
		if math.IsNaN(read[i].Height) {
			read[i].Height = c.ground[numbers[i]]
		}
	}
	return read
}

// groundAt returns the ray's ground at a distance.
func (r *ray) groundAt(km float64) float64 {
	at := km / r.stepKm
	before := int(at)
	return r.ground[before] + (at-float64(before))*(r.ground[before+1]-r.ground[before])
}
