package terraintest

import (
	"bytes"
	"compress/gzip"
)

// Packed returns a tile as a .hgt.gz file has it.
func Packed(tile []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(tile) // a buffer takes everything
	w.Close()
	return packed.Bytes()
}
