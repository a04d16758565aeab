// Package nearest finds the points on earth that are nearest to one, in a time that hardly grows with their number.
package nearest

import (
	"cmp"
	"math"
	"slices"
)

// Point is a place with a number, which decides between places that are equally far.
type Point struct {
	ID int
	at [3]float64 // on the unit sphere
}

// At returns the point with that latitude and longitude, in degrees.
func At(id int, lat, lon float64) Point {
	sinLat, cosLat := math.Sincos(lat * math.Pi / 180)
	sinLon, cosLon := math.Sincos(lon * math.Pi / 180)
	return Point{id, [3]float64{cosLat * cosLon, cosLat * sinLon, sinLat}}
}

// Farthest is more than any Distance.
const Farthest = 5

// Found is a point that a search has found.
type Found struct {
	ID int
	// Distance is for ranking. A search gives the square of the chord on the unit sphere.
	Distance float64
}

// Compare puts the nearer first, and of two that are equally far the one with the lower ID.
func Compare(a, b Found) int { return cmp.Or(cmp.Compare(a.Distance, b.Distance), a.ID-b.ID) }

// Index is a k-d tree in which each span has its root in the middle. Any number of goroutines may search it.
// gonum's tree is slower for this search, and visits every point where many stand on one spot.
type Index struct{ tree []Point }

// New returns the index of some points, whose slice it keeps.
func New(points []Point) Index {
	arrange(points, 0)
	return Index{points}
}

func arrange(tree []Point, axis int) {
	if len(tree) > 1 {
		slices.SortFunc(tree, func(a, b Point) int { return cmp.Or(cmp.Compare(a.at[axis], b.at[axis]), a.ID-b.ID) })
		arrange(tree[:len(tree)/2], (axis+1)%3)
		arrange(tree[len(tree)/2+1:], (axis+1)%3)
	}
}

// Nearest returns up to count points, nearest first. It leaves out the one that has from's ID.
func (x Index) Nearest(from Point, count int) []Found {
	if count <= 0 {
		return nil
	}
	s := search{from: from, count: count, best: make([]Found, 0, min(count, len(x.tree))+1)}
	s.descend(x.tree, 0)
	return s.best
}

type search struct {
	from  Point
	count int
	best  []Found
}

func (s *search) descend(tree []Point, axis int) {
	if len(tree) == 0 {
		return
	}
	root, near, far := &tree[len(tree)/2], tree[:len(tree)/2], tree[len(tree)/2+1:]
	gap := s.from.at[axis] - root.at[axis]
	if gap > 0 {
		near, far = far, near
	}
	s.descend(near, (axis+1)%3)
	if len(s.best) == s.count && gap*gap >= s.best[s.count-1].Distance {
		return
	}
	var distance float64
	for i, at := range root.at {
		distance += (at - s.from.at[i]) * (at - s.from.at[i])
	}
	s.offer(Found{root.ID, distance})
	s.descend(far, (axis+1)%3)
}

func (s *search) offer(f Found) {
	if f.ID == s.from.ID || len(s.best) == s.count && Compare(f, s.best[s.count-1]) > 0 {
		return
	}
	i, _ := slices.BinarySearchFunc(s.best, f, Compare)
	s.best = slices.Insert(s.best, i, f)[:min(len(s.best)+1, s.count)]
}
