package server

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes/library"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// firmwareService is the Firmware service, on the daemon's library.
type firmwareService struct {
	pb.UnimplementedFirmwareServer
	server *Server
	// releases comes from the daemon's environment alone: a pull runs what it fetches, and may carry a token.
	releases library.Source
}

func (s *Server) registerFirmware() {
	pb.RegisterFirmwareServer(s, &firmwareService{server: s, releases: library.SourceFromEnv()})
}

func (f *firmwareService) Wipe(ctx context.Context, req *pb.WipeRequest) (*pb.WipeResponse, error) {
	return f.server.Wipe(ctx, req)
}

func (f *firmwareService) List(ctx context.Context, _ *pb.FirmwareListRequest) (*pb.FirmwareListResponse, error) {
	builds, err := f.server.library.List(ctx)
	return &pb.FirmwareListResponse{Builds: describeBuilds(builds)}, err
}

func (f *firmwareService) Import(
	ctx context.Context,
	req *pb.FirmwareImportRequest,
) (*pb.FirmwareImportResponse, error) {
	builds, err := f.server.library.Import(ctx, req.GetPath(), req.GetLabel())
	return &pb.FirmwareImportResponse{Builds: describeBuilds(builds)}, err
}

func (f *firmwareService) Pull(
	req *pb.FirmwarePullRequest,
	stream grpc.ServerStreamingServer[pb.FirmwarePullResponse],
) error {
	version := cmp.Or(req.GetVersion(), library.Newest)
	if board := req.GetBoard(); board != "" {
		var err error
		if version, err = f.server.library.ImageName(board, version); err != nil {
			return err
		}
	}
	if req.GetIfMissing() && f.server.library.Has(version) {
		return nil
	}
	err := f.server.library.Pull(stream.Context(), f.releases, version, func(p library.Progress) {
		reply := &pb.FirmwarePullResponse{Asset: p.Asset, DoneBytes: uint32(p.Done), TotalBytes: uint32(p.Total)}
		if p.Build != nil {
			reply.Build = p.Build.Proto()
		}
		if p.Failure != nil {
			reply.Failure = text.Valid(p.Failure.Error())
		}
		_ = stream.Send(reply) // a failure ends the stream's context, and so the pull
	})
	if req.GetIfMissing() && f.server.library.Has(version) {
		return nil // the mesh may not need the role that is lacking, and says so if it does
	}
	return err
}

func (f *firmwareService) Remove(
	ctx context.Context,
	req *pb.FirmwareRemoveRequest,
) (*pb.FirmwareRemoveResponse, error) {
	builds, err := f.server.library.Remove(ctx, req.GetName(), req.GetRole())
	return &pb.FirmwareRemoveResponse{Builds: describeBuilds(builds)}, err
}

func (f *firmwareService) Check(ctx context.Context, req *pb.FirmwareCheckRequest) (*pb.FirmwareCheckResponse, error) {
	builds, err := f.server.library.Check(ctx, cmp.Or(req.GetName(), library.Newest))
	passed := !slices.ContainsFunc(builds, func(b *library.Build) bool { return !b.Passed() })
	return &pb.FirmwareCheckResponse{Passed: passed, Builds: describeBuilds(builds)}, err
}

func describeBuilds(builds []*library.Build) (described []*pb.Build) {
	for _, b := range builds {
		described = append(described, b.Proto())
	}
	return described
}
