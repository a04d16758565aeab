package server

import (
	"context"
	"strings"

	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
)

// maxMark is the most bytes in a mark's name.
const maxMark = 1000

// recorder is the Recorder service.
type recorder struct {
	pb.UnimplementedRecorderServer
	*Server
}

func (s *Server) registerRecorder() { pb.RegisterRecorderServer(s, recorder{Server: s}) }

// from calls a method of the recording that the request names.
func from[Q sessionRequest, R any](
	ctx context.Context,
	s recorder,
	req Q,
	method func(*record.Recording, context.Context, Q) (R, error),
) (R, error) {
	found, err := s.recordings.Open(req.GetSession())
	if err != nil {
		var none R
		return none, err
	}
	return method(found, ctx, req)
}

func (s recorder) Packets(ctx context.Context, q *pb.Query) (*pb.PacketsResponse, error) {
	return from(ctx, s, q, (*record.Recording).Packets)
}

func (s recorder) Frames(ctx context.Context, q *pb.Query) (*pb.FramesResponse, error) {
	return from(ctx, s, q, (*record.Recording).Frames)
}

func (s recorder) Logs(ctx context.Context, q *pb.Query) (*pb.LogsResponse, error) {
	return from(ctx, s, q, (*record.Recording).Logs)
}

func (s recorder) Events(ctx context.Context, q *pb.Query) (*pb.EventsResponse, error) {
	return from(ctx, s, q, (*record.Recording).Events)
}

func (s recorder) Messages(ctx context.Context, q *pb.Query) (*pb.MessageStepsResponse, error) {
	return from(ctx, s, q, (*record.Recording).Messages)
}

func (s recorder) Telemetry(ctx context.Context, req *pb.TelemetryRequest) (*pb.TelemetryResponse, error) {
	return from(ctx, s, req, (*record.Recording).Telemetry)
}

func (s recorder) Timeline(ctx context.Context, req *pb.TimelineRequest) (*pb.TimelineResponse, error) {
	return from(ctx, s, req, (*record.Recording).Timeline)
}

func (s recorder) Trace(ctx context.Context, req *pb.TraceRequest) (*pb.TraceResponse, error) {
	return from(ctx, s, req, (*record.Recording).Journeys)
}

func (s recorder) Describe(ctx context.Context, req *pb.RecorderDescribeRequest) (*pb.RecorderDescribeResponse, error) {
	return from(ctx, s, req, (*record.Recording).DescribeAt)
}

func (s recorder) Tail(q *pb.Query, stream grpc.ServerStreamingServer[pb.TailResponse]) error {
	r, err := s.recordings.Open(q.GetSession())
	if err != nil {
		return err
	}
	return r.Tail(stream.Context(), q, stream.Send)
}

func (s recorder) Export(req *pb.ExportRequest, stream grpc.ServerStreamingServer[pb.ExportResponse]) error {
	r, err := s.recordings.Open(req.GetSession())
	if err != nil {
		return err
	}
	return r.Export(stream.Context(), req, stream.Send)
}

func (s recorder) Wait(ctx context.Context, req *pb.WaitRequest) (*pb.Record, error) {
	r, err := s.recordings.Open(req.GetSession())
	if err != nil {
		return nil, err
	}
	if live, err := s.sessions.find(r.ID()); err == nil {
		return r.Wait(ctx, req, live.Nudge)
	}
	return r.Wait(ctx, req, nil)
}

func (s recorder) Mark(ctx context.Context, req *pb.MarkRequest) (*pb.Event, error) {
	name := req.GetName()
	if strings.TrimSpace(name) == "" {
		return nil, apierr.Invalid.Errorf("give the mark a name")
	} else if len(name) > maxMark {
		return nil, apierr.Limit.Errorf("the mark's name has %d bytes, and can have at most %d", len(name), maxMark)
	}
	live, err := s.sessions.find(req.GetSession())
	if err != nil {
		return nil, err
	}
	if err := live.Mark(ctx, name); err != nil {
		return nil, err
	}
	marks, err := s.Events(ctx, &pb.Query{Session: live.ID(), Start: "mark:" + name, After: new(uint64(0)), Max: 1})
	if err != nil {
		return nil, err
	} else if marks.GetWindow().GetTrimmed() {
		return nil, apierr.State.Errorf("the mark is set, but the session runs so fast that it was trimmed at once")
	}
	return marks.GetEvents()[0], nil
}

func (s recorder) List(_ context.Context, req *pb.RecorderListRequest) (*pb.RecorderListResponse, error) {
	return s.recordings.List(req)
}

func (s recorder) Remove(_ context.Context, req *pb.RecorderRemoveRequest) (*pb.RecorderRemoveResponse, error) {
	return &pb.RecorderRemoveResponse{}, s.recordings.Remove(req.GetSession())
}
