package meshbench

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// MapCoverage maps the coverage of a fixture file or a shipped one, and writes the map to each of the paths.
// The options may be nil. Coverage.Map also reports its progress.
func (wb *Workbench) MapCoverage(
	ctx context.Context, pathOrName string, options *pb.CoverageMapRequest, paths ...string,
) (*pb.CoverageMap, error) {
	source, err := sourceOf(pathOrName)
	if err != nil {
		return nil, err
	}
	req := &pb.CoverageMapRequest{Spec: &pb.CoverageSpec{}}
	proto.Merge(req, options)
	req.Spec.Source = source
	req.Formats, err = MapFormats(paths)
	if err != nil {
		return nil, err
	}
	stream, err := wb.Coverage.Map(ctx, req)
	var step *pb.CoverageMapResponse
	for err == nil && step.GetMap() == nil {
		step, err = stream.Recv()
	}
	if err != nil {
		return nil, notAFile(source, err)
	}
	return step.GetMap(), WriteMap(step.GetMap(), paths)
}

// PullTerrain downloads the tiles that a fixture needs into the daemon's home, and returns their directory there.
// Coverage.PullTerrain takes a radius, and reports its progress.
func (wb *Workbench) PullTerrain(ctx context.Context, pathOrName string) (dir string, err error) {
	source, err := sourceOf(pathOrName)
	if err != nil {
		return "", err
	}
	stream, err := wb.Coverage.PullTerrain(ctx, &pb.PullTerrainRequest{Source: source})
	for err == nil {
		var step *pb.PullTerrainResponse
		step, err = stream.Recv()
		if errors.Is(err, io.EOF) {
			return dir, nil
		}
		dir = step.GetDir()
	}
	return "", notAFile(source, err)
}

var mapEndings = map[string]pb.MapFormat{
	".png": pb.MapFormat_MAP_FORMAT_PNG, ".kmz": pb.MapFormat_MAP_FORMAT_KMZ,
	".tif": pb.MapFormat_MAP_FORMAT_GEOTIFF, ".tiff": pb.MapFormat_MAP_FORMAT_GEOTIFF,
	".geojson": pb.MapFormat_MAP_FORMAT_GEOJSON, ".json": pb.MapFormat_MAP_FORMAT_GEOJSON,
}

func mapFormatOf(path string) pb.MapFormat { return mapEndings[strings.ToLower(filepath.Ext(path))] }

// MapFormats returns the formats that the paths' endings ask for, or says which path cannot take a map.
func MapFormats(paths []string) (formats []pb.MapFormat, err error) {
	for _, path := range paths {
		format := mapFormatOf(path)
		if format == pb.MapFormat_MAP_FORMAT_UNSPECIFIED {
			return nil, apierr.Invalid.Errorf("%s must end in .png, .tif, .kmz or .geojson, to say what to write", path)
		}
		if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
			return nil, apierr.Invalid.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
		}
		if !slices.Contains(formats, format) {
			formats = append(formats, format)
		}
	}
	return formats, nil
}

// WriteMap writes each path, whole or not at all, from a map that was asked for with its MapFormats.
func WriteMap(m *pb.CoverageMap, paths []string) error {
	for _, path := range paths {
		i := slices.IndexFunc(m.GetFiles(), func(f *pb.CoverageMap_File) bool { return f.GetFormat() == mapFormatOf(path) })
		if i < 0 {
			return apierr.Invalid.Errorf("cannot write %s: the map was not made in that format", path)
		}
		if err := maybe.WriteFile(path, m.GetFiles()[i].GetData(), 0o644); err != nil {
			return apierr.Invalid.Errorf("cannot write %s: %w", path, err)
		}
	}
	return nil
}
