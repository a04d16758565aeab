// Package mapfile writes a map of coverage as a picture, GeoTIFF, KMZ or GeoJSON, and draws its bare layers.
package mapfile

import (
	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Document is a map, with all that a reader needs to make sense of it.
type Document struct {
	*coverage.Map
	// Ground is nil if it is flat.
	Ground *terrain.Sheet
	Theme  *Theme
	Title  string
	// Notes are sentences: the areas, what the map holds for, and what it leaves out.
	Notes []string
	Nodes []Node
}

// Node is a node of the fixture that lies on the map.
type Node struct {
	Name, Role string
	Lat, Lon   float64
	// Mapped says that its coverage is shown.
	Mapped bool
}

var writers = map[pb.MapFormat]func(*Document) ([]byte, error){
	pb.MapFormat_MAP_FORMAT_PNG:     (*Document).picture,
	pb.MapFormat_MAP_FORMAT_GEOTIFF: (*Document).geoTIFF,
	pb.MapFormat_MAP_FORMAT_KMZ:     (*Document).kmz,
	pb.MapFormat_MAP_FORMAT_GEOJSON: (*Document).geoJSON,
}

// CheckFormat returns an error for a format that Write does not know.
func CheckFormat(format pb.MapFormat) error {
	if writers[format] == nil {
		return apierr.Invalid.Errorf("a map's format is png, geotiff, kmz or geojson")
	}
	return nil
}

// Write returns the contents of a file, in a format that has passed CheckFormat.
func (d *Document) Write(format pb.MapFormat) ([]byte, error) { return writers[format](d) }
