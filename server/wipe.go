package server

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Wipe is firmware.wipe: in a session if there is one, and else in the state that sessions have kept.
func (s *Server) Wipe(ctx context.Context, req *pb.WipeRequest) (*pb.WipeResponse, error) {
	if req.GetSession() != "" || len(s.sessions.list()) > 0 {
		return submit[*pb.WipeResponse](ctx, s, req, &pb.Input{Input: &pb.Input_Wipe{Wipe: req}})
	}
	wiped, err := s.nodeFS.Wipe(req.GetNode())
	return &pb.WipeResponse{Wiped: uint32(wiped)}, err
}
