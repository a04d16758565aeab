package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

const (
	redialEvery = 500 * time.Millisecond
	// A power cycle leaves a radio off for offTime, and gives it bootTime to come back.
	offTime, bootTime = 2 * time.Second, 30 * time.Second
)

// radio keeps a member connected to its real radio. Reading a radio takes seconds, so each connection
// gets a driver of its own, which is started beside the loop and only then given to the member.
// Its methods run off the loop unless they say otherwise.
type radio struct {
	engine.Listener // it stands as the member's node, and is never booted
	member          *member
	place           hardware.Place
	hub             hardware.Hub

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex // held while connecting or switching
	line *hardware.Line
	off  bool

	node *hardware.Node // the one in the world; it belongs to the loop
}

func newRadio(m *member, place hardware.Place, hub hardware.Hub) *radio {
	r := &radio{member: m, place: place, hub: hub}
	r.life, r.stop = context.WithCancel(context.Background())
	r.running.Go(func() {
		select {
		case <-m.session.stopped:
			r.stop()
		case <-r.life.Done():
		}
	})
	return r
}

// Boot refuses what would restart a simulated node. It runs on the loop.
func (r *radio) Boot(engine.Port) error { return r.member.errReal() }

func (m *member) errReal() error {
	return apierr.Unsupported.Errorf("%s is a real radio, whose power only bench.power switches, at its USB hub", m.name())
}

// onLoop runs f there, and waits for it however long that takes.
func (r *radio) onLoop(f func(s *Session, m *member) error) error {
	_, err := query(context.Background(), r.member.session, func() (any, error) { return nil, f(r.member.session, r.member) })
	return err
}

func (r *radio) state(ctx context.Context) (*pb.NodeState, error) {
	return query(ctx, r.member.session, func() (*pb.NodeState, error) { return r.member.state(), nil })
}

// connect opens the radio, reads it, and puts it in the world.
func (r *radio) connect(ctx context.Context) (err error) {
	var driver nodes.Driver
	err = r.onLoop(func(s *Session, m *member) error {
		if err := s.vet(m); err != nil {
			r.stop()
			return err
		}
		s.mesh.Remove(m.name())
		driver = s.mesh.Add(m.spec, m)
		return nil
	})
	if err != nil {
		return err
	}
	line, rig, err := r.read(ctx, driver)
	err = cmp.Or(r.onLoop(func(s *Session, m *member) error {
		if err == nil {
			err = r.join(driver, rig)
		}
		if err != nil && s.byName[m.name()] == nil {
			s.mesh.Remove(m.name())
		}
		return err
	}), err)
	if err == nil {
		r.line = line
	} else if line != nil {
		line.Close()
	}
	return err
}

// read opens the radio and starts a driver on it. The line may be open after an error.
func (r *radio) read(ctx context.Context, driver nodes.Driver) (line *hardware.Line, rig *engine.Rig, err error) {
	s := r.member.session
	defer func() { err = cmp.Or(recovered(recover(), s.config.Log), err) }()
	if line, err = hardware.Dial(ctx, r.place, func() { s.post(r.stir) }); err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, line.Close)()
	defer context.AfterFunc(r.life, line.Close)()
	if rig, err = engine.Boot(hardware.NewNode(line)); err == nil {
		err = driver.Start(rig, nodes.Boot{Date: time.Now()})
	}
	if err != nil {
		err = fmt.Errorf("the radio at %s: %w", r.place, cmp.Or(ctx.Err(), err))
	}
	return line, rig, err
}

// stir runs on the loop.
func (r *radio) stir() {
	if r.node != nil {
		r.node.Stir()
	}
}

// join runs on the loop. It gives the member a driver that has started, and the node on that driver's rig.
func (r *radio) join(driver nodes.Driver, rig *engine.Rig) error {
	m, s := r.member, r.member.session
	if err := s.vet(m); err != nil {
		return err
	}
	if m.station == nil {
		if err := s.admitRadio(m); err != nil {
			return err
		}
	} else if m.powerOff(); !bytes.Equal(m.driver.PublicKey(), driver.PublicKey()) {
		// Boards of one make can share a path, and what is sent through the wrong one cannot be taken back.
		err := apierr.State.Errorf("the radio at %s has another key, so it was reset or is another one; to use it, detach %s and attach it anew", r.place, m.name())
		m.fail(err)
		r.stop()
		return err
	}
	m.driver, m.label, r.node = driver, text.Valid(driver.Version()), rig.Node().(*hardware.Node)
	if m.port != nil && m.port.request != nil {
		if driver.Serve(); m.port.attached {
			driver.Attach()
		}
	}
	s.failed = slices.DeleteFunc(s.failed, func(name string) bool { return name == m.name() })
	s.note(m.id(), event.PowerOn, "attached at %s", r.place)
	m.station.PowerOn(rig)
	m.started()
	r.stir()
	return nil
}

// keep connects again whenever the line has ended, until the radio is detached or the session ends.
func (r *radio) keep() {
	for {
		select {
		case <-r.revive():
		case <-r.life.Done():
		}
		if !pause(r.life, redialEvery) {
			return
		}
	}
}

// revive tries to connect if there is need, and returns what is closed once there may be need again.
func (r *radio) revive() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.off || r.connected() {
		return r.line.Ended()
	}
	// A port that is not there is what the member's failure says already.
	if err := r.connect(r.life); err != nil && !errors.Is(err, apierr.NotFound) && r.life.Err() == nil {
		m := r.member
		m.session.post(func() {
			if !m.station.On() {
				m.failure = text.Valid(err.Error())
			}
		})
	}
	return r.line.Ended()
}

func (r *radio) connected() bool {
	select {
	case <-r.line.Ended():
		return false
	default:
		return true
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// power switches the radio's hub port. Once it is on, it waits for the radio to answer.
func (r *radio) power(ctx context.Context, state pb.PowerState) error {
	if r.hub == (hardware.Hub{}) {
		return apierr.State.Errorf("%s is a real radio, and was attached without the USB hub and port that switch it; attach it again with them", r.member.name())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch state {
	case pb.PowerState_POWER_STATE_OFF:
		return r.cut()
	case pb.PowerState_POWER_STATE_CYCLE:
		if err := r.cut(); err != nil {
			return err
		}
		time.Sleep(offTime) // whoever gives up meanwhile, the radio is not left off
	case pb.PowerState_POWER_STATE_ON:
	default:
		return apierr.Invalid.Errorf("say which state: on, off or cycle")
	}
	if err := r.hub.Switch(context.Background(), true); err != nil {
		return err
	}
	r.off = false
	for end := time.Now().Add(bootTime); !r.connected(); {
		if err := r.connect(ctx); err != nil && (time.Now().After(end) || r.life.Err() != nil || !pause(ctx, redialEvery)) {
			return fmt.Errorf("%s has power, but is not back: %w", r.member.name(), err)
		}
	}
	return nil
}

// cut lets go of the port first, since Linux may not notice that a device has lost power.
func (r *radio) cut() error {
	err := r.onLoop(func(_ *Session, m *member) error {
		m.switchOff()
		m.failure = ""
		return nil
	})
	if err == nil {
		err = r.hub.Switch(context.Background(), false)
	}
	r.off = r.off || err == nil
	return err
}
