package server

import (
	"context"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/judge"
)

type console struct {
	pb.UnsafeConsoleServer
	*Server
}

func (c console) Type(ctx context.Context, req *pb.TypeRequest) (*pb.TypeResponse, error) {
	return submit[*pb.TypeResponse](ctx, c.Server, req, &pb.Input{Input: &pb.Input_Type{Type: req}})
}

func (c console) Send(ctx context.Context, req *pb.SendRequest) (*pb.SendResponse, error) {
	return submit[*pb.SendResponse](ctx, c.Server, req, &pb.Input{Input: &pb.Input_Send{Send: req}})
}

func (c console) Messages(ctx context.Context, req *pb.MessagesRequest) (*pb.MessagesResponse, error) {
	return in(ctx, c.Server, req, judge.Messages)
}
