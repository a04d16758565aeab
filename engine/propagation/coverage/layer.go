package coverage

import (
	"image"
	"iter"
	"math"
)

// Covered is the chance from which a cell counts as covered.
const Covered = 0.5

// Reach is how well a station serves one cell.
type Reach struct {
	// Chance, from 0 to 1, is that a packet gets across in each direction.
	Chance float32
	// Margin is that of the weaker direction at the median loss, in dB. It is NoMargin beyond the radius, and where
	// the ground is not known.
	Margin float32
}

// NoMargin is the Margin of a cell that was not worked out. It is less than any other.
const NoMargin = -math.MaxFloat32

// Layer is one station's coverage.
type Layer struct {
	Grid Grid
	// Window is the columns and rows that come within the radius.
	Window image.Rectangle
	// Voids counts the cells within the radius whose ground is not known.
	Voids int
	// CutOff says that the station still covers cells at the radius.
	CutOff bool

	cells []Reach // of the window
}

func (s *Survey) newLayer(station Station) *Layer {
	l := &Layer{Grid: s.Grid, Window: s.Grid.window(station.Lat, station.Lon, s.RadiusKm)}
	l.cells = make([]Reach, l.Window.Dx()*l.Window.Dy())
	for i := range l.cells {
		l.cells[i].Margin = NoMargin
	}
	return l
}

// At returns the reach at a cell of the grid.
func (l *Layer) At(cell int) Reach {
	at := image.Pt(cell%l.Grid.Columns, cell/l.Grid.Columns)
	if !at.In(l.Window) {
		return Reach{Margin: NoMargin}
	}
	at = at.Sub(l.Window.Min)
	return l.cells[at.Y*l.Window.Dx()+at.X]
}

// Rows yields each row of the window, with its cells from the column Window.Min.X on.
func (l *Layer) Rows() iter.Seq2[int, []Reach] {
	return func(yield func(int, []Reach) bool) {
		for y := range l.Window.Dy() {
			if !yield(l.Window.Min.Y+y, l.cells[y*l.Window.Dx():][:l.Window.Dx()]) {
				return
			}
		}
	}
}

// CoveredKm2 returns the area that the station covers by itself.
func (l *Layer) CoveredKm2() (km2 float64) {
	for row, cells := range l.Rows() {
		covered := 0
		for _, cell := range cells {
			if cell.Chance >= Covered {
				covered++
			}
		}
		km2 += float64(covered) * l.Grid.CellKm2(row)
	}
	return km2
}
