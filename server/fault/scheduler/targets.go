package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// faultWorld, faultNode and faultLink are a session, a node and a link as package fault acts on them.
type (
	faultWorld struct{ s *Scheduler }
	faultNode  struct {
		*roster.Node
		s *Scheduler
	}
	faultLink struct{ *applink.Link }
)

// holds is what the faults in force hold of a node, so that one that is lifted does not undo another.
type holds struct {
	cuts   int
	wasOn  bool       // before the first of the cuts
	places []*pb.Node // where it was, then where each move has put it
}

func (w faultWorld) Now() time.Duration                            { return w.s.world.Now() }
func (w faultWorld) After(d time.Duration, f func()) *engine.Timer { return w.s.world.After(d, f) }
func (w faultWorld) Obstruct(o *engine.Obstacle) func()            { return w.s.world.Obstruct(o) }
func (w faultWorld) Protocol() nodes.Protocol                      { return w.s.roster.Protocol }

func (w faultWorld) Node(name string) (fault.Node, error) {
	n, err := w.s.links.FindServed(name)
	return faultNode{n, w.s}, err
}

func (n faultNode) holds() *holds {
	if n.s.holds[n.Node] == nil {
		n.s.holds[n.Node] = &holds{}
	}
	return n.s.holds[n.Node]
}

func (n faultNode) Link() (fault.Link, error) {
	l, err := n.s.links.Of(n.Node)
	return faultLink{l}, err
}

func (n faultNode) CutPower() (func(), error) {
	if err := n.Switchable(); err != nil {
		return nil, err
	}
	h := n.holds()
	h.cuts++
	if h.cuts == 1 {
		h.wasOn = n.Life() == roster.On
	}
	replug := func() {}
	if l := n.s.links.Existing(n.Node); l != nil {
		if back, err := l.Unplug(); err == nil { // or else it is not served
			replug = back
		}
	}
	n.SwitchOff()
	return func() {
		h.cuts--
		if h.cuts == 0 && h.wasOn {
			_ = n.SwitchOn() // a node that does not come back has been reported as failed
		}
		replug()
	}, nil
}

func (n faultNode) Restart(erase bool) error {
	if err := cmp.Or(n.Switchable(), n.Ready()); err != nil {
		return err
	}
	if erase {
		n.Checkpoint()
	}
	return n.Node.Restart(roster.Restart{Why: "by a fault", Erase: erase})
}

func (n faultNode) RestartWithoutClock() error {
	if _, err := n.Breakable(); err != nil {
		return err
	}
	return n.Node.Restart(roster.Restart{Why: "by a fault, without its clock", Boot: nodes.Boot{LoseClock: true}})
}

func (n faultNode) Breakable() (nodes.Breakable, error) {
	if err := n.Ready(); err != nil {
		return nil, err
	}
	driver, ok := n.Driver().(nodes.Breakable)
	if !ok || n.Spec().GetRole() != pb.Role_ROLE_COMPANION || !n.Spec().Provisioned {
		return nil, apierr.Unsupported.Errorf("%s is not a simulated companion, which this fault needs", n.Name())
	}
	return driver, nil
}

// Move leaves the node where the latest move in force has it, whichever is lifted first.
func (n faultNode) Move(lat, lon float64) (func(), error) {
	h := n.holds()
	if len(h.places) <= 1 {
		h.places = []*pb.Node{n.Place()}
	}
	if err := n.Node.Move(lat, lon, nil); err != nil {
		return nil, err
	}
	moved := n.Place()
	h.places = append(h.places, moved)
	return func() {
		h.places = slices.DeleteFunc(h.places, func(place *pb.Node) bool { return place == moved })
		if latest := h.places[len(h.places)-1]; !n.Removed() {
			n.s.events.WarnOf(n.Node.Move(latest.GetLat(), latest.GetLon(), nil))
		}
	}, nil
}

// emitterDistance is how far north of its victim an emitter stands, in degrees: about 100 m.
const emitterDistance = 0.0009

func (n faultNode) PlaceEmitter(name string, snr rf.DB, dutyPercent *float64) (func(), error) {
	r, state := n.s.roster, n.Describe()
	spec := &pb.Node{Name: name, Role: pb.Role_ROLE_EMITTER, DutyPercent: dutyPercent, Radio: state.GetRadio()}
	var links []*pb.Link
	if len(r.Fixture.GetLinks()) > 0 {
		links = []*pb.Link{{From: name, To: n.Name(), SnrDb: float64(snr), OneWay: true}}
	} else if state.Lat != nil {
		spec.Lat, spec.Lon = new(min(state.GetLat()+emitterDistance, 90)), state.Lon
	}
	emitter, err := r.Add(spec, links)
	if err != nil {
		return nil, err
	}
	// Its power is set so that the noise at the node is as asked, and others get what the geography gives them.
	station := emitter.Station()
	station.SetPower(station.Power().Plus(snr - rf.DB(emitter.BudgetTo(n.Node).GetSnrDb())))
	station.Relink()
	return emitter.Remove, nil
}

func (l faultLink) Inject(data []byte, toNode bool) {
	if toNode {
		l.FromApp(data)
	} else {
		l.ToApp(data)
	}
}

func (l faultLink) SetMTU(size int) (func(), error) { return l.LimitMTU(size) }
