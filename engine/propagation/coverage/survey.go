// Package coverage maps the chance that a handheld both hears a station and is heard by it, by the model that
// package propagation gives to sessions.
//
// Working through the profile to each cell would take as many steps as the path is long. Over terrain, the ground is
// instead read once along each of a fan of rays, and a cell asks the ray beside it which few points decide its path.
// Those points are then read on the cell's own path.
package coverage

import (
	"context"
	"fmt"
	"math"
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

	smoothEarths sync.Map // of *smoothEarth, by frequency
}

// Layer works out what one station covers. It uses every core.
func (s *Survey) Layer(ctx context.Context, station Station) (*Layer, error) {
	station.Lon = s.Grid.Unwrap(station.Lon)
	w := &sweep{Survey: s, station: station, budget: s.newBudget(station), layer: s.newLayer(station)}
	w.compass = newCompass(s.Grid, w.layer.Window, station.Lat, station.Lon)
	if s.Ground == nil || w.layer.Window.Empty() {
		return w.layer, w.overFlatGround(ctx)
	}
	w.groundM = s.Ground.Height(station.Lat, station.Lon)
	if math.IsNaN(w.groundM) {
		return nil, fmt.Errorf("node %q stands on a void of the terrain; use void-filled tiles", station.Name)
	}
	return w.layer, w.overTerrain(ctx)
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
