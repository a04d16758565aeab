package mapfile

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

// The layout of a picture, in pixels.
const (
	longerSide  = 1000 // of the map itself
	leftMargin  = 80
	topMargin   = 56
	gutter      = 16
	leastWidth  = 900
	scaleHeight = 70 // under the map, for its longitudes and its scale
)

// sheet is a picture that is being drawn.
type sheet struct {
	*Document
	canvas
	view  coverage.Grid   // a cell for each pixel of the map
	area  image.Rectangle // where the map is
	small lettering
}

// View returns a grid of pixels over a box. A side that is 0 makes them square on the ground.
// If both are, the longer side has so many.
func View(box terrain.Box, width, height, longer int) coverage.Grid {
	aspect := (box.East - box.West) * math.Cos((box.North+box.South)/2*math.Pi/180) / (box.North - box.South)
	if width == 0 && height == 0 && aspect > 1 {
		width = longer
	} else if width == 0 && height == 0 {
		height = longer
	}
	side := func(pixels float64) int { return int(min(max(1, math.Round(pixels)), math.MaxInt32)) }
	if width == 0 {
		width = side(float64(height) * aspect)
	}
	if height == 0 {
		height = side(float64(width) / aspect)
	}
	return coverage.Grid{Box: box, Columns: width, Rows: height}
}

// picture draws a map that can be read by itself.
func (d *Document) picture() ([]byte, error) {
	s := &sheet{Document: d, view: View(d.Grid.Box, 0, 0, longerSide), small: newLettering(14)}
	s.area = image.Rect(0, 0, s.view.Columns, s.view.Rows).Add(image.Pt(leftMargin, topMargin))
	legend := d.legend(s.small, true)
	legendArea := legend.Rect.Add(image.Pt(s.area.Max.X+gutter, topMargin))
	width := max(leastWidth, legendArea.Max.X)
	var notes []string
	for _, note := range d.Notes {
		notes = append(notes, s.small.wrap(note, width-leftMargin-gutter)...)
	}
	notesTop := max(s.area.Max.Y+scaleHeight, legendArea.Max.Y) + gutter
	s.canvas = newCanvas(width, notesTop+len(notes)*s.small.line+gutter)

	s.write(newLettering(22), image.Pt(leftMargin, gutter), d.Title)
	s.drawCoverage()
	s.frame(s.area)
	s.drawGraticule()
	s.drawScale()
	s.drawNodes()
	draw.Draw(s.RGBA, legendArea, legend.RGBA, image.Point{}, draw.Src)
	s.writeLines(s.small, image.Pt(leftMargin, notesTop), notes)
	return PNG(s.inPalette(d.Theme.palette()))
}

func (s *sheet) drawCoverage() {
	relief := Relief(s.Ground, s.view)
	for y := range s.view.Rows {
		row := (2*y + 1) * s.Grid.Rows / (2 * s.view.Rows)
		for x := range s.view.Columns {
			column := (2*x + 1) * s.Grid.Columns / (2 * s.view.Columns)
			pixel := s.colorOf(row*s.Grid.Columns+column, relief.NRGBAAt(x, y))
			s.SetRGBA(s.area.Min.X+x, s.area.Min.Y+y, color.RGBA(pixel))
		}
	}
}

func (s *sheet) colorOf(cell int, ground color.NRGBA) color.NRGBA {
	if ground.A == 0 {
		ground = landColor
	}
	if s.Margin[cell] == coverage.NoMargin {
		return faded(ground)
	}
	if class := s.Theme.classOf(s.Map, cell); class > 0 {
		return tinted(ground, s.Theme.Classes[class-1].Color)
	}
	return ground
}

func (s *sheet) place(lat, lon float64) image.Point {
	x, y := s.view.Place(lat, lon)
	return s.area.Min.Add(image.Pt(int(x), int(y)))
}

// drawNodes names as many as there is room for, and the mapped ones first.
func (s *sheet) drawNodes() {
	var taken []image.Rectangle
	for _, mapped := range []bool{false, true} {
		for _, n := range s.Nodes {
			if n.Mapped == mapped {
				at := s.place(n.Lat, n.Lon)
				s.marker(at, mapped)
				taken = append(taken, image.Rectangle{at, at}.Inset(3-markerSize))
			}
		}
	}
	const mostNames = 200
	names := 0
	for _, mapped := range []bool{true, false} {
		for _, n := range s.Nodes {
			if n.Mapped == mapped && names < mostNames {
				taken = s.drawName(n, taken)
				names++
			}
		}
	}
}

// drawName tries the four sides of a node's marker, and returns what is taken then.
func (s *sheet) drawName(n Node, taken []image.Rectangle) []image.Rectangle {
	const padding = 3
	if s.small.legible(n.Name) == "" {
		return taken
	}
	w, h := s.small.width(n.Name)+2*padding, s.small.line
	corners := []image.Point{{markerSize, -h / 2}, {-markerSize - w, -h / 2}, {-w / 2, -markerSize - h}, {-w / 2, markerSize}}
	for _, corner := range corners {
		box := image.Rect(0, 0, w, h).Add(s.place(n.Lat, n.Lon).Add(corner))
		if box.In(s.area) && !slices.ContainsFunc(taken, box.Overlaps) {
			s.fill(box, color.NRGBA{0xff, 0xff, 0xff, 0xc8})
			s.write(s.small, box.Min.Add(image.Pt(padding, 0)), n.Name)
			return append(taken, box)
		}
	}
	return taken
}
