package driver

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/nearest"
)

// atlas finds the nodes that are nearest to one. A node's number is its place in the order in which they were
// added, and one without a position stands at 0, 0.
type atlas struct {
	drivers []*driver
	numbers map[*driver]int
	index   nearest.Index
}

func newAtlas(drivers []*driver) *atlas {
	a := &atlas{drivers: slices.Clone(drivers), numbers: make(map[*driver]int, len(drivers))}
	var points []nearest.Point
	for i, d := range drivers {
		a.numbers[d] = i
		if d.spec.Provisioned {
			points = append(points, a.point(d))
		}
	}
	a.index = nearest.New(points)
	return a
}

func (a *atlas) point(d *driver) nearest.Point {
	return nearest.At(a.numbers[d], d.spec.GetLat(), d.spec.GetLon())
}

// around returns the needed nodes and at least count others, if there are so many. They are in the order of
// their distances on a flat map around d.
func (a *atlas) around(d *driver, needed []*driver, count int) []*driver {
	near := slices.Clone(needed)
	// Twice as many as are wanted, since the order on the globe differs a little.
	for _, found := range a.index.Nearest(a.point(d), 2*(len(needed)+count)) {
		near = append(near, a.drivers[found.ID])
	}
	narrowing := math.Cos(d.spec.GetLat() * math.Pi / 180)
	ranked := make([]nearest.Found, len(near))
	for i, other := range near {
		north := other.spec.GetLat() - d.spec.GetLat()
		east := math.Remainder(other.spec.GetLon()-d.spec.GetLon(), 360) * narrowing
		ranked[i] = nearest.Found{ID: a.numbers[other], Distance: math.Hypot(north, east)}
	}
	slices.SortFunc(ranked, nearest.Compare)
	near = near[:0]
	for _, found := range slices.Compact(ranked) {
		near = append(near, a.drivers[found.ID])
	}
	return near
}
