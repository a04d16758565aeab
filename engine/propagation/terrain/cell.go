package terrain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// KmPerDegree is the length of a degree of latitude.
const KmPerDegree = rf.EarthRadiusKm * math.Pi / 180

// Cell names a tile by its south-west corner.
type Cell struct{ Lat, Lon int }

// CellAt returns the cell that holds a point.
func CellAt(lat, lon float64) Cell {
	return Cell{min(89, int(math.Floor(lat))), min(179, int(math.Floor(lon)))}
}

// wrapped returns the cell for a longitude that has been counted on past the date line.
func wrapped(lat, lon int) Cell { return Cell{lat, ((lon+180)%360+360)%360 - 180} }

// String returns the tile's file name, such as N56W003.hgt.
func (c Cell) String() string {
	ns, ew := 'N', 'E'
	if c.Lat < 0 {
		ns, c.Lat = 'S', -c.Lat
	}
	if c.Lon < 0 {
		ew, c.Lon = 'W', -c.Lon
	}
	return fmt.Sprintf("%c%02d%c%03d.hgt", ns, c.Lat, ew, c.Lon)
}

// DistanceKm returns how far the nearest part of the cell is from a point.
func (c Cell) DistanceKm(lat, lon float64) float64 {
	east := math.Remainder(lon-float64(c.Lon)-0.5, 360)
	apart := max(0, math.Abs(east)-0.5)
	// The nearest point of another meridian lies a little nearer the pole.
	abreast := math.Atan2(math.Tan(lat*math.Pi/180), math.Cos(apart*math.Pi/180)) * 180 / math.Pi
	return rf.At(lat, 0).DistanceKm(rf.At(min(max(abreast, float64(c.Lat)), float64(c.Lat+1)), apart))
}

// Sorted returns each of the cells once, from the south-west.
func Sorted(cells []Cell) []Cell {
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Or(a.Lat-b.Lat, a.Lon-b.Lon) })
	return slices.Compact(cells)
}

// Box is a part of the earth, in degrees. Across the date line, East is over 180.
type Box struct{ South, West, North, East float64 }

// BoxAround returns the box that just holds all within a distance of a point. Its West may be under -180.
func BoxAround(lat, lon, km float64) Box {
	up, across := km/KmPerDegree, 180.0
	if math.Abs(lat)+up < 90 {
		across = math.Asin(math.Sin(km/rf.EarthRadiusKm)/math.Cos(lat*math.Pi/180)) * 180 / math.Pi
	}
	return Box{South: max(-90, lat-up), West: lon - across, North: min(90, lat+up), East: lon + across}
}

// Grown returns a box that holds all within a distance of this one.
func (b Box) Grown(km float64) Box {
	south, north := BoxAround(b.South, 0, km), BoxAround(b.North, 0, km)
	across := max(south.East, north.East)
	return Box{South: south.South, West: b.West - across, North: north.North, East: b.East + across}
}

// Holds reports whether a point is in the box.
func (b Box) Holds(lat, lon float64) bool {
	lon = b.Unwrap(lon)
	return lat >= b.South && lat <= b.North && lon >= b.West && lon <= b.East
}

// Unwrap returns a longitude as the box counts it.
func (b Box) Unwrap(lon float64) float64 {
	return lon - 360*math.Round((lon-(b.West+b.East)/2)/360)
}

// Cells returns the cells that the box overlaps.
func (b Box) Cells() (cells []Cell) {
	for lat := int(math.Floor(b.South)); lat <= min(89, int(math.Floor(b.North))); lat++ {
		for lon := int(math.Floor(b.West)); lon <= int(math.Floor(b.East)); lon++ {
			cells = append(cells, wrapped(lat, lon))
		}
	}
	return Sorted(cells)
}

// CellsWithin returns the cells that come within a distance of a point.
func CellsWithin(lat, lon, km float64) []Cell {
	return slices.DeleteFunc(BoxAround(lat, lon, km).Cells(), func(c Cell) bool { return c.DistanceKm(lat, lon) > km })
}
