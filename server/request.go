package server

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// bounded returns a service whose requests are held to the codec's limits before they are decoded.
// An interceptor would come too late, and gRPC reports every error of an encoding.Codec as its own fault.
func bounded(service *grpc.ServiceDesc) *grpc.ServiceDesc {
	out := *service
	out.Methods, out.Streams = slices.Clone(service.Methods), slices.Clone(service.Streams)
	for i, method := range service.Methods {
		out.Methods[i].Handler = func(srv any, ctx context.Context, receive func(any) error, next grpc.UnaryServerInterceptor) (any, error) {
			return method.Handler(srv, ctx, func(req any) error { return receiveBounded(receive, req) }, next)
		}
	}
	for i, method := range service.Streams {
		out.Streams[i].Handler = func(srv any, stream grpc.ServerStream) error { return method.Handler(srv, boundedStream{stream}) }
	}
	return &out
}

type boundedStream struct{ grpc.ServerStream }

func (s boundedStream) RecvMsg(req any) error { return receiveBounded(s.ServerStream.RecvMsg, req) }

func receiveBounded(receive func(any) error, into any) error {
	var raw emptypb.Empty // it keeps every field as it came
	if err := receive(&raw); err != nil {
		return err
	}
	req, data := into.(proto.Message), raw.ProtoReflect().GetUnknown()
	if err := codec.CheckWire(data, req.ProtoReflect().Descriptor()); err != nil {
		return apierr.ToStatus(err)
	}
	if err := proto.Unmarshal(data, req); err != nil {
		return apierr.ToStatus(apierr.Invalid.Errorf("the request cannot be read: %w", err))
	}
	return nil
}
