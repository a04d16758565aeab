package session

import (
	"context"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// Nudge advances a paused session by d, and reports whether it was paused. It is a record.Nudge.
func (s *Session) Nudge(ctx context.Context, d time.Duration) (bool, error) {
	return Await(ctx, s, func(st *State, done func(bool, error)) func() {
		if err := clock.CheckSpan("wait", st.Now(), d); err != nil || !st.Loop.Paused() {
			done(false, err)
			return nil
		}
		d, err := st.SpanToRun(d)
		if err != nil {
			done(false, err)
			return nil
		}
		return st.Roster.World.After(d, func() { done(true, nil) }).Stop
	})
}

// Mark puts a user's note in the recording.
func (s *Session) Mark(ctx context.Context, name string) error {
	_, err := Call(ctx, s, func(st *State) (any, error) {
		st.Events.Note(event.NoNode, event.Mark, "%s", name)
		return nil, nil
	})
	return err
}

// Serve offers a node to an app.
func (s *Session) Serve(ctx context.Context, req *pb.ServeRequest) (*pb.Endpoint, error) {
	return Wait(ctx, s, func(st *State, done func(*pb.Endpoint, error)) func() {
		st.catchUp(req.GetNode())
		st.Links.Serve(req, done)
		return nil
	})
}

// AddNode adds a node to the running session. The journal gets it with its firmware pinned.
func (s *Session) AddNode(ctx context.Context, req *pb.AddNodeRequest) (*pb.NodeState, error) {
	if req.GetNode() == nil {
		return nil, apierr.Invalid.Errorf("give the node to add, with at least a name and a role")
	}
	var firmware *backends.Chooser
	n, err := Read(ctx, s, func(st *State) (*pb.Node, error) {
		firmware = st.Roster.Firmware
		return fixtures.ResolveNode(st.fixture, req.GetNode())
	})
	if err == nil {
		err = firmware.Pin(ctx, n) // here, so that the clock does not wait while a new build is probed
	}
	if err != nil {
		return nil, err
	}
	req = &pb.AddNodeRequest{Node: n, Links: req.GetLinks()}
	return Submit[*pb.NodeState](ctx, s, &pb.Input{Input: &pb.Input_AddNode{AddNode: req}})
}

// Conclude tells the recording what the caller made of the run. It comes before End.
func (s *Session) Conclude(req *pb.EndRequest) {
	if len(req.GetVerdicts()) > 0 {
		s.recording.SetVerdicts(s.Now(), req.GetVerdicts())
	}
	if req.GetKeep() {
		s.recording.Keep()
	}
}
