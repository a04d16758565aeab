package mapfile

import (
	"encoding/binary"
	"image"
	"image/color"
)

// palette has every colour that the ground can have in a picture, and greys for its lettering. In these, the picture
// is a fraction of the size, and so much quicker to encode.
func (t *Theme) palette() (all color.Palette) {
	for _, ground := range append(shades[:], seaColor, coastColor) {
		all = append(all, ground, faded(ground))
		for _, class := range t.Classes {
			all = append(all, tinted(ground, class.Color))
		}
	}
	greys := 256 - len(all)
	for i := range greys {
		all = append(all, color.Gray{ink.R + uint8(i*int(paper.R-ink.R)/(greys-1))})
	}
	return all
}

// inPalette gives each pixel its nearest colour. Package draw would search the palette anew for each.
func (c canvas) inPalette(palette color.Palette) *image.Paletted {
	picture, nearest := image.NewPaletted(c.Rect, palette), map[uint32]uint8{}
	var last uint32 // no pixel is clear
	var index uint8
	for i := range picture.Pix {
		if pixel := binary.LittleEndian.Uint32(c.Pix[4*i:]); pixel != last {
			var known bool
			index, known = nearest[pixel]
			if !known {
				index = uint8(palette.Index(c.At(i%picture.Stride, i/picture.Stride)))
				nearest[pixel] = index
			}
			last = pixel
		}
		picture.Pix[i] = index
	}
	return picture
}
