package session

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/transports/link"
)

// faultWorld, faultNode and faultLink are a session, a member and a port as package fault acts on them.
type (
	faultWorld struct{ s *Session }
	faultNode  struct{ *member }
	faultLink  struct{ *port }
)

func (w faultWorld) Now() time.Duration                            { return w.s.world.Now() }
func (w faultWorld) After(d time.Duration, f func()) *engine.Timer { return w.s.world.After(d, f) }
func (w faultWorld) Obstruct(o *engine.Obstacle) func()            { return w.s.world.Obstruct(o) }
func (w faultWorld) Protocol() nodes.Protocol                      { return w.s.protocol }

func (w faultWorld) Node(name string) (fault.Node, error) {
	m, err := w.s.findServed(name)
	return faultNode{m}, err
}

func (n faultNode) Name() string             { return n.name() }
func (n faultNode) Station() *engine.Station { return n.station }

func (n faultNode) LastPacket() []byte {
	if n.last == nil {
		return nil
	}
	return n.last.Data
}

func (n faultNode) Link() (fault.Link, error) {
	if n.driver == nil {
		return nil, n.ready()
	}
	return faultLink{n.session.portOf(n.member)}, nil
}

func (n faultNode) CutPower() (func(), error) {
	if n.isHardware() {
		return nil, n.errReal()
	}
	wasOn, wasServed := n.station.On(), n.port != nil && n.port.unplug()
	n.switchOff()
	return func() {
		if wasOn {
			_ = n.switchOn() // a node that does not come back has been reported as failed
		}
		if wasServed {
			n.port.replug()
		}
	}, nil
}

func (n faultNode) Restart(erase bool) error {
	if n.isHardware() {
		return n.errReal()
	}
	if err := n.ready(); err != nil {
		return err
	}
	return n.restart("by a fault", erase, nodes.Boot{})
}

func (n faultNode) RestartWithoutClock() error {
	if _, err := n.Breakable(); err != nil {
		return err
	}
	return n.restart("by a fault, without its clock", false, nodes.Boot{LoseClock: true})
}

func (n faultNode) Breakable() (nodes.Breakable, error) {
	if err := n.ready(); err != nil {
		return nil, err
	}
	driver, ok := n.driver.(nodes.Breakable)
	if !ok || n.spec.GetRole() != pb.Role_ROLE_COMPANION || n.spec.Kind == pb.NodeKind_NODE_KIND_HARDWARE {
		return nil, apierr.Unsupported.Errorf("%s is not a simulated companion, which this fault needs", n.name())
	}
	return driver, nil
}

func (n faultNode) Move(lat, lon float64) (func(), error) {
	was := n.place
	return func() {
		if !n.removed {
			n.session.warnOf(n.move(was.GetLat(), was.GetLon(), nil))
		}
	}, n.move(lat, lon, nil)
}

// emitterDistance is how far north of its victim an emitter stands, in degrees: about 100 m.
const emitterDistance = 0.0009

func (n faultNode) PlaceEmitter(name string, snr rf.DB, dutyPercent *float64) (func(), error) {
	s, state := n.session, n.state()
	req := &pb.AddNodeRequest{Node: &pb.Node{Name: name, Role: pb.Role_ROLE_EMITTER, DutyPercent: dutyPercent, Radio: state.GetRadio()}}
	if len(s.fixture.GetLinks()) > 0 {
		req.Links = []*pb.Link{{From: name, To: n.name(), SnrDb: float64(snr), OneWay: true}}
	} else {
		req.Node.Lat, req.Node.Lon = new(min(state.GetLat()+emitterDistance, 90)), state.Lon
	}
	if _, err := s.addNode(req); err != nil {
		return nil, err
	}
	emitter := s.byName[name]
	// Its power is set so that the noise at the node is as asked, and others get what the geography gives them.
	emitter.station.SetPower(emitter.station.Power().Plus(snr - rf.DB(s.budget(emitter, n.member).GetSnrDb())))
	s.world.Relink()
	return emitter.remove, nil
}

func (l faultLink) Framing() nodes.Framing { return l.framing }
func (l faultLink) Attached() bool         { return l.attached }

func (l faultLink) Pipe(toNode bool) *link.Pipe {
	if toNode {
		return l.toNode
	}
	return l.toApp
}

func (l faultLink) Inject(data []byte, toNode bool) {
	if toNode {
		l.wrote(data)
	} else {
		l.member.ToApp(data)
	}
}

func (l faultLink) Unplug() (func(), error) {
	if !l.unplug() {
		return nil, apierr.State.Errorf("%s is not served, so there is nothing to unplug", l.member.name())
	}
	return l.replug, nil
}

func (l faultLink) Reset() { l.reset() }

func (l faultLink) Refuse() func() {
	change := func(by int) {
		if l.refusals += by; l.line != nil {
			l.line.Refuse(l.refusals > 0)
		}
	}
	change(1)
	return func() { change(-1) }
}

func (l faultLink) SetMTU(size int) (func(), error) { return l.setMTU(size) }
