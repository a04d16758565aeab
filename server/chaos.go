package server

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func (bench) FaultSite(ctx context.Context, req *pb.FaultSiteRequest) (*pb.FaultSiteResponse, error) {
	return pb.UnimplementedBenchServer{}.FaultSite(ctx, req)
}

func (bench) FaultKinds(ctx context.Context, req *pb.FaultKindsRequest) (*pb.FaultKindsResponse, error) {
	return pb.UnimplementedBenchServer{}.FaultKinds(ctx, req)
}

func (bench) DrawFaults(ctx context.Context, req *pb.DrawFaultsRequest) (*pb.DrawFaultsResponse, error) {
	return pb.UnimplementedBenchServer{}.DrawFaults(ctx, req)
}
