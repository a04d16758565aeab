package mapfile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"

	"github.com/klauspost/compress/zlib"
)

// PNG encodes a picture, and values speed over size.
func PNG(picture image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes(), err
}

// png encodes the canvas with one filter. Package png tries five on each row, which takes a fifth of a map's time.
func (c canvas) png() ([]byte, error) {
	const depth, truecolor, fromLeft = 8, 2, 1
	width, height := c.Rect.Dx(), c.Rect.Dy()
	var pixels bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&pixels, zlib.BestSpeed) // the level is valid
	row := make([]byte, 0, 1+3*width)
	for y := range height {
		row = append(row[:0], fromLeft)
		var r, g, b byte
		for p := c.Pix[y*c.Stride:][:4*width]; len(p) >= 4; p = p[4:] {
			row = append(row, p[0]-r, p[1]-g, p[2]-b)
			r, g, b = p[0], p[1], p[2]
		}
		if _, err := packer.Write(row); err != nil {
			return nil, err
		}
	}
	if err := packer.Close(); err != nil {
		return nil, err
	}
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(size, depth, truecolor, 0, 0, 0))
	file = appendChunk(file, "IDAT", pixels.Bytes())
	return appendChunk(file, "IEND", nil), nil
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
