package coverage

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

var (
	distances = newOctaves(1.0/1024, farKm, 32) // in km
	// rises is how far the middle of a path lies above or below its ends, in metres, plus leastRise.
	rises = newOctaves(leastRise, highestRise, 16)
)

const (
	farKm                  = 512
	leastRise, highestRise = 16, 8192
)

// budget is the link between one station and the handheld, with the model's terms in tables.
type budget struct {
	model *propagation.Model
	path  rf.Path // without its distance
	// margin is that of the weaker direction if the path lost nothing.
	margin rf.DB
	// zone is the square of the Fresnel radius on an endless path, over the distance from its end.
	zone float64
	odds *odds

	flat, fixed, deviation curve // by distance
	// clutter is by distance and rise, with a sheet for humps and one for dips. It is nil if the model has none.
	clutter *table
}

func (s *Survey) newBudget(station Station) *budget {
	b := &budget{model: &s.Model, path: rf.Path{Freq: station.Freq, FromM: station.HeightM, ToM: s.Handheld.HeightM}}
	down, up := s.link(station, s.Handheld), s.link(s.Handheld, station)
	b.margin = min(down.Margin(), up.Margin())
	b.odds = s.odds(down, up, s.Model.Deviation(b.over(farKm)))
	b.zone = 4 * math.Pow(b.over(1).FresnelM(0.5), 2)
	b.flat, b.fixed = b.byDistance(s.Model.Median), b.byDistance(s.Model.Fixed)
	b.deviation = b.byDistance(s.Model.Deviation)
	if b.clutterOver(1, highestRise) > 0 {
		b.clutter = newTable(distances.nodes(), rises.nodes(), 2, func(x, y, dip int) float64 {
			return b.clutterOver(distances.value(x), float64(1-2*dip)*(rises.value(y)-leastRise))
		})
	}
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

func (b *budget) byDistance(term func(rf.Path) rf.DB) curve {
	return newCurve(distances.nodes(), func(x int) float64 { return float64(term(b.over(distances.value(x)))) })
}

func (b *budget) clutterOver(km, riseM float64) float64 {
	p := b.over(km)
	p.Ground = []float64{0, riseM, 0}
	return float64(b.model.Clutter(p))
}

// overFlatGround returns the median loss.
func (b *budget) overFlatGround(km float64) rf.DB { return rf.DB(b.flat.at(distances.tick(km))) }

// overTerrain returns the median loss of a path whose middle lies so far above the mean of its ends.
func (b *budget) overTerrain(km float64, diffraction rf.DB, riseM float64) rf.DB {
	at := distances.tick(km)
	parts := propagation.Parts{Fixed: rf.DB(b.fixed.at(at)), Diffraction: diffraction}
	if b.clutter != nil {
		dip := int(math.Float64bits(riseM) >> 63)
		parts.Clutter = rf.DB(b.clutter.plane(at, rises.tick(math.Abs(riseM)+leastRise), dip))
	}
	return b.model.Join(parts)
}

// reach takes the median loss, with what the station's beam adds to it.
func (b *budget) reach(km float64, loss rf.DB) Reach {
	margin := float32(b.margin - loss)
	return Reach{Chance: b.odds.chance(margin, b.deviation[distances.tick(km).node]), Margin: margin}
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
