package coverage

import (
	"math"
	"slices"
)

// Map is the coverage of several stations, with a value for each cell of its grid.
type Map struct {
	Grid Grid
	// Chance is that at least one station serves the cell.
	Chance []float32
	// Count is how many stations cover it, each by itself.
	Count []uint16
	// Margin is the best of theirs.
	Margin []float32
}

// NewMap returns a map with no station.
func NewMap(g Grid) *Map {
	return &Map{
		Grid: g, Chance: make([]float32, g.Len()), Count: make([]uint16, g.Len()),
		Margin: slices.Repeat([]float32{NoMargin}, g.Len()),
	}
}

// Either returns the chance that one of two stations serves a place. As in a session, each link has its own shadowing.
func Either(a, b float32) float32 { return a + b*(1-a) }

// Add takes in a layer of the same grid.
func (m *Map) Add(l *Layer) {
	for row, cells := range l.Rows() {
		i := row*m.Grid.Columns + l.Window.Min.X
		for _, cell := range cells {
			m.Chance[i] = Either(m.Chance[i], cell.Chance)
			if cell.Margin > m.Margin[i] {
				m.Margin[i] = cell.Margin
			}
			if cell.Chance >= Covered && m.Count[i] < math.MaxUint16 {
				m.Count[i]++
			}
			i++
		}
	}
}

// Km2 returns the area of the cells that pass a test.
func (m *Map) Km2(counts func(cell int) bool) (km2 float64) {
	for row := range m.Grid.Rows {
		cells := 0
		for column := range m.Grid.Columns {
			if counts(row*m.Grid.Columns + column) {
				cells++
			}
		}
		km2 += float64(cells) * m.Grid.CellKm2(row)
	}
	return km2
}

// CoveredKm2 returns the area that the stations cover together.
func (m *Map) CoveredKm2() float64 {
	return m.Km2(func(cell int) bool { return m.Chance[cell] >= Covered })
}
