package mapfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
)

// band is one value of each cell. Rounding it lets the file be packed.
type band struct {
	name  string
	value func(m *coverage.Map, cell int) float64
}

var bands = []band{
	// Down, so that what is short of a class stays so.
	{"chance", func(m *coverage.Map, cell int) float64 { return math.Floor(1000*float64(m.Chance[cell])+1e-3) / 1000 }},
	{"repeaters", func(m *coverage.Map, cell int) float64 { return float64(m.Count[cell]) }},
	{"margin_db", func(m *coverage.Map, cell int) float64 { return math.Round(10*float64(m.Margin[cell])) / 10 }},
}

const rowsPerStrip = 64

// geoTIFF writes a plane of float32 for each band, in WGS 84. A cell that was not worked out is NaN in all.
func (d *Document) geoTIFF() ([]byte, error) {
	file := bytes.NewBufferString("II*\x00\x00\x00\x00\x00") // the directory's offset is filled in last
	var offsets, sizes []uint32
	packer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	for _, b := range bands {
		for first := 0; first < d.Grid.Len(); first += rowsPerStrip * d.Grid.Columns {
			start := file.Len()
			packer.Reset(file)
			if _, err := packer.Write(d.strip(b, first)); err != nil {
				return nil, err
			}
			if err := packer.Close(); err != nil {
				return nil, err
			}
			offsets, sizes = append(offsets, uint32(start)), append(sizes, uint32(file.Len()-start))
		}
	}
	return appendDirectory(file.Bytes(), d.tags(offsets, sizes)), nil
}

func (d *Document) strip(b band, first int) []byte {
	end := min(d.Grid.Len(), first+rowsPerStrip*d.Grid.Columns)
	data := make([]byte, 0, 4*(end-first))
	for cell := first; cell < end; cell++ {
		value := math.NaN()
		if d.Margin[cell] != coverage.NoMargin {
			value = b.value(d.Map, cell)
		}
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
	}
	return data
}

// tags are in the order of their numbers, as TIFF 6.0 asks.
func (d *Document) tags(offsets, sizes []uint32) []tag {
	const deflate, blackIsZero, separatePlanes, float = 8, 1, 2, 3
	geoKeys := []uint16{
		1, 1, 0, 3, // the version, and three keys:
		1024, 0, 1, 2, // latitude and longitude,
		1025, 0, 1, 1, // a pixel is an area,
		2048, 0, 1, 4326, // WGS 84
	}
	var names strings.Builder
	for i, b := range bands {
		fmt.Fprintf(&names, `<Item name="DESCRIPTION" sample="%d" role="description">%s</Item>`, i, b.name)
	}
	g := d.Grid
	return []tag{
		longs(256, uint32(g.Columns)),                              // ImageWidth
		longs(257, uint32(g.Rows)),                                 // ImageLength
		shorts(258, slices.Repeat([]uint16{32}, len(bands))...),    // BitsPerSample
		shorts(259, deflate),                                       // Compression
		shorts(262, blackIsZero),                                   // PhotometricInterpretation
		ascii(270, d.Title+". "+strings.Join(d.Notes, " ")),        // ImageDescription
		longs(273, offsets...),                                     // StripOffsets
		shorts(277, uint16(len(bands))),                            // SamplesPerPixel
		longs(278, rowsPerStrip),                                   // RowsPerStrip
		longs(279, sizes...),                                       // StripByteCounts
		shorts(284, separatePlanes),                                // PlanarConfiguration
		shorts(338, make([]uint16, len(bands)-1)...),               // ExtraSamples
		shorts(339, slices.Repeat([]uint16{float}, len(bands))...), // SampleFormat
		doubles(33550, g.CellLon(), g.CellLat(), 0),                // ModelPixelScale
		doubles(33922, 0, 0, 0, g.West, g.North, 0),                // ModelTiepoint
		shorts(34735, geoKeys...),                                  // GeoKeyDirectory
		ascii(42112, "<GDALMetadata>"+names.String()+"</GDALMetadata>"),
		ascii(42113, "nan"), // GDAL_NODATA
	}
}

// tag is an entry of a TIFF directory.
type tag struct {
	id, kind uint16
	count    int
	data     []byte
}

func newTag[T uint8 | uint16 | uint32 | float64](id, kind uint16, values []T) tag {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // they have a fixed size
	return tag{id, kind, len(values), data}
}

func ascii(id uint16, text string) tag         { return newTag(id, 2, append([]byte(text), 0)) }
func shorts(id uint16, values ...uint16) tag   { return newTag(id, 3, values) }
func longs(id uint16, values ...uint32) tag    { return newTag(id, 4, values) }
func doubles(id uint16, values ...float64) tag { return newTag(id, 12, values) }

// appendDirectory adds the values that do not fit in their entries, and then the entries.
func appendDirectory(file []byte, tags []tag) []byte {
	order := binary.LittleEndian
	aligned := func(file []byte) []byte { return append(file, make([]byte, len(file)%2)...) }
	entries := order.AppendUint16(nil, uint16(len(tags)))
	for _, t := range tags {
		var value [4]byte
		copy(value[:], t.data)
		if len(t.data) > len(value) {
			file = aligned(file)
			order.PutUint32(value[:], uint32(len(file)))
			file = append(file, t.data...)
		}
		entries = order.AppendUint16(entries, t.id)
		entries = order.AppendUint16(entries, t.kind)
		entries = order.AppendUint32(entries, uint32(t.count))
		entries = append(entries, value[:]...)
	}
	file = aligned(file)
	order.PutUint32(file[4:], uint32(len(file)))
	return order.AppendUint32(append(file, entries...), 0) // no other directory follows
}
