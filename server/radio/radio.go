// Package radio attaches real radios to a session, and switches their power at a USB hub.
package radio

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// radios is the session.Attachment. It has no inputs, since a session with a real radio is not replayed.
type radios map[*roster.Node]*hub

func (radios) Apply(*pb.Input, session.Result) bool { return false }
func (radios) Close()                               {}

// Attach is one of a session's Config.Attachments.
func Attach(st *session.State) {
	attached := radios{}
	st.Attach(attached)
	st.Roster.OnRemove(func(n *roster.Node) { delete(attached, n) })
}

// Add adds a real radio to the session. If that fails, the session is as it was.
func Add(ctx context.Context, s *session.Session, req *pb.AttachRequest) (*pb.NodeState, error) {
	place := hardware.Place{
		Port: cmp.Or(hardware.StablePath(req.GetPort()), req.GetPort()), Addr: req.GetAddr(), Baud: int(req.GetBaud()),
	}
	port := hardware.Hub{Location: req.GetHub(), Port: req.GetHubPort()}
	if err := cmp.Or(place.Check(), port.Check()); err != nil {
		return nil, err
	}
	return session.Wait(ctx, s, func(st *session.State, done func(*pb.NodeState, error)) func() {
		spec, err := specOf(st, req)
		if err != nil {
			done(nil, err)
			return nil
		}
		st.Roster.Attach(ctx, spec, hardware.Backend(place), func(n *roster.Node, err error) {
			if err != nil {
				done(nil, err)
				return
			}
			session.Attached[radios](st)[n] = &hub{Hub: port, name: n.Name(), node: clock.Share(st.Loop, n)}
			done(st.Links.Describe(n), nil)
		})
		return nil
	})
}

func specOf(st *session.State, req *pb.AttachRequest) (*pb.Node, error) {
	role := cmp.Or(req.GetRole(), pb.Role_ROLE_COMPANION)
	switch {
	case !fixtures.HasFirmware(role):
		return nil, apierr.Invalid.Errorf("a real radio is a companion, a repeater, a room or a sensor")
	case st.IsReplay():
		return nil, apierr.State.Errorf("session %s is a replay; attach the radio to a session of its own", st.Session.ID())
	}
	return fixtures.ResolveNode(st.Roster.Fixture, &pb.Node{Name: cmp.Or(req.GetNode(), "Radio"), Role: role})
}

// Remove takes a real radio out of the session, and returns once its port is free.
func Remove(ctx context.Context, s *session.Session, req *pb.DetachRequest) (*pb.DetachResponse, error) {
	return session.Wait(ctx, s, func(st *session.State, done func(*pb.DetachResponse, error)) func() {
		n, err := find(st, req.GetNode())
		if err != nil {
			done(nil, err)
			return nil
		}
		n.Remove()
		idle := n.Idle()
		st.Loop.Go(func(block clock.Block) {
			block(func() { <-idle })
			done(&pb.DetachResponse{Node: n.Name()}, nil)
		})
		return nil
	})
}

// find returns the radio with that name, or the only one for no name.
func find(st *session.State, name string) (*roster.Node, error) {
	found, err := st.Roster.FindOrAll(name)
	if err != nil {
		return nil, err
	}
	attached := session.Attached[radios](st)
	found = slices.DeleteFunc(found, func(n *roster.Node) bool { return attached[n] == nil })
	switch len(found) {
	case 0:
		return nil, apierr.NotFound.Errorf("no real radio of that name is attached; `meshctl nodes` shows each node's kind")
	case 1:
		return found[0], nil
	}
	return nil, apierr.Invalid.Errorf(
		"both %s and %s are real radios; name the one to detach", found[0].Name(), found[1].Name())
}
