package coverage

import (
	"context"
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
	layer   *Layer

	voids  atomic.Int64
	cutOff atomic.Bool
}

func (w *sweep) overFlatGround(ctx context.Context) error {
	defer w.finish()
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
	defer w.finish()
	sectors := w.sectors()
	return inParallel(ctx, len(sectors), func() func(int) {
		r := newRay(w)
		return func(i int) { r.serve(sectors[i]) }
	})
}

// sectors sorts the cells within the radius by their bearing. At the radius, a sector is about as wide as a cell, or
// as a step of the terrain if that is more.
func (w *sweep) sectors() [][]spot {
	count := int(2*math.Pi*w.RadiusKm/max(w.Grid.CellKm(), w.Ground.StepKm())) + 64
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

func (w *sweep) finish() { w.layer.Voids, w.layer.CutOff = int(w.voids.Load()), w.cutOff.Load() }
