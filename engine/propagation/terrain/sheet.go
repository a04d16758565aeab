package terrain

import "math"

// Sheet is the tiles of a box, for quick look-up. It never changes, so several goroutines may use it.
type Sheet struct {
	south, west   float64
	rows, columns int
	tiles         []*tile
	stepKm        float64
}

// Sheet returns the tiles that have been loaded in a box.
func (m *Map) Sheet(box Box) *Sheet {
	s := &Sheet{south: math.Floor(box.South), west: math.Floor(box.West), stepKm: m.stepKm}
	s.rows, s.columns = int(box.North-s.south)+1, int(box.East-s.west)+1
	for row := range s.rows {
		for column := range s.columns {
			s.tiles = append(s.tiles, m.tiles[wrapped(int(s.south)+row, int(s.west)+column)])
		}
	}
	return s
}

// StepKm returns the spacing of the finest tile's rows, which is the most by which a profile's points are apart.
func (s *Sheet) StepKm() float64 { return s.stepKm }

// Steps returns into how many even parts Map.Profile divides a path.
func (s *Sheet) Steps(km float64) int { return steps(km, s.stepKm) }

// Measure gives each point its height. Longitudes are as the box counts them.
func (s *Sheet) Measure(points []Point) {
	for len(points) > 0 {
		north, east := points[0].Lat-s.south, points[0].Lon-s.west
		row, column := int(north), int(east)
		var t *tile
		if north >= 0 && east >= 0 && row < s.rows && column < s.columns {
			t = s.tiles[row*s.columns+column]
		}
		points = points[t.measure(s.south+float64(row), s.west+float64(column), points):]
	}
}

// Height is Measure for one point.
func (s *Sheet) Height(lat, lon float64) float64 {
	at := []Point{{Lat: lat, Lon: lon}}
	s.Measure(at)
	return at[0].Height
}
