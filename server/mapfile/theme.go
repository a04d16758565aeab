package mapfile

import (
	"fmt"
	"image"
	"image/color"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
)

// Theme is what a map's colours stand for.
type Theme struct {
	Caption string
	// Below labels what is below the first class, and has no colour.
	Below string
	// Classes rise.
	Classes []Class
	value   func(m *coverage.Map, cell int) float32
}

// Class is the cells with at least some value.
type Class struct {
	Label string
	Color color.NRGBA
	least float32
}

// opacity lets the ground show through.
const opacity = 0xb8

func tint(rgb uint32) color.NRGBA {
	return color.NRGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), opacity}
}

// The themes. Their colours are from Cynthia Brewer's ColorBrewer, and differ in lightness as well as in hue.
var (
	// Chance is warm where a place is not covered, and cool where it is.
	Chance = &Theme{
		Caption: "Chance that a handheld both hears and is heard",
		Below:   "under 10%",
		Classes: []Class{
			{"10 to 30%", tint(0xfee090), 0.1},
			{"30 to 50%", tint(0xfdae61), 0.3},
			{"50 to 70%", tint(0x7fcdbb), coverage.Covered},
			{"70 to 90%", tint(0x1d91c0), 0.7},
			{"90% or more", tint(0x253494), 0.9},
		},
		value: func(m *coverage.Map, cell int) float32 { return m.Chance[cell] },
	}
	Count = &Theme{
		Caption: "Repeaters that a handheld can use, each with a chance of 50% or more",
		Below:   "none",
		Classes: []Class{
			{"1", tint(0xfdae61), 1},
			{"2", tint(0x7fcdbb), 2},
			{"3", tint(0x1d91c0), 3},
			{"4 or more", tint(0x253494), 4},
		},
		value: func(m *coverage.Map, cell int) float32 { return float32(m.Count[cell]) },
	}
)

// Hex returns the colour as #rrggbb.
func (c Class) Hex() string { return fmt.Sprintf("#%02x%02x%02x", c.Color.R, c.Color.G, c.Color.B) }

// classOf counts the classes from 1, and returns 0 for none.
func (t *Theme) classOf(m *coverage.Map, cell int) (class uint8) {
	value := t.value(m, cell)
	for int(class) < len(t.Classes) && value >= t.Classes[class].least {
		class++
	}
	return class
}

// Layer draws a pixel for each cell. It is clear below the first class.
func (t *Theme) Layer(m *coverage.Map) *image.Paletted {
	palette := color.Palette{color.NRGBA{}}
	for _, class := range t.Classes {
		palette = append(palette, class.Color)
	}
	layer := image.NewPaletted(image.Rect(0, 0, m.Grid.Columns, m.Grid.Rows), palette)
	for cell := range layer.Pix {
		layer.Pix[cell] = t.classOf(m, cell)
	}
	return layer
}
