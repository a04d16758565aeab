package mapfile

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
)

func TestAPictureHasEachPlaceWhereItLies(t *testing.T) {
	m := coverage.NewMap(coverage.Grid{Box: terrain.Box{South: -1, West: 179, North: 1, East: 181}, Columns: 2, Rows: 2})
	copy(m.Chance, []float32{0.95, 0.4, 0})
	copy(m.Margin, []float32{9, 0, -9})
	d := &Document{Map: m, Theme: Chance, Title: "Test", Nodes: []Node{{Name: "東 East", Lat: -0.8, Lon: -179.2, Mapped: true}}}
	file, err := d.picture()
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[image.Point]color.NRGBA{
		{250, 250}: tinted(landColor, Chance.Classes[4].Color), {750, 250}: tinted(landColor, Chance.Classes[1].Color),
		{250, 750}: landColor, {750, 750}: faded(landColor), {900, 900}: ink,
	} {
		if got := color.NRGBAModel.Convert(picture.At(leftMargin+at.X, topMargin+at.Y)); got != want {
			t.Errorf("at %v is %v, not %v", at, got, want)
		}
	}
}

func TestOutlinesHoldTheirCellsAndNeverTouch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const side = 7
		inside, cells := rapid.SliceOfN(rapid.Bool(), side*side, side*side).Draw(t, "inside"), 0.0
		for _, is := range inside {
			if is {
				cells++
			}
		}
		total, seen := 0.0, map[[2]float64]bool{}
		for _, p := range outlines(image.Rect(0, 0, side, side), func(c image.Point) bool { return inside[c.Y*side+c.X] }) {
			for i, r := range p {
				area := 0.0 // anticlockwise on a map, where y is south
				for j, corner := range r[1:] {
					area += (corner[0]*r[j][1] - r[j][0]*corner[1]) / 2
					if seen[corner] {
						t.Fatalf("%v is a corner twice", corner)
					}
					seen[corner] = true
				}
				if (area > 0) != (i == 0) {
					t.Fatalf("ring %d has an area of %v", i, area)
				}
				total += area
			}
		}
		if math.Abs(total-cells) > 0.09*cells {
			t.Fatalf("%v cells have an area of %v", cells, total)
		}
	})
}
