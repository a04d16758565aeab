package coverage

import (
	"context"
	"image"
	"math"

	"github.com/meshbenchd/meshbench/engine/propagation/coverage"
	"github.com/meshbenchd/meshbench/engine/propagation/terrain"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/mapfile"
)

// The sides of a layer, in pixels.
const usualSide, maxSide = 512, 4096

// Layer implements pb.CoverageServer.
func (s Service) Layer(ctx context.Context, req *pb.CoverageLayerRequest) (*pb.CoverageLayerResponse, error) {
	study, err := s.study(ctx, req.GetSpec())
	if err != nil {
		return nil, err
	}
	view, err := viewOf(req.GetView(), study.Box)
	if err != nil {
		return nil, err
	}
	release, err := reserve(ctx, view.Len())
	if err != nil {
		return nil, err
	}
	defer release()
	study.KeepNear(view.Box)
	result, err := study.Map(ctx, view, func(int) {})
	if err != nil {
		return nil, err
	}
	theme := themeOf(req.GetShowCount())
	reply := &pb.CoverageLayerResponse{
		CoveredKm2: rounded(result.CoveredKm2(), 2), Warnings: result.Warnings, Basis: study.Basis(),
	}
	for _, class := range theme.Classes {
		reply.Legend = append(reply.Legend, &pb.CoverageLayerResponse_Key{Color: class.Hex(), Label: class.Label})
	}
	reply.Image, err = imageOf(theme.Layer(result.Map), view)
	return reply, err
}

// Relief implements pb.CoverageServer.
func (s Service) Relief(ctx context.Context, req *pb.CoverageReliefRequest) (*pb.MapImage, error) {
	view, err := viewOf(req.GetView(), func() (terrain.Box, error) {
		return terrain.Box{}, apierr.Invalid.Errorf("relief needs the bounds of its view")
	})
	if err != nil {
		return nil, err
	}
	ground, err := s.Ground(ctx, req.GetGround())
	if err != nil {
		return nil, err
	}
	release, err := reserve(ctx, view.Len())
	if err != nil {
		return nil, err
	}
	defer release()
	sheet, err := ground.Sheet(view.Box)
	if err != nil {
		return nil, err
	}
	return imageOf(mapfile.Relief(sheet, view), view)
}

// viewOf returns a cell for each pixel. It takes the box for a view without bounds.
func viewOf(asked *pb.MapView, usual func() (terrain.Box, error)) (coverage.Grid, error) {
	box, err := boxOf(asked.GetBounds(), usual)
	if err != nil {
		return coverage.Grid{}, err
	}
	view := mapfile.View(box, int(asked.GetWidth()), int(asked.GetHeight()), usualSide)
	if view.Columns > maxSide || view.Rows > maxSide {
		return view, apierr.Limit.Errorf("a picture of %d by %d pixels is past the limit of %d a side",
			view.Columns, view.Rows, maxSide)
	}
	return view, nil
}

func boxOf(b *pb.Bounds, usual func() (terrain.Box, error)) (terrain.Box, error) {
	if b == nil {
		return usual()
	}
	const least = 1e-5 // degrees, or about a metre
	box := terrain.Box{South: b.GetSouth(), West: b.GetWest(), North: b.GetNorth(), East: b.GetEast()}
	latitudes := box.South >= -survey.MaxLat && box.North <= survey.MaxLat && box.North-box.South >= least
	longitudes := math.Abs(box.West) <= 360 && box.East-box.West >= least && box.East-box.West <= 180
	if !latitudes || !longitudes {
		return box, apierr.Invalid.Errorf("bounds need a south below their north, within %d degrees of the equator, "+
			"and an east up to 180 degrees above their west, which across the date line is over 180", survey.MaxLat)
	}
	return box, nil
}

func boundsOf(box terrain.Box) *pb.Bounds {
	return &pb.Bounds{South: box.South, West: box.West, North: box.North, East: box.East}
}

func imageOf(picture image.Image, view coverage.Grid) (*pb.MapImage, error) {
	data, err := mapfile.PNG(picture)
	return &pb.MapImage{Png: data, Bounds: boundsOf(view.Box), Width: uint32(view.Columns), Height: uint32(view.Rows)}, err
}
