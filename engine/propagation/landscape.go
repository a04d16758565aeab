package propagation

import (
	"iter"
	"slices"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Site is a radio's antenna.
type Site struct {
	// Name is for errors.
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
	loftM float64
}

func newSite(s Site) site { return site{Site: s, at: rf.At(s.Lat, s.Lon), loftM: s.HeightM} }

// Landscape works out losses from positions. One goroutine uses it at a time.
type Landscape struct {
	sites    []site
	index    index
	excess   rf.DB
	relief   *relief // nil on flat ground
	widening int     // how often a site has widened the search for others over terrain
}

// NewLandscape takes the loss to add to every path, and the ground, which is flat if it is nil.
// It loads every tile under the sites and between them, so that a missing one is an error now.
func NewLandscape(sites []Site, excess rf.DB, ground *terrain.Map) (*Landscape, error) {
	l := &Landscape{excess: excess, sites: make([]site, len(sites))}
	for i, s := range sites {
		l.sites[i] = newSite(s)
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
	s := newSite(added)
	if err := l.relief.settle(&s); err != nil {
		return err
	}
	l.sites = append(l.sites, s)
	l.enter(int32(len(l.sites) - 1))
	return nil
}

// Move replaces the site with that number. After an error it is as it was.
func (l *Landscape) Move(id int32, moved Site) error {
	s := newSite(moved)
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
	a := &l.sites[from]
	var found []path
	for to := range l.index.near(a, l.searchBudget(a, limit)) {
		if to == from {
			continue
		}
		if loss, ok := l.loss(a, &l.sites[to], limit); ok {
			found = append(found, path{to, loss})
		}
	}
	slices.SortFunc(found, byFarEnd)
	return eachPath(found)
}

// Loss returns what Paths yields for one far end, or false if it yields nothing.
func (l *Landscape) Loss(from, to int32, limit rf.DB) (rf.DB, bool) {
	a, b := &l.sites[from], &l.sites[to]
	if from == to || !l.index.isNear(a, b, l.searchBudget(a, limit)) {
		return 0, false
	}
	return l.loss(a, b, limit)
}

// searchBudget returns what free space and a smooth earth may take on a path within the limit.
func (l *Landscape) searchBudget(from *site, limit rf.DB) rf.DB {
	return limit + from.Gain - l.excess + l.relief.slack()
}

// loss reports false as soon as it is past the limit.
func (l *Landscape) loss(a, b *site, limit rf.DB) (rf.DB, bool) {
	if !l.relief.spans(a, b) {
		return 0, false
	}
	p := a.pathTo(b)
	loss := p.FreeSpace() + l.excess - a.gainToward(b) - b.gainToward(a)
	if loss > limit {
		return 0, false
	}
	p.Ground = l.relief.profile(a, b)
	loss += p.Diffraction()
	return loss, loss <= limit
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

// Explain returns the terms of the loss that Paths gives.
func (l *Landscape) Explain(from, to int32) Budget {
	a, b := &l.sites[from], &l.sites[to]
	p, ground := a.pathTo(b), "ground and earth's curve"
	budget := Budget{Linked: true, DistanceKm: p.DistanceKm}
	if l.relief != nil && l.relief.spans(a, b) {
		p.Ground, ground = l.relief.profile(a, b), "terrain"
	}
	antenna := func(name string, s, other *site) {
		budget.gain(name+" antenna", s.Gain)
		if s.Beam.WidthDeg > 0 {
			budget.gain(name+" off its beam", s.gainToward(other)-s.Gain)
		}
	}
	antenna("sender's", a, b)
	budget.gain("free space", -p.FreeSpace())
	budget.gain(ground, -p.Diffraction())
	budget.gain("excess loss", -l.excess)
	antenna("receiver's", b, a)
	budget.Profile = profile(p)
	return budget
}
