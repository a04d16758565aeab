package propagation

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Model says what a path loses between isotropic antennas. It is a plain value, and safe for concurrent use.
// The zero value is free space and diffraction over bare earth.
type Model struct {
	Environment Environment
	Fit         Fit
	// Excess is added to every path.
	Excess rf.DB
	// Shadowing is the standard deviation of links about the median; see Deviation.
	Shadowing rf.DB
}

// The bounds of a model's settings.
const (
	LeastExponent = 1
	MostExponent  = 8
	MostOffset    = 300
	MostShadowing = 30
)

// Fit bends a model to measurements. The zero value leaves it as it is.
type Fit struct {
	// Offset is added at 1 km.
	Offset rf.DB
	// Exponent takes the place of the 2 of free space.
	Exponent float64
	// ObstacleWeight and EndWeight, from 0 to 1, are the shares of an Outline's Obstacles and Ends that count. They are
	// apart, so that a horizon in the wrong place does not cost the model what it knows of antennas' heights.
	ObstacleWeight, EndWeight float64
	// NearestKm and FarthestKm are the span that was measured, and 0 where it has no end. Nearer than it the
	// exponent is 2, and farther at least 4, so that a fit promises little where it knows nothing.
	NearestKm, FarthestKm float64
}

func (f Fit) given() bool { return f.Exponent != 0 }

// overDistance returns what the fit adds to free space.
func (f Fit) overDistance(km float64) rf.DB {
	if !f.given() {
		return 0
	}
	km = max(km, f.NearestKm, 0.001)
	loss := 10 * (f.Exponent - 2) * math.Log10(km)
	if f.FarthestKm > 0 && km > f.FarthestKm {
		loss += 10 * max(0, 4-f.Exponent) * math.Log10(km/f.FarthestKm)
	}
	return f.Offset + rf.DB(loss)
}

func (f Fit) weight() rf.DB {
	if !f.given() {
		return 1
	}
	return rf.DB(f.ObstacleWeight)
}

func (f Fit) endWeight() rf.DB {
	if !f.given() {
		return 1
	}
	return rf.DB(f.EndWeight)
}

// obstacles is what ground and clutter add to free space, before a fit weighs them.
type obstacles struct {
	ground, alongPath, atSender, atReceiver rf.DB
}

// weighed returns what of them counts under a fit.
func (o obstacles) weighed(f Fit) rf.DB {
	return f.weight()*(o.ground+o.alongPath) + f.endWeight()*(o.atSender+o.atReceiver)
}

func (e Environment) obstacles(p rf.Path) obstacles {
	ground := e.lifted(p).Diffraction()
	return obstacles{
		ground:    ground,
		alongPath: max(0, e.alongPath(p)-ground), // behind a hill, the clutter on it adds little
		atSender:  e.atEnd(p, p.FromM), atReceiver: e.atEnd(p, p.ToM),
	}
}

// Outline is all that a median needs of a path, in one environment.
type Outline struct {
	DistanceKm float64
	FreeSpace  rf.DB
	// Obstacles is the loss to ground and clutter on the way, and Ends that to the clutter around the antennas.
	Obstacles, Ends rf.DB
}

// Outline works a path out once, for many models with this environment.
func (e Environment) Outline(p rf.Path) Outline {
	o := e.obstacles(p)
	return Outline{
		DistanceKm: p.DistanceKm, FreeSpace: p.FreeSpace(), Obstacles: o.ground + o.alongPath, Ends: o.atSender + o.atReceiver,
	}
}

// Median returns the loss that half of the links with this path exceed.
func (m Model) Median(p rf.Path) rf.DB { return m.MedianOf(m.Environment.Outline(p)) }

// MedianOf is Median for a path's outline in the model's environment.
func (m Model) MedianOf(o Outline) rf.DB {
	return o.FreeSpace + m.Excess + m.Fit.overDistance(o.DistanceKm) + m.Fit.weight()*o.Obstacles + m.Fit.endWeight()*o.Ends
}

// unobstructed is the part of Median that needs no ground, and is never more than it.
func (m Model) unobstructed(p rf.Path) rf.DB {
	return m.MedianOf(Outline{DistanceKm: p.DistanceKm, FreeSpace: p.FreeSpace()})
}

// Deviation returns the standard deviation of such links about Median. It needs no ground, and is at most Shadowing:
// in an environment that is not fitted, a path with both ends clear of the clutter has half of that.
func (m Model) Deviation(p rf.Path) rf.DB {
	const deep = 15 // the loss at an end from which it counts as wholly in the clutter
	e := m.Environment
	if m.Shadowing == 0 || m.Fit.given() || e.heightM == 0 {
		return m.Shadowing
	}
	depth := min(1, e.atEnd(p, min(p.FromM, p.ToM))/deep)
	return m.Shadowing * e.onset(p) * (1 + depth) / 2
}

// least returns a loss that no link goes below, shadowing included, over a smooth earth at that distance or farther,
// between antennas of those heights or lower.
func (m Model) least(p rf.Path) rf.DB {
	e := m.Environment
	level := rf.Path{Freq: p.Freq, DistanceKm: p.DistanceKm} // since a lower antenna may be nearer
	ends := e.atEnd(p, p.FromM) + e.atEnd(p, p.ToM)
	// Over terrain the heights include the ground's, so an antenna may be lifted however high it is.
	p.FromM, p.ToM = p.FromM+e.heightM, p.ToM+e.heightM
	return m.unobstructed(level) + m.Fit.weight()*p.Diffraction() + m.Fit.endWeight()*ends - mostDeviations*m.Shadowing
}

// explain adds the terms of Median to a budget, under that name for the ground.
func (m Model) explain(b *Budget, p rf.Path, ground string) {
	e, o := m.Environment, m.Environment.obstacles(p)
	b.gain("free space", -p.FreeSpace())
	b.gain(ground, -o.ground)
	if e.heightM > 0 {
		b.gain(e.Name+" clutter, sender", -o.atSender)
		if e.covered {
			b.gain(e.Name+" clutter, between", -o.alongPath)
		}
		b.gain(e.Name+" clutter, receiver", -o.atReceiver)
	}
	if m.Fit.given() {
		b.gain("fit to measurements", o.weighed(Fit{})-o.weighed(m.Fit)-m.Fit.overDistance(p.DistanceKm))
	}
	b.gain("excess loss", -m.Excess)
}
