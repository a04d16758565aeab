package session

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/nodefs"
)

// member is one node of a session: its firmware, its driver and its place in the air.
type member struct {
	running bool           // powered, with a driver that has started
	driver  nodes.Driver   // nil without firmware
	last    *engine.Packet // that it sent or heard

	session *Session
	spec    *nodes.Spec
	label   string
	node    engine.Node
	station *engine.Station
	slot    *nodefs.Slot
	port    *port // nil until it is first served

	feed feed
	afflictions

	place     *pb.Node // the spec's node, or a copy with the position that it was moved to
	failure   string
	closers   []func()
	removed   bool
	rebooting *engine.Timer
	inbox     [][]byte // packets to hand over past the air
}

func (m *member) id() int32    { return m.station.ID() }
func (m *member) name() string { return m.spec.GetName() }

// newMember makes a member for a node that is resolved and pinned. It is no part of the session until admit.
func (s *Session) newMember(n *pb.Node) (m *member, err error) {
	m = &member{session: s, place: n, spec: &nodes.Spec{Node: n, Seed: s.fixture.GetSeed()}}
	if !fixtures.HasFirmware(n.GetRole()) {
		m.node = engine.Listener{Radio: s.protocol.Radio(n)}
		return m, nil
	}
	if m.slot, err = s.storage.Slot(n, n.GetFirmware() != builtinName); err != nil {
		return nil, err
	}
	m.spec.Flash = m.slot.Flash
	m.node, m.label, err = s.firmware.newNode(m.spec)
	return m, m.wrap(err)
}

// admit gives a member the next number, a station and a driver. The geography must have it at that number.
func (s *Session) admit(m *member) {
	m.station = s.world.Add(s.protocol.Radio(m.spec.Node), rf.DB(m.spec.GetNoiseFigureDb()))
	s.members, s.byName[m.name()], s.audiences = append(s.members, m), m, nil
	if fixtures.HasFirmware(m.spec.GetRole()) {
		m.driver = s.mesh.Add(m.spec, m)
	}
	if m.spec.GetRole() == pb.Role_ROLE_EMITTER {
		duty := 100.0
		if m.spec.DutyPercent != nil {
			duty = m.spec.GetDutyPercent()
		}
		m.station.Emit(duty/100, engine.Stream(m.spec.Seed, "emitter", m.name()))
	}
}

func (m *member) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", m.name(), err)
	}
	return nil
}

// provisionAll boots and provisions every member, several at a time. It runs before the loop does.
func (s *Session) provisionAll(ctx context.Context) ([]*engine.Rig, error) {
	rigs := make([]*engine.Rig, len(s.members))
	group, ctx := errgroup.WithContext(ctx)
	var mu sync.Mutex
	taken, started := 0, 0
	next := func(finished int) int {
		mu.Lock()
		defer mu.Unlock()
		if started += finished; finished > 0 && s.config.Progress != nil {
			s.config.Progress(started, len(rigs))
		}
		taken++
		return taken - 1
	}
	// More workers than cores, since a native node spends much of its start waiting.
	for range min(len(rigs), 2*runtime.GOMAXPROCS(0)) {
		group.Go(func() (err error) {
			defer func() { err = cmp.Or(recovered(recover(), s.config.Log), err) }()
			for i := next(0); i < len(rigs); i = next(1) {
				if rigs[i], err = s.members[i].boot(nodes.Boot{Date: s.epoch, Provision: true}); err != nil || ctx.Err() != nil {
					return cmp.Or(s.members[i].wrap(err), ctx.Err())
				}
			}
			return nil
		})
	}
	err := group.Wait()
	for _, rig := range rigs {
		if err != nil && rig != nil {
			rig.Halt()
		}
	}
	return rigs, err
}

// boot starts the node off the air. It touches nothing of the session, so any goroutine may call it.
func (m *member) boot(boot nodes.Boot) (*engine.Rig, error) {
	if boot.Provision && m.slot != nil {
		if boot.Kept = m.slot.Kept; boot.Kept == nil {
			if err := m.driver.Install(); err != nil {
				return nil, err
			}
		}
	}
	rig, err := engine.Boot(m.node)
	if err != nil {
		return nil, err
	}
	if m.driver == nil {
		rig.SetPower(rf.DBm(m.spec.GetTxPowerDbm()))
	} else if err := m.driver.Start(rig, boot); err != nil {
		rig.Halt()
		return nil, err
	}
	return rig, nil
}

// started follows the station's PowerOn.
func (m *member) started() {
	m.failure = ""
	if m.driver != nil {
		m.running = true
		m.driver.Started()
		m.Keep()
	}
}

// powerOn boots a node that is off. If it does not start, it is reported as failed.
func (m *member) powerOn(boot nodes.Boot) error {
	if m.station.On() || m.removed {
		return nil
	}
	boot.Date = m.Date()
	rig, err := m.boot(boot)
	if err != nil {
		m.fail(err)
		return m.wrap(err)
	}
	m.station.PowerOn(rig)
	m.started()
	return nil
}

func (m *member) powerOff() {
	m.rebooting.Stop()
	m.rebooting, m.inbox = nil, nil
	m.station.PowerOff()
	if m.running {
		m.running = false
		m.driver.Stop()
		m.Keep()
	}
}

// restart cuts the power and brings it back in the same instant. With erase, the flash is lost between.
func (m *member) restart(why string, erase bool, boot nodes.Boot) error {
	m.powerOff()
	if erase && m.slot != nil {
		if err := m.slot.Erase(); err != nil {
			return m.wrap(err)
		}
	}
	m.session.note(m.id(), event.Restarted, "%s", why)
	return m.powerOn(boot)
}

func (m *member) fail(err error) {
	m.powerOff()
	m.failure = text.Valid(err.Error())
	if !slices.Contains(m.session.failed, m.name()) {
		m.session.failed = append(m.session.failed, m.name())
	}
	m.session.note(m.id(), event.Failed, "%s", m.failure)
	m.session.listWarning(fmt.Sprintf("%s has stopped: %s", m.name(), m.failure))
}

// shutDown halts the node as the session ends.
func (m *member) shutDown() {
	if m.running {
		m.Keep()
	}
	m.station.PowerOff()
}

// ready returns an error unless the node can take a command.
func (m *member) ready() error {
	switch {
	case m.driver == nil:
		return apierr.State.Errorf("%s runs no firmware: it is an emitter or an observer", m.name())
	case m.failure != "" && m.isHardware():
		return apierr.Unavailable.Errorf("%s is away (%s); it is attached again as soon as it is back", m.name(), m.failure)
	case m.failure != "":
		return apierr.State.Errorf("%s has stopped (%s); start it again with bench.power", m.name(), m.failure)
	case !m.running:
		return apierr.State.Errorf("%s is switched off; switch it on with bench.power", m.name())
	}
	return nil
}
