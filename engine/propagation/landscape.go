package propagation

import (
	"fmt"
	"iter"
	"slices"

	"github.com/meshbenchd/meshbench/engine/cache"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Site is a radio's antenna.
type Site struct {
	// Name is for errors, and decides the shadowing of its links.
	Name     string
	Lat, Lon float64
	// HeightM is above the ground.
	HeightM float64
	Gain    rf.DB
	Beam    rf.Beam
	// Freq is what it sends on.
	Freq rf.Hz
}

// site is a Site that stands in a landscape.
type site struct {
	Site
	at rf.Position
	// loftM is the most by which the antenna can stand above a smooth earth.
	loftM  float64
	shadow shadowKey
}

func (l *Landscape) newSite(s Site) site {
	return site{Site: s, at: rf.At(s.Lat, s.Lon), loftM: s.HeightM, shadow: newShadowKey(l.seed, s.Name)}
}

// Landscape works out losses from positions. One goroutine uses it at a time.
type Landscape struct {
	sites    []site
	index    index
	model    Model
	seed     uint64
	relief   *relief // nil on flat ground
	widening int     // how often a site has widened the search for others over terrain
	ahead    ahead
}

// NewLandscape takes the model, the seed of its shadowing, and the ground, which is flat if it is nil.
// It loads every tile under the sites and between them, so that a missing one is an error now.
func NewLandscape(sites []Site, model Model, seed uint64, ground *terrain.Map) (*Landscape, error) {
	l := &Landscape{model: model, seed: seed, index: index{model: model}, sites: make([]site, len(sites))}
	for i, s := range sites {
		l.sites[i] = l.newSite(s)
	}
	if ground != nil {
		var err error
		if l.relief, err = newRelief(ground, l.sites); err != nil {
			return nil, err
		}
	}
	for i := range l.sites {
		l.index.insert(int32(i), &l.sites[i])
	}
	return l, nil
}

// Site returns the site with that number.
func (l *Landscape) Site(id int32) Site { return l.sites[id].Site }

// Add gives a site the next number. After an error it has none.
func (l *Landscape) Add(added Site) error {
	l.CallOff()
	s := l.newSite(added)
	if err := l.relief.settle(&s); err != nil {
		return err
	}
	l.sites = append(l.sites, s)
	l.enter(int32(len(l.sites) - 1))
	return nil
}

// Move replaces the site with that number. After an error it is as it was.
func (l *Landscape) Move(id int32, moved Site) error {
	l.CallOff()
	s := l.newSite(moved)
	if err := l.relief.settle(&s); err != nil {
		return err
	}
	l.index.remove(id, &l.sites[id])
	l.sites[id] = s
	l.enter(id)
	return nil
}

func (l *Landscape) enter(id int32) {
	widened := l.index.insert(id, &l.sites[id])
	// On flat ground the search misses no path. Over terrain it goes by an estimate, so a wider one may find more.
	if widened && l.relief != nil {
		l.widening++
	}
}

// Revision changes when Add or Move may have changed the paths between other sites too.
func (l *Landscape) Revision() int { return l.widening + l.relief.refinements() }

// Paths yields the sites that one reaches with no more loss than limit, in the order of their numbers.
func (l *Landscape) Paths(from int32, limit rf.DB) iter.Seq2[int32, rf.DB] {
	found, expected := l.ahead.take(search{from, limit})
	if !expected {
		found = l.find(search{from, limit})
	}
	return eachPath(found)
}

// find may be called on several cores at once.
func (l *Landscape) find(s search) []path {
	a := &l.sites[s.from]
	near := make([]path, 0, 128)
	for to := range l.index.near(a, l.searchBudget(a, s.limit)) {
		if to != s.from {
			near = append(near, path{to: to})
			cache.Prefetch(&l.sites[to], 2*cache.Line)
		}
	}
	found := near[:0]
	for _, p := range near {
		if loss, ok := l.loss(a, &l.sites[p.to], s.limit); ok {
			found = append(found, path{p.to, loss})
		}
	}
	slices.SortFunc(found, byFarEnd)
	return append([]path(nil), found...) // so that near stays on the stack
}

// Loss returns what Paths yields for one far end, or false if it yields nothing.
func (l *Landscape) Loss(from, to int32, limit rf.DB) (rf.DB, bool) {
	a, b := &l.sites[from], &l.sites[to]
	if from == to || !l.index.isNear(a, b, l.searchBudget(a, limit)) {
		return 0, false
	}
	return l.loss(a, b, limit)
}

// searchBudget returns what the model may take over a smooth earth on a path within the limit.
func (l *Landscape) searchBudget(from *site, limit rf.DB) rf.DB {
	return limit + from.Gain + l.relief.slack()
}

// loss reports false as soon as it is past the limit.
func (l *Landscape) loss(a, b *site, limit rf.DB) (rf.DB, bool) {
	if !l.relief.spans(a, b) {
		return 0, false
	}
	p := a.pathTo(b)
	loss := l.model.unobstructed(p) - a.gainToward(b) - b.gainToward(a) + l.shadowing(a, b, p)
	if loss > limit {
		return 0, false
	}
	p.Ground = l.relief.profile(a, b)
	loss += l.model.Environment.obstacles(p).weighed(l.model.Fit)
	return loss, loss <= limit
}

// shadowing returns how much more than the median a link loses.
func (l *Landscape) shadowing(a, b *site, p rf.Path) rf.DB {
	if l.model.Shadowing == 0 {
		return 0
	}
	return l.model.Deviation(p) * rf.DB(a.shadow.deviationsTo(b.shadow))
}

func (s *site) pathTo(other *site) rf.Path {
	return rf.Path{Freq: s.Freq, DistanceKm: s.at.DistanceKm(other.at), FromM: s.HeightM, ToM: other.HeightM}
}

func (s *site) gainToward(other *site) rf.DB {
	if s.Beam.WidthDeg == 0 || s.at == other.at {
		return s.Gain
	}
	return s.Gain - s.Beam.Loss(s.at.Bearing(other.at))
}

// Between returns the path from one site to another, and the gain of their two antennas along it.
func (l *Landscape) Between(from, to int32) (rf.Path, rf.DB) {
	a, b := &l.sites[from], &l.sites[to]
	p := a.pathTo(b)
	if l.relief.spans(a, b) {
		p.Ground = l.relief.profile(a, b)
	}
	return p, a.gainToward(b) + b.gainToward(a)
}

// Explain returns the terms of the loss that Paths gives.
func (l *Landscape) Explain(from, to int32) Budget {
	a, b := &l.sites[from], &l.sites[to]
	p, _ := l.Between(from, to)
	ground := "ground and earth's curve"
	budget := Budget{Linked: true, DistanceKm: p.DistanceKm}
	if p.Ground != nil {
		ground = "terrain"
	}
	antenna := func(name string, s, other *site) {
		budget.gain(name+" antenna", s.Gain)
		if s.Beam.WidthDeg > 0 {
			budget.gain(name+" off its beam", s.gainToward(other)-s.Gain)
		}
	}
	antenna("sender's", a, b)
	l.model.explain(&budget, p, ground)
	if l.model.Shadowing > 0 {
		budget.gain(fmt.Sprintf("shadowing, deviation %.1f", l.model.Deviation(p)), -l.shadowing(a, b, p))
	}
	antenna("receiver's", b, a)
	budget.Profile = profile(p)
	return budget
}
