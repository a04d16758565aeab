package engine

import (
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// plain is a world on flat ground, whose medium counts the searches for all of a station's paths.
type plain struct {
	*World
	*propagation.Landscape
	searches int
}

var plainRadio = rf.Radio{Freq: rf.MHz(869.618), Bandwidth: rf.KHz(62.5), SF: 8, CR: 5, Preamble: 16}

func newPlain() *plain {
	p := &plain{}
	p.Landscape, _ = propagation.NewLandscape(nil, propagation.Model{Excess: 25}, 0, nil) // flat ground has no errors
	p.World = New(Config{Medium: p, Capture: 6})
	return p
}

func (p *plain) Paths(from int32, limit rf.DB) iter.Seq2[int32, rf.DB] {
	p.searches++
	return p.Landscape.Paths(from, limit)
}

func anySite(random *rand.Rand) propagation.Site {
	return propagation.Site{
		Lat: 56 + random.Float64(), Lon: random.Float64(), HeightM: 60 * random.Float64(), Freq: plainRadio.Freq,
	}
}

func (p *plain) join(site propagation.Site, noiseFigure rf.DB) {
	_ = p.Landscape.Add(site)
	p.World.Add(plainRadio, noiseFigure).board = &board{power: 22}
}

func (p *plain) move(s *Station, site propagation.Site) {
	_ = p.Move(s.id, site)
	s.Relink()
}

func TestMendedLinksAreThoseThatWouldBeFoundAfresh(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, p := Stream(rapid.Uint64().Draw(t, "seed"), "sites", ""), newPlain()
		for range 12 {
			p.join(anySite(random), 6)
		}
		pick := func() *Station { return p.stations[random.IntN(len(p.stations))] }
		t.Repeat(map[string]func(*rapid.T){
			"move": func(*rapid.T) { p.move(pick(), anySite(random)) },
			"add":  func(*rapid.T) { p.join(anySite(random), rf.DB(2+random.IntN(9))) },
			"remove": func(*rapid.T) {
				s := pick()
				s.removed = true
				s.Relink()
			},
			"move one past all memory": func(*rapid.T) {
				s := pick()
				for range mostChanges - 2 + random.IntN(4) {
					p.move(s, anySite(random))
				}
			},
			"send": func(t *rapid.T) {
				s := pick()
				inFlight := s.cachedLinks
				asSent := slices.Clone(inFlight)
				mended := s.links()
				s.findLinks()
				if !slices.Equal(mended, s.cachedLinks) {
					t.Fatalf("station %d has %v, and would find %v", s.id, mended, s.cachedLinks)
				}
				if !slices.Equal(inFlight, asSent) {
					t.Fatal("the links of a packet in flight were changed")
				}
			},
		})
	})
}

func TestOnlyAStationThatMovesOrComesSearchesForItsLinks(t *testing.T) {
	random, p := Stream(1, "sites", ""), newPlain()
	searchesOfAll := func() int {
		p.searches = 0
		for _, s := range p.stations {
			if s != nil {
				s.links()
			}
		}
		return p.searches
	}
	for range 50 {
		p.join(anySite(random), 6)
	}
	searchesOfAll()
	p.move(p.stations[7], anySite(random))
	if got := searchesOfAll(); got != 1 {
		t.Errorf("a move caused %d searches", got)
	}
	p.join(anySite(random), 6)
	if got := searchesOfAll(); got != 1 {
		t.Errorf("a new station caused %d searches", got)
	}
	p.stations[3].board = nil
	p.stations[3].Remove()
	if got := searchesOfAll(); got != 0 {
		t.Errorf("a removal caused %d searches", got)
	}
}
