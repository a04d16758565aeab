package coverage

import (
	"image"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

const degree = math.Pi / 180

// Grid divides a box evenly in latitude and in longitude. Its cells are numbered in rows from the north-west,
// as an image's pixels are. A cell stands for the point in its middle.
type Grid struct {
	terrain.Box
	Columns, Rows int
}

// NewGrid returns a grid that holds the box, with cells of that size in degrees. Their middles are at whole multiples
// of it, as a tile's heights are, so all maps with one size of cell line up.
func NewGrid(box terrain.Box, cellLat, cellLon float64) Grid {
	south, north := math.Round(box.South/cellLat)-0.5, math.Round(box.North/cellLat)+0.5
	west, east := math.Round(box.West/cellLon)-0.5, math.Round(box.East/cellLon)+0.5
	return Grid{
		Box:     terrain.Box{South: south * cellLat, West: west * cellLon, North: north * cellLat, East: east * cellLon},
		Columns: int(east - west), Rows: int(north - south),
	}
}

// SquareGrid is NewGrid for cells that are square in the middle of the box.
func SquareGrid(box terrain.Box, cellM float64) Grid {
	cellLat := cellM / 1000 / terrain.KmPerDegree
	return NewGrid(box, cellLat, cellLat/math.Cos((box.South+box.North)/2*degree))
}

// BoxAround returns the narrowest box that holds all within a distance of the stations, of which there is at least one.
func BoxAround(stations []Station, km float64) terrain.Box {
	west := westernmost(stations)
	box := terrain.Box{South: 90, West: math.Inf(1), North: -90, East: math.Inf(-1)}
	for _, s := range stations {
		own := terrain.BoxAround(s.Lat, west+math.Mod(s.Lon-west+360, 360), km)
		box.South, box.West = min(box.South, own.South), min(box.West, own.West)
		box.North, box.East = max(box.North, own.North), max(box.East, own.East)
	}
	if box.West < -180 {
		box.West, box.East = box.West+360, box.East+360
	}
	return box
}

// westernmost returns the longitude of the station that has the widest gap to its west.
func westernmost(stations []Station) float64 {
	lons := make([]float64, len(stations))
	for i, s := range stations {
		lons[i] = s.Lon
	}
	slices.Sort(lons)
	west, widest := lons[0], lons[0]+360-lons[len(lons)-1]
	for i := 1; i < len(lons); i++ {
		if gap := lons[i] - lons[i-1]; gap > widest {
			west, widest = lons[i], gap
		}
	}
	return west
}

// Len returns the number of cells.
func (g Grid) Len() int { return g.Columns * g.Rows }

// CellLat returns a cell's size from north to south, in degrees.
func (g Grid) CellLat() float64 { return (g.North - g.South) / float64(g.Rows) }

// CellLon returns a cell's size from west to east, in degrees.
func (g Grid) CellLon() float64 { return (g.East - g.West) / float64(g.Columns) }

// CellKm returns a cell's size from north to south.
func (g Grid) CellKm() float64 { return g.CellLat() * terrain.KmPerDegree }

// Lat returns the latitude of a row.
func (g Grid) Lat(row int) float64 { return g.North - (float64(row)+0.5)*g.CellLat() }

// Lon returns the longitude of a column, which is over 180 past the date line.
func (g Grid) Lon(column int) float64 { return g.West + (float64(column)+0.5)*g.CellLon() }

// CellKm2 returns the area of a cell in that row.
func (g Grid) CellKm2(row int) float64 {
	return g.CellKm() * g.CellLon() * terrain.KmPerDegree * math.Cos(g.Lat(row)*degree)
}

// Place returns where a point lies, in cells east and south of the north-west corner.
func (g Grid) Place(lat, lon float64) (x, y float64) {
	return (g.Unwrap(lon) - g.West) / g.CellLon(), (g.North - lat) / g.CellLat()
}

// Cell returns the number of the cell that holds a point, or false if none does.
func (g Grid) Cell(lat, lon float64) (int, bool) {
	x, y := g.Place(lat, lon)
	if !(x >= 0 && x < float64(g.Columns) && y >= 0 && y < float64(g.Rows)) {
		return 0, false
	}
	return int(y)*g.Columns + int(x), true
}

// Middle returns the point that a cell stands for, with its longitude from -180 to 180.
func (g Grid) Middle(cell int) (lat, lon float64) {
	return g.Lat(cell / g.Columns), math.Remainder(g.Lon(cell%g.Columns), 360)
}

// window returns the columns and rows that come within a distance of a point.
func (g Grid) window(lat, lon, km float64) image.Rectangle {
	box := terrain.BoxAround(lat, g.Unwrap(lon), km)
	column := func(lon float64) int { return int(math.Floor((lon - g.West) / g.CellLon())) }
	row := func(lat float64) int { return int(math.Floor((g.North - lat) / g.CellLat())) }
	all := image.Rect(0, 0, g.Columns, g.Rows)
	return all.Intersect(image.Rect(column(box.West), row(box.North), column(box.East)+1, row(box.South)+1))
}
