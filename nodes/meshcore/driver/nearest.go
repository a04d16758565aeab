package driver

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/nearest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// atlas finds the nodes that are nearest to one. A node's number is its place in the fixture's order.
type atlas struct {
	nodes   []*node
	numbers map[*node]int
	// talkers are companions and rooms; all has the repeaters too.
	talkers, all candidates
}

// candidates is the nodes that a search may find.
type candidates struct {
	numbers []int
	placed  nearest.Index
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

	chosen := a.nearest(a.talkers, n, places*2/3)
	claimed := chosen
	for _, next := range a.nearest(a.all, n, places) {
		if _, has := slices.BinarySearchFunc(claimed, next, nearest.Compare); !has && len(chosen) < places {
			chosen = append(chosen, next)
		}
	}
	slices.SortFunc(chosen, nearest.Compare)
	found := make([]*node, len(chosen))
	for i, f := range chosen {
		found[i] = a.nodes[f.ID]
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
	a := &atlas{nodes: slices.Clone(members), numbers: make(map[*node]int, len(members))}
	var talkers, all []int
	for i, n := range members {
		a.numbers[n] = i
		if !n.spec.Provisioned || n.kind == wire.NodeSensor || n.kind == wire.NodeNone {
			continue
		}
		all = append(all, i)
		if n.kind != wire.NodeRepeater {
			talkers = append(talkers, i)
		}
	}
	a.talkers, a.all = a.index(talkers), a.index(all)
	return a
}

func (a *atlas) index(numbers []int) candidates {
	var points []nearest.Point
	for _, number := range numbers {
		if a.nodes[number].placed() {
			points = append(points, a.point(number))
		}
	}
	return candidates{numbers, nearest.New(points)}
}

func (a *atlas) point(number int) nearest.Point {
	spec := a.nodes[number].spec
	return nearest.At(number, spec.GetLat(), spec.GetLon())
}

// nearest returns up to count others, nearest first: by position, and then by the fixture's order.
func (a *atlas) nearest(among candidates, n *node, count int) (found []nearest.Found) {
	from, numbers := a.numbers[n], among.numbers
	if n.placed() {
		found = among.placed.Nearest(a.point(from), count)
	}
	high, _ := slices.BinarySearch(numbers, from)
	for low := high - 1; len(found) < count && (low >= 0 || high < len(numbers)); {
		var next int
		if high == len(numbers) || low >= 0 && from-numbers[low] <= numbers[high]-from {
			next, low = numbers[low], low-1
		} else {
			next, high = numbers[high], high+1
		}
		if next != from && (!n.placed() || !a.nodes[next].placed()) {
			found = append(found, nearest.Found{ID: next, Distance: nearest.Farthest + math.Abs(float64(next-from))})
		}
	}
	return found
}
