package driver

import (
	"cmp"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore"
)

// atlas finds the nodes that are nearest to one, in a time that hardly grows with the mesh.
type atlas struct {
	spots map[*node]spot
	// talkers are companions and rooms; all has the repeaters too.
	talkers, all spotIndex
}

// spot is where a node is: on the unit sphere if it has a position, and in the fixture's order.
type spot struct {
	*node
	order  int
	placed bool
	at     [3]float64
}

type spotIndex struct {
	ordered []spot
	// tree is a k-d tree of those that are placed: each span has its root in the middle.
	tree []spot
}

// ranked is a spot with its distance from another. Any that has no distance in space comes after all that have.
type ranked struct {
	*spot
	distance float64
}

func compareRanked(a, b ranked) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.order, b.order))
}

// neighbours returns the default contacts of a companion, nearest first, after any that it needs and would lack.
// Where not all fit, companions and rooms have first claim on two thirds of the places, since only they can be
// written to.
func (m *mesh) neighbours(n *node, needed []*node, places int) []*node {
	m.mu.Lock()
	if m.atlas == nil {
		m.atlas = newAtlas(m.nodes)
	}
	a := m.atlas
	m.mu.Unlock()

	from := a.spots[n]
	chosen := a.talkers.nearest(from, places*2/3)
	claimed := chosen
	for _, next := range a.all.nearest(from, places) {
		if _, has := slices.BinarySearchFunc(claimed, next, compareRanked); !has && len(chosen) < places {
			chosen = append(chosen, next)
		}
	}
	slices.SortFunc(chosen, compareRanked)
	found := make([]*node, len(chosen))
	for i, r := range chosen {
		found[i] = r.node
	}
	return makeRoom(found, needed, places)
}

// makeRoom adds the needed nodes to those that were chosen, at the cost of the farthest others.
func makeRoom(chosen, needed []*node, places int) []*node {
	missing := slices.DeleteFunc(slices.Clone(needed), func(n *node) bool { return slices.Contains(chosen, n) })
	for i := len(chosen) - 1; i >= 0 && len(missing)+len(chosen) > places; i-- {
		if !slices.Contains(needed, chosen[i]) {
			chosen = slices.Delete(chosen, i, i+1)
		}
	}
	return append(missing, chosen...)
}

func newAtlas(members []*node) *atlas {
	a := &atlas{spots: make(map[*node]spot, len(members))}
	for i, n := range members {
		s := spot{node: n, order: i, placed: n.placed()}
		sinLat, cosLat := math.Sincos(n.spec.GetLat() * math.Pi / 180)
		sinLon, cosLon := math.Sincos(n.spec.GetLon() * math.Pi / 180)
		s.at = [3]float64{cosLat * cosLon, cosLat * sinLon, sinLat}
		a.spots[n] = s
		if n.hardware() || n.kind == meshcore.NodeSensor || n.kind == meshcore.NodeNone {
			continue
		}
		a.all.add(s)
		if n.kind != meshcore.NodeRepeater {
			a.talkers.add(s)
		}
	}
	arrange(a.all.tree, 0)
	arrange(a.talkers.tree, 0)
	return a
}

func (x *spotIndex) add(s spot) {
	x.ordered = append(x.ordered, s)
	if s.placed {
		x.tree = append(x.tree, s)
	}
}

func arrange(tree []spot, axis int) {
	if len(tree) > 1 {
		slices.SortFunc(tree, func(a, b spot) int { return cmp.Or(cmp.Compare(a.at[axis], b.at[axis]), a.order-b.order) })
		arrange(tree[:len(tree)/2], (axis+1)%3)
		arrange(tree[len(tree)/2+1:], (axis+1)%3)
	}
}

// nearest returns up to count others, nearest first: by position, and then by the fixture's order.
func (x *spotIndex) nearest(from spot, count int) []ranked {
	s := search{from: from, count: count, best: make([]ranked, 0, count+1)}
	if from.placed && count > 0 {
		s.descend(x.tree, 0)
	}
	const beyondEarth = 5 // no square of a chord of the unit sphere is as large
	middle, _ := slices.BinarySearchFunc(x.ordered, from.order, func(s spot, order int) int { return s.order - order })
	for low, high := middle-1, middle; len(s.best) < count && (low >= 0 || high < len(x.ordered)); {
		var next *spot
		if high == len(x.ordered) || low >= 0 && from.order-x.ordered[low].order <= x.ordered[high].order-from.order {
			next, low = &x.ordered[low], low-1
		} else {
			next, high = &x.ordered[high], high+1
		}
		if !from.placed || !next.placed {
			s.offer(ranked{next, beyondEarth + math.Abs(float64(next.order-from.order))})
		}
	}
	return s.best
}

type search struct {
	from  spot
	count int
	best  []ranked
}

func (s *search) descend(tree []spot, axis int) {
	if len(tree) == 0 {
		return
	}
	root, near, far := &tree[len(tree)/2], tree[:len(tree)/2], tree[len(tree)/2+1:]
	gap := s.from.at[axis] - root.at[axis]
	if gap > 0 {
		near, far = far, near
	}
	s.descend(near, (axis+1)%3)
	if len(s.best) == s.count && gap*gap >= s.best[s.count-1].distance {
		return
	}
	var distance float64
	for i, at := range root.at {
		distance += (at - s.from.at[i]) * (at - s.from.at[i])
	}
	s.offer(ranked{root, distance})
	s.descend(far, (axis+1)%3)
}

func (s *search) offer(r ranked) {
	if r.node == s.from.node || len(s.best) == s.count && compareRanked(r, s.best[s.count-1]) > 0 {
		return
	}
	i, _ := slices.BinarySearchFunc(s.best, r, compareRanked)
	s.best = slices.Insert(s.best, i, r)[:min(len(s.best)+1, s.count)]
}
