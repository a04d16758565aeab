// Package terraintest makes up terrain for tests.
package terraintest

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

// Void is the height of a place that was not measured.
const Void = math.MinInt16

// Tile returns the file of a tile of 3 arc-seconds, with heights in metres by latitude and longitude.
func Tile(cell terrain.Cell, height func(lat, lon float64) float64) []byte {
	const steps = 1200
	data := make([]byte, 0, 2*(steps+1)*(steps+1))
	for row := range steps + 1 {
		for column := range steps + 1 {
			h := height(float64((cell.Lat+1)*steps-row)/steps, float64(cell.Lon*steps+column)/steps)
			data = binary.BigEndian.AppendUint16(data, uint16(int16(math.Round(h))))
		}
	}
	return data
}

// Dir returns a directory with those tiles.
func Dir(t testing.TB, height func(lat, lon float64) float64, cells ...terrain.Cell) string {
	t.Helper()
	dir := t.TempDir()
	for _, cell := range cells {
		if err := os.WriteFile(filepath.Join(dir, cell.String()), Tile(cell, height), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Hills is rough country of up to 700 m, with ridges from 14 km down to 200 m apart. It goes on across the date line.
func Hills(lat, lon float64) (height float64) {
	perDegree, amplitude := 8, 360.0
	for range 7 {
		height += amplitude * noise(lat*float64(perDegree), lon*float64(perDegree), 360*perDegree)
		perDegree, amplitude = 2*perDegree, 0.47*amplitude
	}
	return height
}

// noise runs smoothly between chance values from 0 to 1 at whole coordinates, and repeats in x.
func noise(y, x float64, period int) float64 {
	row, column := math.Floor(y), math.Floor(x)
	at := func(north, east int) float64 {
		hash := uint64(int(row)+north)*0x9e3779b97f4a7c15 ^ uint64((int(column)+east+period)%period)*0xc2b2ae3d27d4eb4f
		return float64((hash^hash>>29)*0xbf58476d1ce4e5b9>>40) / (1 << 24)
	}
	blend := func(a, b, share float64) float64 { return a + (b-a)*share*share*(3-2*share) }
	return blend(blend(at(0, 0), at(0, 1), x-column), blend(at(1, 0), at(1, 1), x-column), y-row)
}
