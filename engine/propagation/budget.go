// Package propagation works out what a signal loses between two radios: from their sites and the ground
// between them, or from a table of links. Radios are numbered from 0, in the order in which they are added.
package propagation

import (
	"cmp"
	"iter"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Budget explains the loss from one radio to another.
type Budget struct {
	// Linked is false if a Table has no link in this direction. Nothing else is set then.
	Linked     bool
	DistanceKm float64
	// Terms start after the transmit power, and add up to -Loss.
	Terms []Term
	Loss  rf.DB
	// Profile is empty unless positions decide and differ.
	Profile []ProfilePoint
}

// Term is a gain, or a loss as a negative gain.
type Term struct {
	Name string
	Gain rf.DB
}

// ProfilePoint has heights above sea level at one point of a path, with the earth's bulge added to the ground.
type ProfilePoint struct {
	DistanceKm, GroundM, RayM float64
	// FresnelM is the radius of the first Fresnel zone.
	FresnelM float64
}

func (b *Budget) gain(name string, db rf.DB) {
	if db == 0 {
		db = 0 // not -0
	}
	b.Terms = append(b.Terms, Term{name, db})
	b.Loss -= db
}

func profile(p rf.Path) (points []ProfilePoint) {
	if p.DistanceKm == 0 {
		return nil
	}
	if p.Ground == nil {
		p.Ground = make([]float64, 101)
	}
	from, to := p.Ends()
	for i, ground := range p.Ground {
		share := float64(i) / float64(len(p.Ground)-1)
		km := share * p.DistanceKm
		points = append(points, ProfilePoint{
			DistanceKm: km, GroundM: ground + p.BulgeM(km), RayM: from + share*(to-from), FresnelM: p.FresnelM(km),
		})
	}
	return points
}

// path is one direction of a link.
type path struct {
	to   int32
	loss rf.DB
}

func byFarEnd(a, b path) int { return cmp.Compare(a.to, b.to) }

func eachPath(paths []path) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) {
		for _, p := range paths {
			if !yield(p.to, p.loss) {
				return
			}
		}
	}
}
