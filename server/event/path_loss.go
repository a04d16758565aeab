package event

import "slices"

// PathLoss is the start or the end of the loss that a fault adds to some paths.
type PathLoss struct {
	Fault string
	// Transmissions is how many had begun by then. They keep the paths that they had.
	Transmissions uint64
	// Lifted says that it is the end, which has no DB or Paths.
	Lifted bool
	DB     float64
	Paths
}

// Paths is some of the paths through the air: those between the Near nodes and the Far ones.
type Paths struct {
	// Near and Far are sorted.
	Near, Far []int32
	// ToAll takes every node that is not Near as Far, even one that joins later.
	ToAll bool
	// OneWay leaves out the paths from Far to Near.
	OneWay bool
}

// Has reports whether the path from one node to another is one of them.
func (p Paths) Has(from, to int32) bool {
	return p.leads(from, to) || !p.OneWay && p.leads(to, from)
}

func (p Paths) leads(near, far int32) bool {
	if !holds(p.Near, near) {
		return false
	}
	if p.ToAll {
		return !holds(p.Near, far)
	}
	return holds(p.Far, far)
}

func holds(sorted []int32, node int32) bool {
	_, found := slices.BinarySearch(sorted, node)
	return found
}
