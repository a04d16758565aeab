package session

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/link"
)

// port is a node's link to its app, as the simulation has it. Everything here follows from journaled
// inputs, so a replay has it too. The real endpoint behind it is the port's cable, which a replay lacks.
type port struct {
	cable
	bleState

	member   *member
	framing  nodes.Framing
	toApp    *link.Pipe
	toNode   *link.Pipe
	atApp    link.Stage       // counts the frames that come out of toApp
	atNode   link.Stage       // and of toNode
	request  *pb.ServeRequest // as it was last served
	plugged  bool
	attached bool
	unplugs  int // faults that keep the endpoint away
	refusals int // faults that turn clients away
}

// portOf returns the member's port, which is made when it is first needed.
func (s *Session) portOf(m *member) *port {
	if m.port == nil {
		p := &port{member: m, framing: s.protocol.Framing(m.spec.GetRole()), cable: newCable()}
		p.toApp, p.toNode = link.NewPipe(p.reachApp), link.NewPipe(p.reachNode)
		p.atApp, p.atNode = p.frameCounter(false), p.frameCounter(true)
		m.port, s.served = p, append(s.served, p)
	}
	return m.port
}

// toServe returns the named member, or else the one that is or was served, or else the first companion.
func (s *Session) toServe(name string) (*member, error) {
	if name == "" {
		if m, err := s.theServed(); err == nil {
			return m, nil
		}
		members := s.byOrder()
		i := slices.IndexFunc(members, func(m *member) bool { return m.spec.GetRole() == pb.Role_ROLE_COMPANION })
		if i < 0 {
			return nil, apierr.State.Errorf("%s has no companion; name the node to serve", s.fixture.GetName())
		}
		return members[i], nil
	}
	m, err := s.find(name)
	if err == nil && m.driver == nil {
		err = m.ready()
	}
	return m, err
}

// theServed returns the member that a request means when it names none: the only one that has been served.
func (s *Session) theServed() (*member, error) {
	var found *member
	for _, p := range s.served {
		if p.request == nil || p.member.removed {
			continue
		}
		if found != nil {
			return nil, apierr.Invalid.Errorf("both %s and %s have been served; name the node", found.name(), p.member.name())
		}
		found = p.member
	}
	if found == nil {
		return nil, apierr.State.Errorf("no node is served; name the node, or call bench.serve first")
	}
	return found, nil
}

// findServed returns the named member, or else the served one.
func (s *Session) findServed(name string) (*member, error) {
	if name == "" {
		return s.theServed()
	}
	return s.find(name)
}

func (s *Session) markServed(req *pb.ServeRequest) (*pb.Endpoint, error) {
	m, err := s.find(req.GetNode())
	if err != nil {
		return nil, err
	}
	p := s.portOf(m)
	p.detach()
	p.request, p.plugged = req, true
	m.driver.Serve()
	s.faults.startOverdue()
	s.note(m.id(), event.Served, "%s %s", kindWord(req.GetKind()), p.addr)
	return p.describe(), nil
}

func (s *Session) drop(req *pb.DropRequest) (*pb.DropResponse, error) {
	members, err := s.findOrAll(req.GetNode())
	if err != nil {
		return nil, err
	}
	reply := &pb.DropResponse{}
	for _, m := range members {
		if m.port != nil && m.port.unplug() {
			reply.Dropped++
		}
	}
	return reply, nil
}

func (s *Session) stray(req *pb.StrayRequest) (*pb.StrayResponse, error) {
	_, err := s.setFault(&pb.Fault{Node: req.GetNode(), Kind: &pb.Fault_Stray{Stray: &pb.StrayFault{}}})
	return &pb.StrayResponse{}, err
}

// unplug takes the endpoint away with its client, and reports whether there was one.
func (p *port) unplug() bool {
	if !p.plugged {
		return false
	}
	p.detach()
	p.plugged = false
	p.close()
	p.member.session.note(p.member.id(), event.Dropped, "")
	return true
}

// replug brings the endpoint back at the address that it had.
func (p *port) replug() {
	if !p.plugged && !p.member.removed {
		p.plugged = true
		p.member.session.note(p.member.id(), event.Served, "%s %s", kindWord(p.request.GetKind()), p.addr)
		p.reopen()
	}
}

func (p *port) attach() {
	s := p.member.session
	p.detach()
	p.attached = true
	p.member.driver.Attach()
	s.note(p.member.id(), event.Attached, "")
	if s.held && !slices.ContainsFunc(s.served, func(other *port) bool { return other.plugged && other.attachments() == 0 }) {
		s.startTimeline()
	}
}

func (p *port) detach() {
	if p.attached {
		p.attached = false
		p.toApp.Reset()
		p.toNode.Reset()
		p.atApp.Flush()
		p.atNode.Flush()
		p.member.driver.Detach()
		p.member.session.note(p.member.id(), event.Detached, "")
	}
}

func (p *port) attachments() uint32 { return p.member.session.tally.Nodes[p.member.id()].Attachments }

func (p *port) wrote(data []byte) { p.toNode.Write(data) }

// reachNode is the end of the link's faults toward the node.
func (p *port) reachNode(data []byte) {
	if p.member.running {
		p.atNode.Write(data)
		p.member.driver.FromApp(data)
	}
}

// reachApp is the end of the link's faults toward the app.
func (p *port) reachApp(data []byte) {
	if p.attached {
		p.member.session.tally.ToApp(p.member.id(), data)
		p.atApp.Write(data)
		p.send(data)
	}
}

// frameCounter returns a stage that tallies the whole frames in what it is given. A Flush forgets half a frame.
func (p *port) frameCounter(toNode bool) link.Stage {
	s := p.member.session
	return link.Tokens(p.framing.Split(toNode), link.Func(func(token []byte) {
		if name := p.framing.Name(token, toNode); name != "" {
			s.tally.Crossed(p.member.id(), tally.FrameKind{Name: name, ToNode: toNode}, s.world.Now())
			s.stirred |= 1 << event.Frame // on a slow link, the frame's own event is long past
		}
	}), func([]byte) {})
}

func (p *port) describe() *pb.Endpoint {
	e := &pb.Endpoint{Node: p.member.name(), Kind: p.request.GetKind(), Addr: p.addr, Attached: p.attached, Attachments: p.attachments()}
	if p.line != nil {
		if limited, ok := p.line.Endpoint.(transports.Limited); ok {
			e.CutFrames = limited.CutFrames()
		}
	}
	return e
}
