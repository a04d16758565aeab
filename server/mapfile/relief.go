package mapfile

import (
	"image"
	"image/color"
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

var (
	seaColor   = color.NRGBA{0xd9, 0xe5, 0xee, 0xff}
	coastColor = color.NRGBA{0x60, 0x6c, 0x78, 0xff}
	landColor  = color.NRGBA{0xe8, 0xe5, 0xde, 0xff} // where it is level
)

const levelShade, shadeStep = 25, 0.024

// shades are the land's colours, from the darkest. They are so few that a picture's colours fit in a palette.
var shades = func() (shades [30]color.NRGBA) {
	for i := range shades {
		lit := func(channel uint8) uint8 { return uint8((1 + shadeStep*float64(i-levelShade)) * float64(channel)) }
		shades[i] = color.NRGBA{lit(landColor.R), lit(landColor.G), lit(landColor.B), 0xff}
	}
	return shades
}()

// Relief draws the ground in the light from the north-west, with a pixel for each cell. It is clear where the height is
// not known, and all clear for nil. What is exactly at sea level is drawn as sea.
func Relief(ground *terrain.Sheet, view coverage.Grid) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, view.Columns, view.Rows))
	if ground == nil {
		return picture
	}
	r := sample(ground, view)
	// Over wide pixels slopes are gentler, so they are steepened to stay in sight.
	steepening := max(2, math.Sqrt(view.CellKm()*1000/15))
	southward := steepening / (2000 * view.CellKm())
	for y := range view.Rows {
		eastward := southward * view.CellKm() * view.CellKm() / view.CellKm2(y)
		for x := range view.Columns {
			picture.SetNRGBA(x, y, r.color(x, y, eastward, southward))
		}
	}
	return picture
}

// relief has a height for each pixel.
type relief struct {
	columns, rows int
	heights       []float32
}

func sample(ground *terrain.Sheet, view coverage.Grid) *relief {
	r := &relief{view.Columns, view.Rows, make([]float32, 0, view.Len())}
	row := make([]terrain.Point, view.Columns)
	for x := range row {
		row[x].Lon = view.Lon(x)
	}
	for y := range view.Rows {
		lat := view.Lat(y)
		for x := range row {
			row[x].Lat = lat
		}
		ground.Measure(row)
		for _, p := range row {
			r.heights = append(r.heights, float32(p.Height))
		}
	}
	return r
}

// beside returns a neighbour's height, or else the pixel's own.
func (r *relief) beside(x, y int, own float64) float64 {
	if x < 0 || y < 0 || x >= r.columns || y >= r.rows {
		return own
	}
	h := float64(r.heights[y*r.columns+x])
	if math.IsNaN(h) {
		return own
	}
	return h
}

// color takes what turns the difference between two neighbours into a slope.
func (r *relief) color(x, y int, eastward, southward float64) color.NRGBA {
	own := float64(r.heights[y*r.columns+x])
	if math.IsNaN(own) {
		return color.NRGBA{}
	}
	west, east, north, south := r.beside(x-1, y, own), r.beside(x+1, y, own), r.beside(x, y-1, own), r.beside(x, y+1, own)
	if own == 0 && west == 0 && east == 0 && north == 0 && south == 0 {
		return seaColor
	}
	if own == 0 {
		return coastColor
	}
	dx, dy := (east-west)*eastward, (south-north)*southward
	light := (1 + (dx+dy)/math.Sqrt2) / math.Sqrt(1+dx*dx+dy*dy) // 1 on the level
	const contrast = 0.55 / shadeStep
	return shades[min(max(int(levelShade+0.5+contrast*(light-1)), 0), len(shades)-1)]
}
