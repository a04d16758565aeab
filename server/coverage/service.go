// Package coverage is the Coverage service: maps, their bare layers, and the download of terrain.
package coverage

import (
	"context"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Service has no session, so meshctl calls it without a daemon.
type Service struct {
	pb.UnsafeCoverageServer
	// Ground returns the terrain that a request asks for. No request can name a directory.
	Ground func(context.Context, *pb.Ground) (survey.Terrain, error)
	Store  Store
}

// cells bounds the memory of all the maps that are being made. A call waits for its share.
var cells = semaphore.NewWeighted(2 * survey.MaxCells)

func reserve(ctx context.Context, count int) (release func(), err error) {
	return func() { cells.Release(int64(count)) }, cells.Acquire(ctx, int64(count))
}

// Map implements pb.CoverageServer.
func (s Service) Map(req *pb.CoverageMapRequest, stream grpc.ServerStreamingServer[pb.CoverageMapResponse]) error {
	last := &pb.CoverageMapResponse{}
	made, err := s.MakeMap(stream.Context(), req, func(done, total int) {
		last = &pb.CoverageMapResponse{Done: uint32(done), Total: uint32(total)}
		_ = stream.Send(last) // a failure ends the stream's context, and so the work
	})
	if err != nil {
		return err
	}
	return stream.Send(&pb.CoverageMapResponse{Done: last.GetTotal(), Total: last.GetTotal(), Map: made})
}

// PullTerrain implements pb.CoverageServer.
func (s Service) PullTerrain(req *pb.PullTerrainRequest, stream grpc.ServerStreamingServer[pb.PullTerrainResponse]) error {
	return s.Store.Pull(stream.Context(), req, func(progress *pb.PullTerrainResponse) {
		_ = stream.Send(progress) // as in Map
	})
}

func (s Service) study(ctx context.Context, spec *pb.CoverageSpec) (*survey.Study, error) {
	f, err := fixtures.From(spec.GetSource())
	if err != nil {
		return nil, err
	}
	ground, err := s.Ground(ctx, spec.GetGround())
	if err != nil {
		return nil, err
	}
	return survey.New(f, spec, ground)
}
