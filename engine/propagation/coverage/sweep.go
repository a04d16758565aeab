package coverage

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// sweep is the work on one layer.
type sweep struct {
	*Survey
	station Station
	groundM float64 // under the station
	budget  *budget
	compass *compass
	sectors [][]spot
	layer   *Layer
	// known is the map that the layer is for, or nil if all of the layer is wanted.
	known *Map

	voids  atomic.Int64
	cutOff atomic.Bool
}

func (s *Survey) newSweep(station Station) *sweep {
	station.Lon = s.Grid.Unwrap(station.Lon)
	w := &sweep{Survey: s, station: station, budget: s.newBudget(station), layer: s.newLayer(station)}
	w.compass = newCompass(s.Grid, w.layer.Window, station.Lat, station.Lon)
	if s.Ground != nil && !w.layer.Window.Empty() {
		w.groundM, w.sectors = s.Ground.Height(station.Lat, station.Lon), w.sortByBearing()
	}
	return w
}

func (w *sweep) run(ctx context.Context, known *Map) (_ *Layer, err error) {
	w.known = known
	switch {
	case w.Ground == nil:
		err = w.overFlatGround(ctx)
	case math.IsNaN(w.groundM):
		err = fmt.Errorf("node %q stands on a void of the terrain; use void-filled tiles", w.station.Name)
	default:
		err = w.overTerrain(ctx)
	}
	w.layer.Voids, w.layer.CutOff = int(w.voids.Load()), w.cutOff.Load()
	return w.layer, err
}

func (w *sweep) overFlatGround(ctx context.Context) error {
	return inParallel(ctx, len(w.compass.rows), func() func(int) {
		return func(y int) {
			for x := range w.compass.columns {
				at := spot{int32(x), int32(y)}
				way := w.compass.heading(at)
				if km := way.km(); km <= w.RadiusKm {
					w.record(at, way, km, w.budget.overFlatGround(km))
				}
			}
		}
	})
}

func (w *sweep) overTerrain(ctx context.Context) error {
	return inParallel(ctx, len(w.sectors), func() func(int) {
		r := newRay(w)
		return func(i int) { r.serve(w.sectors[i], (float64(i)+0.5)/float64(len(w.sectors))) }
	})
}

// widestSectorKm bounds how far a cell lies beside its ray, however large the cells are.
const widestSectorKm = 0.15

// sortByBearing sorts the cells within the radius into sectors, which at the radius are a little narrower than a cell,
// or than a step of the terrain if that is more.
func (w *sweep) sortByBearing() [][]spot {
	widthKm := min(0.8*max(w.Grid.CellKm(), w.Ground.StepKm()), widestSectorKm)
	count := int(2*math.Pi*w.RadiusKm/widthKm) + 64
	limit := math.Pow(math.Sin(w.RadiusKm/rf.EarthRadiusKm), 2)
	sectorOf, sizes := make([]int32, 0, len(w.layer.cells)), make([]int, count+1)
	for y := range w.compass.rows {
		for x := range w.compass.columns {
			sector := count // beyond the radius
			if way := w.compass.heading(spot{int32(x), int32(y)}); way.sineSquared() <= limit {
				sector = min(count-1, int(way.turn()*float64(count)))
			}
			sectorOf = append(sectorOf, int32(sector))
			sizes[sector]++
		}
	}
	sectors, free := make([][]spot, count), make([]spot, len(sectorOf)-sizes[count])
	for i := range sectors {
		sectors[i], free = free[:0:sizes[i]], free[sizes[i]:]
	}
	for y := range w.compass.rows {
		for x, sector := range sectorOf[y*len(w.compass.columns):][:len(w.compass.columns)] {
			if int(sector) < count {
				sectors[sector] = append(sectors[sector], spot{int32(x), int32(y)})
			}
		}
	}
	return sectors
}

// record takes the median loss to a cell, between isotropic antennas.
func (w *sweep) record(at spot, way heading, km float64, loss rf.DB) {
	if beam := &w.station.Beam; beam.WidthDeg > 0 {
		loss += beam.Loss(way.bearingDeg())
	}
	reach := w.budget.reach(km, loss)
	w.layer.cells[int(at.y)*len(w.compass.columns)+int(at.x)] = reach
	if km > 0.97*w.RadiusKm && reach.Chance >= Covered && !w.cutOff.Load() {
		w.cutOff.Store(true)
	}
}
