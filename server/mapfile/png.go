package mapfile

import (
	"bytes"
	"image"
	"image/png"
)

// PNG encodes a picture, and values speed over size.
func PNG(picture image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes(), err
}
