// Package invoke calls any method of the API by its descriptor, with JSON going in.
// Call, REST, meshctl and MCP all go through it.
package invoke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

const (
	// MaxRequest is the most bytes that the daemon takes in one request.
	MaxRequest = 64 << 20
	// MaxReply is the most bytes that a client takes in one reply.
	MaxReply = 256 << 20
)

// Request parses the params of a method.
func Request(method protoreflect.MethodDescriptor, params []byte) (proto.Message, error) {
	req := empty(method.Input())
	if err := codec.Unmarshal(params, req); err != nil {
		return nil, fmt.Errorf("%s: %w", codec.Name(method), err)
	}
	return req, nil
}

// Replies calls a method, and yields its reply, or each of them if it streams.
func Replies(
	ctx context.Context,
	conn grpc.ClientConnInterface,
	method protoreflect.MethodDescriptor,
	req proto.Message,
) iter.Seq2[proto.Message, error] {
	path := fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
	return func(yield func(proto.Message, error) bool) {
		if !method.IsStreamingServer() {
			reply := empty(method.Output())
			yield(reply, apierr.FromStatus(conn.Invoke(ctx, path, req, reply)))
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, path)
		if err == nil {
			err = stream.SendMsg(req)
			if err == nil || errors.Is(err, io.EOF) {
				err = stream.CloseSend()
			}
		}
		for err == nil {
			reply := empty(method.Output())
			err = stream.RecvMsg(reply)
			if err == nil && !yield(reply, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, apierr.FromStatus(err))
		}
	}
}

// Call calls a method that does not stream by its name, in session unless params names another, and returns its reply as JSON.
func Call(
	ctx context.Context,
	conn grpc.ClientConnInterface,
	name string,
	params []byte,
	session string,
) ([]byte, error) {
	method, err := codec.Method(name)
	if err != nil {
		return nil, err
	}
	if method.IsStreamingServer() {
		return nil, apierr.Invalid.Errorf(
			"%s streams its replies; use `meshctl call`, its own REST path or a typed client",
			name,
		)
	}
	req, err := Request(method, params)
	if err != nil {
		return nil, err
	}
	var reply proto.Message
	for reply, err = range Replies(ctx, conn, method, InSession(req, session)) {
		if err != nil {
			return nil, err
		}
	}
	return codec.Marshal(reply)
}

// InSession returns the request with its session filled in, if it has that field and leaves it empty.
// The request itself is not changed.
func InSession(req proto.Message, session string) proto.Message {
	field := req.ProtoReflect().Descriptor().Fields().ByName("session")
	if session == "" || field == nil || field.Kind() != protoreflect.StringKind || req.ProtoReflect().Has(field) {
		return req
	}
	filled := empty(req.ProtoReflect().Descriptor())
	proto.Merge(filled, req)
	filled.ProtoReflect().Set(field, protoreflect.ValueOfString(session))
	return filled
}

// ReadOnly reports whether a method changes nothing.
func ReadOnly(method protoreflect.MethodDescriptor) bool {
	options, _ := method.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() == descriptorpb.MethodOptions_NO_SIDE_EFFECTS
}

func empty(d protoreflect.MessageDescriptor) proto.Message {
	t, err := protoregistry.GlobalTypes.FindMessageByName(d.FullName())
	if err != nil {
		panic(err) // descriptors and types are generated together
	}
	return t.New().Interface()
}
