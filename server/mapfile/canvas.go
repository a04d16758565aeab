package mapfile

import (
	"image"
	"image/color"
	"image/draw"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var (
	ink   = color.NRGBA{0x1a, 0x1a, 0x1a, 0xff}
	paper = color.NRGBA{0xff, 0xff, 0xff, 0xff}
)

var typeface = sync.OnceValue(func() *opentype.Font {
	parsed, _ := opentype.Parse(gomedium.TTF) // it is compiled in
	return parsed
})

// lettering is the typeface at one size. One goroutine uses it.
type lettering struct {
	font.Face
	// line is the distance from one line to the next.
	line int
}

func newLettering(pixels int) lettering {
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: float64(pixels), DPI: 72}) // it cannot fail
	return lettering{face, pixels * 7 / 5}
}

// legible leaves out the symbols that the typeface lacks, such as emoji, and puts a box for each letter that it lacks.
func (l lettering) legible(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		_, known := l.GlyphAdvance(r)
		switch {
		case known && !unicode.IsControl(r):
			return r
		case unicode.IsLetter(r):
			return '□'
		}
		return -1
	}, text))
}

func (l lettering) width(text string) int { return font.MeasureString(l, l.legible(text)).Ceil() }

// wrap breaks a text into lines between its words.
func (l lettering) wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && l.width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// canvas is an opaque picture.
type canvas struct{ *image.RGBA }

func newCanvas(width, height int) canvas {
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height))}
	c.fill(c.Rect, paper)
	return c
}

func (c canvas) fill(r image.Rectangle, with color.NRGBA) {
	draw.Draw(c.RGBA, r, image.NewUniform(with), image.Point{}, draw.Over)
}

// frame draws a line around the outside of a rectangle.
func (c canvas) frame(r image.Rectangle) {
	out := r.Inset(-1)
	c.fill(image.Rect(out.Min.X, out.Min.Y, out.Max.X, r.Min.Y), ink)
	c.fill(image.Rect(out.Min.X, r.Max.Y, out.Max.X, out.Max.Y), ink)
	c.fill(image.Rect(out.Min.X, r.Min.Y, r.Min.X, r.Max.Y), ink)
	c.fill(image.Rect(r.Max.X, r.Min.Y, out.Max.X, r.Max.Y), ink)
}

// write takes the top left corner of the line.
func (c canvas) write(l lettering, at image.Point, text string) {
	baseline := fixed.P(at.X, at.Y+l.line*3/4)
	(&font.Drawer{Dst: c.RGBA, Src: image.NewUniform(ink), Face: l, Dot: baseline}).DrawString(l.legible(text))
}

// writeLines returns where the next line would go.
func (c canvas) writeLines(l lettering, at image.Point, lines []string) image.Point {
	for _, line := range lines {
		c.write(l, at, line)
		at.Y += l.line
	}
	return at
}

// markerSize is half the width of a marker.
const markerSize = 9

// marker draws a triangle for a node that is mapped, and a dot for any other.
func (c canvas) marker(at image.Point, mapped bool) {
	for y := -markerSize; y <= markerSize; y++ {
		for x := -markerSize; x <= markerSize; x++ {
			inner, outer := x*x+y*y <= 10, x*x+y*y <= 27
			if mapped {
				slant := 2*max(x, -x) - y
				inner, outer = slant <= 6 && y <= 4, slant <= 10 && y <= 6
			}
			switch {
			case inner:
				c.Set(at.X+x, at.Y+y, ink)
			case outer:
				c.Set(at.X+x, at.Y+y, paper)
			}
		}
	}
}
