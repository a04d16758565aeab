package mapfile

import "image"

// ring is the corners of an outline, in cells east and south. It ends where it began.
type ring [][2]float64

// polygon is an outer ring, which runs anticlockwise on a map, and then its holes, which run clockwise.
type polygon []ring

// The four headings, each a left turn from the one before: west, south, east and north.
var (
	headings = [4]image.Point{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}
	// aheadLeft is the cell that lies ahead and to the left of a corner, from the cell whose north-west corner that is.
	aheadLeft = [4]image.Point{{-1, 0}, {0, 0}, {0, -1}, {-1, -1}}
)

// tracer follows the edges of cells, with the inside on its left.
type tracer struct {
	area image.Rectangle
	// patches numbers the sets of cells that share edges, from 1. It has 0 outside, and unnumbered until a set is found.
	patches []int32
	// traced marks the cells whose north edge is in a ring.
	traced []bool
}

const unnumbered = -1

// outlines returns a polygon for each patch of the cells that are inside.
func outlines(area image.Rectangle, inside func(cell image.Point) bool) (polygons []polygon) {
	t := &tracer{area, make([]int32, area.Dx()*area.Dy()), make([]bool, area.Dx()*area.Dy())}
	for i := range t.patches {
		if inside(t.cell(i)) {
			t.patches[i] = unnumbered
		}
	}
	for i := range t.patches {
		if t.patches[i] == 0 {
			continue
		}
		cell := t.cell(i)
		if t.patches[i] == unnumbered { // it is a patch's first cell, so its north edge is on the outer ring
			polygons = append(polygons, nil)
			t.number(cell, int32(len(polygons)))
		}
		if !t.traced[i] && t.patch(cell.Sub(image.Pt(0, 1))) == 0 {
			polygons[t.patches[i]-1] = append(polygons[t.patches[i]-1], t.trace(cell))
		}
	}
	return polygons
}

func (t *tracer) cell(i int) image.Point {
	return t.area.Min.Add(image.Pt(i%t.area.Dx(), i/t.area.Dx()))
}

func (t *tracer) index(cell image.Point) int {
	return (cell.Y-t.area.Min.Y)*t.area.Dx() + cell.X - t.area.Min.X
}

func (t *tracer) patch(cell image.Point) int32 {
	if !cell.In(t.area) {
		return 0
	}
	return t.patches[t.index(cell)]
}

func (t *tracer) number(first image.Point, patch int32) {
	t.patches[t.index(first)] = patch
	for queue := []image.Point{first}; len(queue) > 0; queue = queue[1:] {
		for _, step := range headings {
			if next := queue[0].Add(step); t.patch(next) == unnumbered {
				t.patches[t.index(next)] = patch
				queue = append(queue, next)
			}
		}
	}
}

// trace starts westward along the north edge of a cell.
func (t *tracer) trace(cell image.Point) (r ring) {
	start := cell.Add(image.Pt(1, 0))
	at, heading := start, 0
	for {
		at = at.Add(headings[heading])
		if heading == 0 {
			t.traced[t.index(at)] = true
		}
		left, right := (heading+1)%4, (heading+3)%4
		leftInside, rightInside := t.patch(at.Add(aheadLeft[heading])) != 0, t.patch(at.Add(aheadLeft[right])) != 0
		corner := [2]float64{float64(at.X), float64(at.Y)}
		switch {
		case !leftInside && rightInside: // two cells touch at this corner alone, and a valid ring may not touch itself
			r, heading = append(r, drawnIn(corner, aheadLeft[left])), left
		case !leftInside:
			r, heading = append(r, corner), left
		case rightInside:
			r, heading = append(r, corner), right
		}
		if at == start && heading == 0 {
			return append(r, r[0])
		}
	}
}

// drawnIn moves a corner a little way into one of its four cells.
func drawnIn(corner [2]float64, cell image.Point) [2]float64 {
	const share = 0.04 // of the way to the middle
	return [2]float64{corner[0] + share*(float64(cell.X)+0.5), corner[1] + share*(float64(cell.Y)+0.5)}
}
