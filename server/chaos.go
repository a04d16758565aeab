package server

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/server/session"
)

func (b bench) FaultSite(ctx context.Context, req *pb.FaultSiteRequest) (*pb.FaultSiteResponse, error) {
	return read(ctx, b.Server, req, func(st *session.State, req *pb.FaultSiteRequest) (*pb.FaultSiteResponse, error) {
		return st.Faults.Survey(req)
	})
}

func (bench) FaultKinds(_ context.Context, req *pb.FaultKindsRequest) (*pb.FaultKindsResponse, error) {
	return fault.Choose(req)
}

func (bench) DrawFaults(_ context.Context, req *pb.DrawFaultsRequest) (*pb.DrawFaultsResponse, error) {
	return fault.Draw(req)
}
