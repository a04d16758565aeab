package server

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/fixtures/planner"
	"github.com/meshbenchd/meshbench/fixtures/survey"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
)

type plannerService struct {
	pb.UnsafePlannerServer
	*Server
}

// searches bounds the memory of those that are under way. Each uses every core, so more would gain nothing.
var searches = semaphore.NewWeighted(2)

func (p plannerService) Search(
	req *pb.PlannerSearchRequest, stream grpc.ServerStreamingServer[pb.PlannerSearchResponse],
) error {
	ctx := stream.Context()
	f, ground, err := p.land(ctx, req.GetSource(), req.GetGround())
	if err != nil {
		return err
	}
	if err := searches.Acquire(ctx, 1); err != nil {
		return err
	}
	defer searches.Release(1)
	var mapped uint32
	var reported time.Time
	found, err := planner.Search(ctx, f, ground, req, func(done, total int) {
		mapped = uint32(done)
		if time.Since(reported) >= progressEvery {
			reported = time.Now()
			_ = stream.Send(&pb.PlannerSearchResponse{Done: mapped, Total: uint32(total)}) // a failure ends ctx
		}
	})
	if err != nil {
		return err
	}
	for _, plan := range found.GetPlans() {
		plan.Fixture, err = inForm(plan.GetFixture().GetDefinition(), req.GetForm())
		if err != nil {
			return err
		}
	}
	return stream.Send(&pb.PlannerSearchResponse{Done: mapped, Total: mapped, Search: found})
}

func (p plannerService) Survey(ctx context.Context, req *pb.PlannerSurveyRequest) (*pb.PlannerSurveyResponse, error) {
	f, ground, err := p.land(ctx, req.GetSource(), req.GetGround())
	if err != nil {
		return nil, err
	}
	reply, err := planner.Survey(ctx, f, ground, req)
	if err != nil {
		return nil, err
	}
	reply.Fixture, err = inForm(reply.GetFixture().GetDefinition(), req.GetForm())
	return reply, err
}

func (p plannerService) Snapshot(ctx context.Context, req *pb.PlannerSnapshotRequest) (*pb.Fixture, error) {
	return read(ctx, p.Server, req, (*session.State).Snapshot)
}

func (p plannerService) land(
	ctx context.Context, source *pb.FixtureSource, asked *pb.Ground,
) (*pb.Fixture, survey.Terrain, error) {
	f, err := fixtures.From(source)
	if err != nil {
		return nil, survey.Terrain{}, err
	}
	ground, err := p.terrainOf(ctx, asked)
	return f, ground, err
}
