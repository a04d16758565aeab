// Package coverage maps the chance that a handheld both hears a station and is heard by it, by the model that
// package propagation gives to sessions.
//
// Working through the profile to each cell would take as many steps as the path is long. Over terrain, the ground is
// instead read once along each of a fan of rays, and a cell asks the ray beside it which few points decide its path.
// Those points are then read on the cell's own path.
package coverage

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/meshbenchd/meshbench/engine/propagation"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Station is a radio at a site.
type Station struct {
	propagation.Site
	Radio rf.Radio
	Power rf.DBm
	Noise rf.DBm
}

// Survey is all that a station's coverage depends on, besides the station. Several goroutines may use it.
// It must not be copied once it is in use.
type Survey struct {
	Grid Grid
	// Ground holds the tiles within the radius of each station, in a box that counts longitudes as the grid does.
	// Nil is flat ground.
	Ground *terrain.Sheet
	Model  propagation.Model
	// Fading is the standard deviation of a path's strength from packet to packet.
	Fading rf.DB
	// Handheld is carried to each cell. Its position and its beam do not count.
	Handheld Station
	// RadiusKm is how far from a station to look.
	RadiusKm float64

	tables sync.Map // those that stations have in common
}

// shared returns what the survey keeps for a key, and makes it if need be.
func shared[T any](s *Survey, key any, build func() *T) *T {
	kept, ok := s.tables.Load(key)
	if !ok {
		kept, _ = s.tables.LoadOrStore(key, build())
	}
	return kept.(*T)
}

// Layer works out what one station covers. It uses every core.
func (s *Survey) Layer(ctx context.Context, station Station) (*Layer, error) {
	return s.newSweep(station).run(ctx, nil)
}

// Map works out what several stations cover. It is quicker than adding their Layers, as it leaves out each cell to which
// a station would add nothing. It reports each station's layer, which still has all that the station covers.
func (s *Survey) Map(ctx context.Context, stations []Station, report func(Station, *Layer)) (*Map, error) {
	m := NewMap(s.Grid)
	next := make(chan *sweep, 1) // it is set up while the one before it runs
	setUp := func(i int) {
		if i < len(stations) {
			go func() { next <- s.newSweep(stations[i]) }()
		}
	}
	setUp(0)
	var known *Map // to an empty map, a station adds everywhere
	for i, station := range stations {
		w := <-next
		setUp(i + 1)
		layer, err := w.run(ctx, known)
		if err != nil {
			return nil, err
		}
		m.Add(layer)
		known = m
		report(station, layer)
	}
	return m, nil
}

// inParallel calls a job for each number below count. Each goroutine makes its own job, which may thus have state.
func inParallel(ctx context.Context, count int, newJob func() func(int)) error {
	const batch = 16 // neighbours share lines of the processor's cache
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count/batch+1) {
		workers.Go(func() {
			job := newJob()
			for ctx.Err() == nil {
				first := int(next.Add(batch)) - batch
				if first >= count {
					return
				}
				for i := first; i < min(first+batch, count); i++ {
					job(i)
				}
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}
