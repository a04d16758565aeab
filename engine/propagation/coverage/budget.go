package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var (
	distances = newOctaves(1.0/1024, 512, 32) // in km
	// rises is how far the middle of a path lies above or below its ends, in metres, plus leastRise.
	rises = newOctaves(leastRise, 8192, 16)
)

const leastRise = 16

// budget is the link between one station and the handheld, with the model's terms in tables.
type budget struct {
	model *propagation.Model
	path  rf.Path // without its distance
	// margin is that of the weaker direction if the path lost nothing.
	margin rf.DB
	// zone is the square of the Fresnel radius on an endless path, over the distance from its end.
	zone float64
	odds *odds

	flat, fixed, deviation *table // by distance
	hump, dip              *table // the clutter's part, by distance and rise
}

func (s *Survey) newBudget(station Station) *budget {
	b := &budget{model: &s.Model, path: rf.Path{Freq: station.Freq, FromM: station.HeightM, ToM: s.Handheld.HeightM}}
	down, up := s.link(station, s.Handheld), s.link(s.Handheld, station)
	b.margin = min(down.Margin(), up.Margin())
	b.odds = newOdds(down, up, s.Model.Shadowing)
	b.zone = 4 * math.Pow(b.over(1).FresnelM(0.5), 2)
	b.flat, b.fixed = b.byDistance(s.Model.Median), b.byDistance(s.Model.Fixed)
	b.deviation = b.byDistance(s.Model.Deviation)
	b.hump, b.dip = b.byRise(1), b.byRise(-1)
	return b
}

// link returns one direction, over a path that loses nothing.
func (s *Survey) link(from, to Station) rf.Link {
	return rf.Link{
		Sender: from.Radio, Power: from.Power, Loss: -from.Gain - to.Gain, Fading: s.Fading,
		Receiver: to.Radio, Noise: to.Noise,
	}
}

func (b *budget) over(km float64) rf.Path {
	p := b.path
	p.DistanceKm = km
	return p
}

func (b *budget) byDistance(term func(rf.Path) rf.DB) *table {
	return newTable(distances.nodes(), 1, 1, func(x, _, _ int) float64 {
		return float64(term(b.over(distances.value(x))))
	})
}

func (b *budget) byRise(sign float64) *table {
	return newTable(distances.nodes(), rises.nodes(), 1, func(x, y, _ int) float64 {
		p := b.over(distances.value(x))
		p.Ground = []float64{0, sign * (rises.value(y) - leastRise), 0}
		return float64(b.model.Clutter(p))
	})
}

// overFlatGround returns the median loss.
func (b *budget) overFlatGround(km float64) rf.DB { return rf.DB(b.flat.line(distances.tick(km))) }

// overTerrain returns the median loss of a path whose middle lies so far above the mean of its ends.
func (b *budget) overTerrain(km float64, diffraction rf.DB, riseM float64) rf.DB {
	at, clutter := distances.tick(km), b.hump
	if riseM < 0 {
		clutter = b.dip
	}
	return b.model.Join(propagation.Parts{
		Fixed:       rf.DB(b.fixed.line(at)),
		Clutter:     rf.DB(clutter.plane(at, rises.tick(math.Abs(riseM)+leastRise))),
		Diffraction: diffraction,
	})
}

// reach takes the median loss, with what the station's beam adds to it.
func (b *budget) reach(km float64, loss rf.DB) Reach {
	margin := float32(b.margin - loss)
	return Reach{Chance: b.odds.chance(margin, b.deviation.line(distances.tick(km))), Margin: margin}
}

// RangeKm returns the distance on flat ground beyond which a station's chance is less than least, up to the most.
func (s *Survey) RangeKm(station Station, least float32, mostKm float64) float64 {
	const step = 1.02
	b, km := s.newBudget(station), mostKm
	for km > 0.1 && b.reach(km/step, b.overFlatGround(km/step)).Chance < least {
		km /= step
	}
	return km
}
