package mapfile

import (
	"image"
	"image/color"
	"slices"
)

const legendWidth = 210

// legend returns the key to the colours. That of a picture also has its ground and its markers.
func (d *Document) legend(l lettering, ofPicture bool) canvas {
	const margin, swatch, mostLines = 10, 28, 20
	c := newCanvas(legendWidth, mostLines*l.line)
	at := c.writeLines(l, image.Pt(margin, margin/2), l.wrap(d.Theme.Caption, legendWidth-2*margin))
	at.Y += margin
	entry := func(label string) image.Rectangle {
		box := image.Rect(0, 1, swatch, l.line-1).Add(at)
		c.write(l, at.Add(image.Pt(swatch+margin, 0)), label)
		at.Y += l.line + 4
		return box
	}
	colored := func(label string, with color.NRGBA) {
		box := entry(label)
		c.fill(box, with)
		c.frame(box)
	}
	for _, class := range slices.Backward(d.Theme.Classes) {
		colored(class.Label, tinted(landColor, class.Color))
	}
	if ofPicture {
		colored(d.Theme.Below, landColor)
		if d.Ground != nil {
			colored("sea level", seaColor)
		}
		colored("not worked out", faded(landColor))
		at.Y += margin
		c.marker(middle(entry("mapped node")), true)
		if slices.ContainsFunc(d.Nodes, func(n Node) bool { return !n.Mapped }) {
			c.marker(middle(entry("other node")), false)
		}
	}
	return canvas{c.SubImage(image.Rect(0, 0, legendWidth, at.Y+margin/2)).(*image.RGBA)}
}

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// tinted lays a colour over the ground, and keeps the ground's shading.
func tinted(ground, over color.NRGBA) color.NRGBA {
	mix := func(below, above, level uint8) uint8 {
		shaded := min(255, int(above)*int(below)/int(level))
		return uint8((shaded*int(over.A) + int(below)*(255-int(over.A))) / 255)
	}
	return color.NRGBA{
		mix(ground.R, over.R, landColor.R), mix(ground.G, over.G, landColor.G), mix(ground.B, over.B, landColor.B), 0xff,
	}
}

// faded is ground that the map says nothing of.
func faded(ground color.NRGBA) color.NRGBA {
	return color.NRGBA{255 - (255-ground.R)/4, 255 - (255-ground.G)/4, 255 - (255-ground.B)/4, 0xff}
}
