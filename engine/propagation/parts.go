package propagation

import "github.com/meshbenchd/meshbench/engine/rf"

// Parts is Median in three parts that each depend on little, for a caller who has millions of paths, and tables.
type Parts struct {
	// Fixed needs no ground.
	Fixed rf.DB
	// Clutter needs only the ground at the two ends and in the middle.
	Clutter rf.DB
	// Diffraction is that of the Lifted path.
	Diffraction rf.DB
}

// Fixed returns that part of a path's Median.
func (m Model) Fixed(p rf.Path) rf.DB {
	return m.unobstructed(p) + m.Fit.endWeight()*(m.Environment.atEnd(p, p.FromM)+m.Environment.atEnd(p, p.ToM))
}

// Clutter returns that part of a path's Median.
func (m Model) Clutter(p rf.Path) rf.DB { return m.Environment.alongPath(p) }

// Lifted returns the path with the antennas' heights that diffraction takes.
func (m Model) Lifted(p rf.Path) rf.Path { return m.Environment.lifted(p) }

// Join returns Median from its parts.
func (m *Model) Join(p Parts) rf.DB { return p.Fixed + m.Fit.weight()*max(p.Clutter, p.Diffraction) }
