package session

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func (m *member) isHardware() bool { return m.spec.Kind == pb.NodeKind_NODE_KIND_HARDWARE }

// hasHardware stays true once a radio has been detached: the run has been a real one.
func (s *Session) hasHardware() bool { return slices.ContainsFunc(s.members, (*member).isHardware) }

// Attach adds a real radio to the session. If that fails, the session is as it was.
func (s *Session) Attach(ctx context.Context, req *pb.AttachRequest) (*pb.NodeState, error) {
	place := hardware.Place{Port: cmp.Or(hardware.StablePath(req.GetPort()), req.GetPort()), Addr: req.GetAddr(), Baud: int(req.GetBaud())}
	hub := hardware.Hub{Location: req.GetHub(), Port: req.GetHubPort()}
	n, err := fixtures.ResolveNode(s.fixture, &pb.Node{Name: cmp.Or(req.GetNode(), "Radio"), Role: cmp.Or(req.GetRole(), pb.Role_ROLE_COMPANION)})
	if err = cmp.Or(place.Check(), hub.Check(), err); err != nil {
		return nil, err
	}
	if !fixtures.HasFirmware(n.GetRole()) {
		return nil, apierr.Invalid.Errorf("a real radio is a companion, a repeater, a room or a sensor")
	}
	m := &member{session: s, place: n, spec: &nodes.Spec{Node: n, Seed: s.fixture.GetSeed(), Kind: pb.NodeKind_NODE_KIND_HARDWARE}}
	r := newRadio(m, place, hub)
	m.node = r
	if err := r.connect(ctx); err != nil {
		r.stop()
		return nil, err
	}
	r.running.Go(r.keep)
	return r.state(ctx)
}

// vet returns an error if a radio cannot join the session, or come back to it.
func (s *Session) vet(m *member) error {
	switch {
	case m.removed:
		return apierr.NotFound.Errorf("%s has been detached", m.name())
	case m.station != nil:
	case s.replay.original != nil:
		return apierr.State.Errorf("session %s is a replay; attach the radio to a session of its own", s.ID())
	case s.byName[m.name()] != nil:
		return apierr.InUse.Errorf("there is a node named %q already; give the radio another name", m.name())
	case len(s.members) >= fixtures.MaxNodes:
		return apierr.Limit.Errorf("a session can have had %d nodes at most", fixtures.MaxNodes)
	}
	return nil
}

// admitRadio is admit for a member whose driver has started already.
func (s *Session) admitRadio(m *member) error {
	// The geography wants a place for every node. Any will do for one that is never tuned.
	site := proto.CloneOf(m.spec.Node)
	if len(s.members) > 0 {
		site.Lat, site.Lon = s.members[0].spec.Lat, s.members[0].spec.Lon
	}
	if err := s.geography.Add(site, nil); err != nil {
		return err
	}
	s.journal(&pb.Input{Input: &pb.Input_Hardware{Hardware: m.name()}})
	m.station = s.world.Add(rf.Radio{}, 0)
	s.members, s.byName[m.name()], s.audiences = append(s.members, m), m, nil
	s.emit(event.Event{Kind: event.Joined, Node: m.id(), Spec: m.spec.Node})
	return s.setPacing(pb.Clock_CLOCK_PACED, 1)
}

// Detach takes a real radio out of the session, and returns once its port is free.
func (s *Session) Detach(ctx context.Context, req *pb.DetachRequest) (*pb.DetachResponse, error) {
	m, err := query(ctx, s, func() (*member, error) {
		found, err := s.findOrAll(req.GetNode())
		if err != nil {
			return nil, err
		}
		switch found = slices.DeleteFunc(found, func(m *member) bool { return !m.isHardware() }); {
		case len(found) > 1:
			return nil, apierr.Invalid.Errorf("both %s and %s are real radios; name the one to detach", found[0].name(), found[1].name())
		case len(found) == 0:
			return nil, apierr.NotFound.Errorf("no real radio of that name is attached; `meshctl nodes` shows each node's kind")
		}
		found[0].remove()
		return found[0], nil
	})
	if err != nil {
		return nil, err
	}
	r := m.node.(*radio)
	r.stop()
	r.running.Wait()
	return &pb.DetachResponse{Node: m.name()}, s.settleAll(ctx)
}

// Power switches a node. A real radio is switched at its USB hub, which takes seconds.
func (s *Session) Power(ctx context.Context, req *pb.PowerRequest) (*pb.NodeState, error) {
	m, err := query(ctx, s, func() (*member, error) { return s.find(req.GetNode()) })
	switch {
	case err != nil:
		return nil, err
	case !m.isHardware():
		return Submit[*pb.NodeState](ctx, s, &pb.Input{Input: &pb.Input_Power{Power: req}})
	}
	r := m.node.(*radio)
	if err := r.power(ctx, req.GetState()); err != nil {
		return nil, err
	}
	return r.state(ctx)
}
