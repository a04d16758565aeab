package coverage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/mapfile"
)

const (
	reliable  = 0.9
	maxPlaces = 10_000
)

// MakeMap is Map for a caller in this process. Each node is a step of the progress, and so is each file.
func (s Service) MakeMap(
	ctx context.Context, req *pb.CoverageMapRequest, progress func(done, total int),
) (*pb.CoverageMap, error) {
	if err := check(req); err != nil {
		return nil, err
	}
	study, err := s.study(ctx, req.GetSpec())
	if err != nil {
		return nil, err
	}
	steps := len(study.Stations) + len(req.GetFormats())
	grid, err := study.Grid(req.CellM)
	if err != nil {
		return nil, err
	}
	progress(0, steps)
	release, err := reserve(ctx, grid.Len())
	if err != nil {
		return nil, err
	}
	defer release()
	result, err := study.Map(ctx, grid, func(done int) { progress(done, steps) })
	if err != nil {
		return nil, err
	}
	made := summarize(study, result)
	for _, place := range req.GetPlaces() {
		made.Places = append(made.Places, lookUp(result.Map, place))
	}
	document, err := newDocument(study, result, made, themeOf(req.GetShowCount()))
	if err != nil {
		return nil, err
	}
	for _, format := range req.GetFormats() {
		data, err := document.Write(format)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		made.Files = append(made.Files, &pb.CoverageMap_File{Format: format, Data: data})
		progress(len(study.Stations)+len(made.Files), steps)
	}
	return made, nil
}

func check(req *pb.CoverageMapRequest) error {
	for i, format := range req.GetFormats() {
		if err := mapfile.CheckFormat(format); err != nil {
			return err
		}
		if slices.Contains(req.GetFormats()[:i], format) {
			return apierr.Invalid.Errorf("the format %s is asked for twice", codec.Word(format))
		}
	}
	if len(req.GetPlaces()) > maxPlaces {
		return apierr.Limit.Errorf("a map reports on up to %d places; for more, read its GeoTIFF", maxPlaces)
	}
	for _, place := range req.GetPlaces() {
		if !(math.Abs(place.GetLat()) <= 90 && math.Abs(place.GetLon()) <= 180) {
			return apierr.Invalid.Errorf("%g,%g is not a latitude and a longitude", place.GetLat(), place.GetLon())
		}
	}
	return nil
}

func summarize(study *survey.Study, r *survey.Result) *pb.CoverageMap {
	for _, site := range r.Sites {
		site.CoveredKm2 = rounded(site.GetCoveredKm2(), 2)
	}
	return &pb.CoverageMap{
		Bounds: boundsOf(r.Grid.Box), Columns: uint32(r.Grid.Columns), Rows: uint32(r.Grid.Rows),
		CellM: rounded(1000*r.Grid.CellKm(), 1), RadiusKm: study.RadiusKm,
		CoveredKm2:   rounded(r.CoveredKm2(), 2),
		ReliableKm2:  rounded(r.Km2(func(cell int) bool { return r.Chance[cell] >= reliable }), 2),
		RedundantKm2: rounded(r.Km2(func(cell int) bool { return r.Count[cell] >= 2 }), 2),
		Sites:        r.Sites, Basis: study.Basis(), Warnings: r.Warnings,
	}
}

func lookUp(m *coverage.Map, asked *pb.CoverageMapRequest_Place) *pb.CoverageMap_Place {
	place := &pb.CoverageMap_Place{Lat: asked.GetLat(), Lon: asked.GetLon()}
	cell, ok := m.Grid.Cell(place.Lat, place.Lon)
	if !ok || m.Margin[cell] == coverage.NoMargin {
		return place
	}
	lat, lon := m.Grid.Middle(cell)
	return &pb.CoverageMap_Place{
		Lat: rounded(lat, 7), Lon: rounded(lon, 7), Chance: rounded(float64(m.Chance[cell]), 3),
		Repeaters: uint32(m.Count[cell]), MarginDb: new(rounded(float64(m.Margin[cell]), 2)),
	}
}

func rounded(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}
