package mapfile

import (
	"fmt"
	"image"
	"math"
)

const tickLength = 5

// roundBelow returns the greatest of 1, 2 and 5 times a power of ten that is not above a value.
func roundBelow(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, digit := range []float64{5, 2} {
		if digit*power <= value {
			return digit * power
		}
	}
	return power
}

// drawGraticule marks latitudes on the left of the map, and longitudes under it.
func (s *sheet) drawGraticule() {
	const mostApart = 220 // pixels
	step := roundBelow(mostApart * s.view.CellLat())
	for i := math.Ceil(s.view.South / step); i*step < s.view.North; i++ {
		y, label := s.place(i*step, 0).Y, degrees(i*step, step, "N", "S")
		s.fill(image.Rect(s.area.Min.X-tickLength, y, s.area.Min.X, y+1), ink)
		s.write(s.small, image.Pt(s.area.Min.X-2*tickLength-s.small.width(label), y-s.small.line/2), label)
	}
	step = roundBelow(mostApart * s.view.CellLon())
	for i := math.Ceil(s.view.West / step); i*step < s.view.East; i++ {
		x, label := s.place(0, i*step).X, degrees(math.Remainder(i*step, 360), step, "E", "W")
		s.fill(image.Rect(x, s.area.Max.Y, x+1, s.area.Max.Y+tickLength), ink)
		s.write(s.small, image.Pt(x-s.small.width(label)/2, s.area.Max.Y+tickLength), label)
	}
}

// degrees has as many decimals as the step.
func degrees(value, step float64, positive, negative string) string {
	side := positive
	if value < 0 {
		side = negative
	}
	return fmt.Sprintf("%.*f°%s", max(0, int(math.Ceil(-math.Log10(step)-1e-9))), math.Abs(value), side)
}

// drawScale draws a bar that holds in the middle of the map.
func (s *sheet) drawScale() {
	const longest, thickness = 250, 6 // pixels
	km := roundBelow(longest * s.view.CellKm())
	length := int(math.Round(km / s.view.CellKm()))
	bar := image.Rect(0, 0, length, thickness).Add(image.Pt(s.area.Min.X, s.area.Max.Y+scaleHeight-20))
	s.frame(bar)
	s.fill(image.Rect(bar.Min.X, bar.Min.Y, bar.Min.X+length/2, bar.Max.Y), ink)
	label := fmt.Sprintf("%.3g km", km)
	if km >= 1000 {
		label = fmt.Sprintf("%.0f km", km)
	}
	s.write(s.small, image.Pt(bar.Max.X+gutter/2, middle(bar).Y-s.small.line/2), label+". North is up.")
}
