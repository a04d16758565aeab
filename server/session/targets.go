package session

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/transports/link"
)

// faultWorld, faultNode and faultLink are a session, a member and a port as package fault acts on them.
type (
	faultWorld struct{ s *Session }
	faultNode  struct{ *member }
	faultLink  struct{ *port }
)

// afflictions is what faults in force hold of a member, so that one that is lifted does not undo another.
type afflictions struct {
	cuts   int
	wasOn  bool       // before the first of the cuts
	places []*pb.Node // where it was, then where each move has put it
}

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
	if n.cuts++; n.cuts == 1 {
		n.wasOn = n.station.On()
	}
	replug := func() {}
	if n.port != nil && (n.port.plugged || n.port.unplugs > 0) {
		replug, _ = faultLink{n.port}.Unplug() // it is served
	}
	n.switchOff()
	return func() {
		if n.cuts--; n.cuts == 0 && n.wasOn {
			_ = n.switchOn() // a node that does not come back has been reported as failed
		}
		replug()
	}, nil
}

func (n faultNode) Restart(erase bool) error {
	if n.isHardware() {
		return n.errReal()
	}
	if err := n.ready(); err != nil {
		return err
	}
	if erase {
		n.session.spoil()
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
	n.session.spoil()
	return driver, nil
}

// spoil comes before a fault that leaves a mark in flash, such as a clock that is years ahead. Peers
// remember such things too, so the next session starts from the whole mesh as it is now.
func (s *Session) spoil() {
	first, err := s.storage.Checkpoint()
	if s.warnOf(err); first {
		s.note(event.NoNode, event.Warning, "a fault is changing a node's flash, so the next run will start from the state that the nodes had before it")
	}
}

// Move leaves the node where the latest move in force has it, whichever is lifted first.
func (n faultNode) Move(lat, lon float64) (func(), error) {
	if len(n.places) <= 1 {
		n.places = []*pb.Node{n.place}
	}
	if err := n.move(lat, lon, nil); err != nil {
		return nil, err
	}
	moved := n.place
	n.places = append(n.places, moved)
	return func() {
		n.places = slices.DeleteFunc(n.places, func(place *pb.Node) bool { return place == moved })
		if latest := n.places[len(n.places)-1]; !n.removed {
			n.session.warnOf(n.move(latest.GetLat(), latest.GetLon(), nil))
		}
	}, nil
}

// emitterDistance is how far north of its victim an emitter stands, in degrees: about 100 m.
const emitterDistance = 0.0009

func (n faultNode) PlaceEmitter(name string, snr rf.DB, dutyPercent *float64) (func(), error) {
	s, state := n.session, n.state()
	req := &pb.AddNodeRequest{Node: &pb.Node{Name: name, Role: pb.Role_ROLE_EMITTER, DutyPercent: dutyPercent, Radio: state.GetRadio()}}
	if len(s.fixture.GetLinks()) > 0 {
		req.Links = []*pb.Link{{From: name, To: n.name(), SnrDb: float64(snr), OneWay: true}}
	} else if state.Lat != nil {
		req.Node.Lat, req.Node.Lon = new(min(state.GetLat()+emitterDistance, 90)), state.Lon
	}
	if _, err := s.addNode(req); err != nil {
		return nil, err
	}
	emitter := s.byName[name]
	// Its power is set so that the noise at the node is as asked, and others get what the geography gives them.
	emitter.station.SetPower(emitter.station.Power().Plus(snr - rf.DB(s.budget(emitter, n.member).GetSnrDb())))
	emitter.station.Relink()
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
	if !l.unplug() && l.unplugs == 0 {
		return nil, apierr.State.Errorf("%s is not served, so there is nothing to unplug", l.member.name())
	}
	l.unplugs++
	return func() {
		if l.unplugs--; l.unplugs == 0 {
			l.replug()
		}
	}, nil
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
