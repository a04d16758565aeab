package session

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// find returns the member with that name.
func (s *Session) find(name string) (*member, error) {
	if m := s.byName[name]; m != nil {
		return m, nil
	}
	if name == "" {
		return nil, apierr.Invalid.Errorf("name a node; `meshctl nodes` lists them")
	}
	hint := apierr.Suggest(name, maps.Keys(s.byName))
	if hint == "" {
		hint = "; `meshctl nodes` lists them"
	}
	return nil, apierr.NotFound.Errorf("%s has no node %q%s", s.fixture.GetName(), name, hint)
}

// findOrAll returns the member with that name, or all of them for no name.
func (s *Session) findOrAll(name string) ([]*member, error) {
	if name == "" {
		return s.byOrder(), nil
	}
	m, err := s.find(name)
	return []*member{m}, err
}

// byOrder returns the members that are still in the session.
func (s *Session) byOrder() []*member {
	return slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return m.removed })
}

func (s *Session) power(req *pb.PowerRequest) (*pb.NodeState, error) {
	m, err := s.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	switch req.GetState() {
	case pb.PowerState_POWER_STATE_ON:
		err = m.switchOn()
	case pb.PowerState_POWER_STATE_OFF:
		m.switchOff()
	case pb.PowerState_POWER_STATE_CYCLE:
		err = m.restart("its power was cycled", false, nodes.Boot{})
	default:
		err = apierr.Invalid.Errorf("say which state: on, off or cycle")
	}
	return m.state(), err
}

func (m *member) switchOn() error {
	if !m.station.On() {
		m.session.note(m.id(), event.PowerOn, "")
	}
	return m.powerOn(nodes.Boot{})
}

func (m *member) switchOff() {
	if m.station.On() {
		m.session.note(m.id(), event.PowerOff, "")
	}
	m.powerOff()
}

// wipe gives nodes blank flash and provisions them again.
func (s *Session) wipe(req *pb.WipeRequest) (*pb.WipeResponse, error) {
	members, err := s.findOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.WipeResponse{}
	for _, m := range members {
		if m.slot == nil {
			continue
		}
		if err := m.slot.DropCheckpoint(); err != nil {
			return nil, err
		}
		if err := m.restart("its flash was wiped", true, nodes.Boot{Provision: true}); err != nil {
			return nil, err
		}
		reply.Wiped++
	}
	return reply, nil
}

// AddNode adds a node to the running session.
func (s *Session) AddNode(ctx context.Context, req *pb.AddNodeRequest) (*pb.NodeState, error) {
	if req.GetNode() == nil {
		return nil, apierr.Invalid.Errorf("give the node to add, with at least a name and a role")
	}
	// Here and not on the loop, which must not wait while a new build is probed.
	n, err := s.resolve(ctx, req.GetNode())
	if err != nil {
		return nil, err
	}
	return Submit[*pb.NodeState](ctx, s, &pb.Input{Input: &pb.Input_AddNode{AddNode: &pb.AddNodeRequest{Node: n, Links: req.GetLinks()}}})
}

func (s *Session) resolve(ctx context.Context, n *pb.Node) (*pb.Node, error) {
	n, err := fixtures.ResolveNode(s.fixture, n)
	if err != nil {
		return nil, err
	}
	return n, s.firmware.pin(ctx, n)
}

func (s *Session) addNode(req *pb.AddNodeRequest) (*pb.NodeState, error) {
	n, err := s.resolve(context.Background(), req.GetNode())
	switch {
	case err != nil:
		return nil, err
	case s.byName[n.GetName()] != nil:
		return nil, apierr.InUse.Errorf("there is a node named %q already", n.GetName())
	case len(s.members) >= fixtures.MaxNodes:
		return nil, apierr.Limit.Errorf("a session can have had %d nodes at most", fixtures.MaxNodes)
	}
	m, err := s.newMember(n)
	if err != nil {
		return nil, err
	}
	if err := s.geography.Add(n, req.GetLinks()); err != nil {
		return nil, err
	}
	s.admit(m)
	m.station.Relink()
	s.emit(event.Event{Kind: event.Joined, Node: m.id(), Spec: n})
	if err := m.powerOn(nodes.Boot{Provision: true}); err != nil {
		m.remove()
		return nil, err
	}
	return m.state(), nil
}

func (s *Session) removeNode(req *pb.RemoveNodeRequest) (*pb.RemoveNodeResponse, error) {
	m, err := s.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	m.remove()
	return &pb.RemoveNodeResponse{}, nil
}

// atRemove has f called if the node is taken out of the session.
func (m *member) atRemove(f func()) { m.closers = append(m.closers, f) }

func (m *member) remove() {
	s := m.session
	if m.removed {
		return
	}
	for _, f := range m.closers {
		f()
	}
	if m.port != nil {
		m.port.unplug()
	}
	m.powerOff()
	m.station.Remove()
	m.removed, s.audiences = true, nil
	delete(s.byName, m.name())
	if m.driver != nil {
		s.mesh.Remove(m.name())
	}
	s.note(m.id(), event.Removed, "")
}

func (s *Session) moveNode(req *pb.MoveNodeRequest) (*pb.NodeState, error) {
	m, err := s.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	if req.GetLat() == 0 && req.GetLon() == 0 {
		return nil, apierr.Invalid.Errorf("give lat and lon: they are 0, 0")
	}
	err = m.move(req.GetLat(), req.GetLon(), req.HeightM)
	return m.state(), err
}

func (m *member) move(lat, lon float64, height *float64) error {
	s := m.session
	if err := s.geography.Move(m.id(), lat, lon, height); err != nil {
		return err
	}
	m.place = proto.CloneOf(m.place)
	if m.place.Lat, m.place.Lon = &lat, &lon; height != nil {
		m.place.HeightM = height
	}
	m.station.Relink()
	s.note(m.id(), event.Moved, "%.6f, %.6f", lat, lon)
	return nil
}

func (s *Session) setReadings(req *pb.SetReadingsRequest) (*pb.NodeState, error) {
	m, err := s.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	measurer, ok := m.node.(nodes.Measurer)
	if !ok {
		return nil, apierr.Unsupported.Errorf("%s is not a built-in node, so its readings cannot be set", m.name())
	}
	measurer.SetReadings(req.GetReadings())
	m.setBattery(req.GetReadings())
	return m.state(), nil
}
