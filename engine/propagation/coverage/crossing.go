package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// crossing is the path to one cell of a ray's sector. Its points are those of terrain.Map.Profile.
type crossing struct {
	*ray
	km    float64
	track track
	endM  float64 // the ground at the cell

	steps   int
	perStep float64 // the share of the way
	edge    rf.Edge
	surface rf.Surface
}

// loss returns the model's median.
func (c *crossing) loss() rf.DB {
	c.steps = c.Ground.Steps(c.km)
	c.perStep = 1 / float64(c.steps)
	if c.steps <= shortSteps {
		return c.lossOfWholeProfile()
	}
	path := c.path
	path.DistanceKm = c.km
	c.edge, c.surface = path.Edge(c.antennaM(), c.endM+path.ToM), path.Surface(c.groundM, c.endM)
	last := int32(min(c.steps-nearSteps-2, len(c.ground)-1)) // of the ray's points before the near ones
	sums := c.readNearPoints(last)
	c.readDecidingPoints(last)
	c.addObstructions(last)
	fromM, toM := c.surface.Heights(sums)
	diffraction := c.edge.Loss() + c.smooth.missed(c.km, fromM, toM)
	return c.budget.overTerrain(c.km, diffraction, c.middleM()-(c.groundM+c.endM)/2)
}

func (c *crossing) lossOfWholeProfile() rf.DB {
	c.short = append(c.short[:0], c.groundM)
	for i := 1; i < c.steps; i++ {
		c.short = append(c.short, c.heightOn(&c.track, float64(i)*c.perStep))
	}
	c.short = append(c.short, c.endM)
	terrain.Bridge(c.short)
	path := c.budget.path
	path.DistanceKm, path.Ground = c.km, c.short
	return c.Model.Median(path)
}

// read takes in one point of the path. On a void, the ray's bridge stands for it.
func (c *crossing) read(point int) (km, groundM float64) {
	share := float64(point) * c.perStep
	km, groundM = share*c.km, c.heightOn(&c.track, share)
	if math.IsNaN(groundM) {
		groundM = c.ground[min(point, len(c.ground)-1)]
	}
	c.edge.Add(km, groundM)
	c.surface.Add(km, groundM)
	return km, groundM
}

// readNearPoints returns the sums over the whole path.
func (c *crossing) readNearPoints(last int32) rf.GroundSums {
	sums, beforeKm, beforeM := c.sums[last], float64(last)*c.stepKm, c.ground[last]
	for point := c.steps - nearSteps; point < c.steps; point++ {
		km, groundM := c.read(point)
		sums.Add(beforeKm, beforeM, km, groundM)
		beforeKm, beforeM = km, groundM
	}
	sums.Add(beforeKm, beforeM, c.km, c.endM)
	return sums
}

// readDecidingPoints reads the path where the ray has its horizons or, within sight, its least clearance.
func (c *crossing) readDecidingPoints(last int32) {
	distance, height := c.km/c.stepKm, c.endM+c.path.ToM-c.antennaM()-dropM(c.km)
	horizon, slope := c.curved[last].horizon, height/distance
	if c.curved[horizon].slope <= slope {
		if tightest := c.curved.tightest(last, slope, distance, c.enoughClearance()); tightest > 0 {
			c.readAbreast(tightest)
		}
		return
	}
	c.readAbreast(horizon)
	if other := c.curved.seenFrom(last, distance, height); other != horizon {
		c.readAbreast(other)
	}
}

// enoughClearance returns one Fresnel radius, of which some 55% cost nothing, as skyline.tightest measures it.
func (c *crossing) enoughClearance() float64 {
	return c.budget.zone * c.stepKm * c.stepKm / c.km
}

// readAbreast reads the two points of the path that have a point of the ray between them.
// The path's steps are shorter, but by less than one over its whole length.
func (c *crossing) readAbreast(point int32) {
	c.read(int(point))
	c.read(int(point) + 1)
}

// addObstructions gives the surface the ray's highest point and its horizons, without the earth's curve.
func (c *crossing) addObstructions(last int32) {
	distance, height := c.km/c.stepKm, c.endM+c.path.ToM-c.antennaM()
	horizon, slope := c.level[last].horizon, height/distance
	if c.level[horizon].slope <= slope {
		return
	}
	other := c.level.seenFrom(last, distance, height)
	for _, point := range [...]int32{horizon, other, c.level.highestAbove(other, slope)} {
		c.surface.Add(float64(point)*c.stepKm, c.ground[point])
	}
}

// middleM returns the ground half way along the ray's part of the path.
func (c *crossing) middleM() float64 {
	at := c.km / c.stepKm / 2
	before := int(at)
	return c.ground[before] + (at-float64(before))*(c.ground[before+1]-c.ground[before])
}
