package server

import (
	"context"
	"encoding/hex"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/feed"
)

// maxRecordedBytes bounds the frames that are taken from a recording, which the journal then holds.
const maxRecordedBytes = 32 << 20

type load struct {
	pb.UnsafeLoadServer
	*Server
}

func (s *Server) registerLoad() { pb.RegisterLoadServer(s, load{Server: s}) }

func (l load) Populate(ctx context.Context, req *pb.PopulateRequest) (*pb.LoadState, error) {
	return submit[*pb.LoadState](ctx, l.Server, req, &pb.Input{Input: &pb.Input_Populate{Populate: req}})
}

func (l load) Inject(ctx context.Context, req *pb.InjectRequest) (*pb.InjectResponse, error) {
	var err error
	switch kind := req.GetKind().(type) {
	case *pb.InjectRequest_Position_:
		err = requireCoordinates(kind.Position.Lat, kind.Position.Lon)
	case *pb.InjectRequest_Waypoint_:
		err = requireCoordinates(kind.Waypoint.Lat, kind.Waypoint.Lon)
	}
	if err != nil {
		return nil, err
	}
	return submit[*pb.InjectResponse](ctx, l.Server, req, &pb.Input{Input: &pb.Input_Inject{Inject: req}})
}

func (l load) Squad(ctx context.Context, req *pb.SquadRequest) (*pb.LoadState, error) {
	return submit[*pb.LoadState](ctx, l.Server, req, &pb.Input{Input: &pb.Input_Squad{Squad: req}})
}

func (l load) SendCot(ctx context.Context, req *pb.SendCotRequest) (*pb.InjectResponse, error) {
	return submit[*pb.InjectResponse](ctx, l.Server, req, &pb.Input{Input: &pb.Input_SendCot{SendCot: req}})
}

func (l load) Stop(ctx context.Context, req *pb.StopRequest) (*pb.LoadState, error) {
	return submit[*pb.LoadState](ctx, l.Server, req, &pb.Input{Input: &pb.Input_StopLoad{StopLoad: req}})
}

func (l load) Bridge(ctx context.Context, req *pb.BridgeRequest) (*pb.LoadState, error) {
	return call(ctx, l.Server, req, feed.Bridge)
}

func (l load) Progress(ctx context.Context, req *pb.ProgressRequest) (*pb.LoadState, error) {
	return call(ctx, l.Server, req, feed.Progress)
}

// Play journals a recording's frames and not its name, so that the run replays once that recording is gone.
func (l load) Play(ctx context.Context, req *pb.PlayRequest) (_ *pb.LoadState, err error) {
	switch {
	case req.GetRecording() != "" && len(req.GetFrames()) > 0:
		return nil, apierr.Invalid.Errorf("give a recording or frames, not both")
	case req.GetRecording() != "":
		if req.Frames, err = l.recordedFrames(ctx, req.GetRecording(), req.GetRecordedNode()); err != nil {
			return nil, err
		}
	case req.GetRecordedNode() != "":
		return nil, apierr.Invalid.Errorf("recorded_node needs a recording")
	}
	return submit[*pb.LoadState](ctx, l.Server, req, &pb.Input{Input: &pb.Input_Play{Play: req}})
}

// recordedFrames returns what a node gave its app or the bench. Without a name, it takes the one node that had an app.
func (l load) recordedFrames(ctx context.Context, name, node string) (frames []*pb.PlayRequest_Frame, err error) {
	recording, err := l.recordings.Open(name)
	if err != nil {
		return nil, err
	}
	size := 0
	query := &pb.Query{
		Node:      node,
		Bench:     node != "",
		Direction: pb.Direction_DIRECTION_TO_APP,
		Kinds:     []pb.RecordKind{pb.RecordKind_RECORD_KIND_FRAME},
	}
	for record, err := range recording.Records(ctx, query) {
		if err != nil {
			return nil, err
		}
		frame := record.GetFrame()
		data, _ := hex.DecodeString(frame.GetHex()) // the recorder has just written it
		if node != "" && node != frame.GetNode() {
			return nil, apierr.Invalid.Errorf(
				"both %s and %s had an app in that recording; name one as recorded_node",
				node,
				frame.GetNode(),
			)
		}
		size += len(data)
		if size > maxRecordedBytes {
			return nil, apierr.Limit.Errorf(
				"%s has more than %d MiB of frames in that recording",
				frame.GetNode(),
				maxRecordedBytes>>20,
			)
		}
		node, frames = frame.GetNode(), append(frames, &pb.PlayRequest_Frame{At: frame.GetAt(), Data: data})
	}
	if frames == nil {
		return nil, apierr.Invalid.Errorf(
			"recording %s has no frames to play; name a companion that received packets as recorded_node",
			name,
		)
	}
	return frames, nil
}
