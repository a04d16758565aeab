package session

import (
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// Describe returns the session as it is now.
func (st *State) Describe(*pb.DescribeRequest) (*pb.Session, error) { return st.describe(), nil }

// Pace sets how the simulated clock follows the wall clock.
func (st *State) Pace(req *pb.PaceRequest) (*pb.Session, error) {
	if req.GetClock() == pb.Clock_CLOCK_UNSPECIFIED && req.GetSpeed() == 0 {
		return nil, apierr.Invalid.Errorf("say which clock: paused, paced or fast")
	}
	if err := st.replay.mayRun(); err != nil && req.GetClock() != pb.Clock_CLOCK_PAUSED {
		return nil, err
	}
	if err := st.Loop.Pace(req.GetClock(), req.GetSpeed()); err != nil {
		return nil, err
	}
	return st.describe(), nil
}

func (st *State) describe() *pb.Session {
	about := &pb.Session{
		Id:           st.config.ID,
		Fixture:      st.fixture.GetName(),
		Protocol:     st.Roster.Protocol.Name(),
		Seed:         st.fixture.GetSeed(),
		Epoch:        timestamppb.New(st.Roster.Epoch),
		Now:          durationpb.New(st.Now()),
		Duration:     st.fixture.GetDuration(),
		Pacing:       st.Loop.Pacing(),
		Lag:          durationpb.New(st.Loop.Lag()),
		Nodes:        uint32(st.Roster.Len()),
		Firmware:     st.Roster.Runs(),
		Builds:       st.Roster.Firmware.Builds(),
		StateDir:     st.storage.KeptDir(),
		ReplayOf:     st.replay.of(),
		Resumed:      st.storage.Resumed(),
		Reproducible: st.Roster.Replayable(),
		Counts:       st.Tally.Counts(st.timelineStart, st.Now()),
		FailedNodes:  st.Roster.Failed(),
		Endpoints:    st.Links.Endpoints(),
		Digest:       st.Tally.Digest(),
		AppDigest:    st.Tally.AppDigest(),

		DroppedEndpoints: st.Links.Dropped(),
		MessagesUnderWay: st.Tally.UnderWay(st.Now()),
	}
	if !st.held {
		about.TimelineStart = durationpb.New(st.timelineStart)
	}
	about.Warnings = slices.Concat(library.Warnings(about.GetBuilds()), st.fixture.GetWarnings(),
		st.replay.warnings(st.config.Version), st.Events.Warnings(), st.Faults.Warnings())
	if err := st.recording.Err(); err != nil {
		about.RecordingError = text.Valid(err.Error())
	}
	return about
}

// Nodes lists the nodes as they are now.
func (st *State) Nodes(req *pb.NodesRequest) (*pb.NodesResponse, error) {
	chosen, err := st.Roster.FindOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.NodesResponse{}
	for _, n := range chosen {
		reply.Nodes = append(reply.Nodes, st.Links.Describe(n))
	}
	return reply, nil
}

// nodeState describes the node that an input was for.
func (st *State) nodeState(n *roster.Node, err error) (*pb.NodeState, error) {
	if err != nil {
		return nil, err
	}
	return st.Links.Describe(n), nil
}
