// Package session turns a fixture into a running world: nodes, provisioning, traffic, endpoints and faults.
//
// One goroutine, the loop, owns a session's state. Exported methods may be called from any goroutine,
// and hand their work to the loop. Unexported ones run on the loop unless they say otherwise.
package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/metrics"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/record"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Config is a session's request, and what the daemon lends it.
type Config struct {
	ID         string
	Spec       *pb.SessionSpec
	Version    string
	Library    *library.Library
	Recordings *record.Store
	Metrics    *metrics.Registry
	NodeFS     nodefs.Root
	// PortDir holds the stable paths of serial endpoints.
	PortDir string
	// Progress, if set, is told as nodes start, one call at a time.
	Progress func(started, total int)
	Log      *slog.Logger
}

// Session is one world, with its own clock, seed, nodes, storage, endpoints and recording.
type Session struct {
	config   Config
	spec     *pb.SessionSpec
	fixture  *pb.Fixture
	epoch    time.Time
	protocol nodes.Protocol
	firmware *firmware
	storage  *nodefs.Storage

	mesh          nodes.Mesh
	geography     *fixtures.Geography
	world         *engine.World
	members       []*member // by node number, removed ones too
	byName        map[string]*member
	served        []*port // every node that has been served, in that order
	audiences     map[string]int
	held          bool // the timeline waits for clients
	timelineStart time.Duration
	checks        []*check.Check // the fixture's assertions
	faults        faults
	replay        replay

	tally     *tally.Tally
	recording *record.Recording
	series    *metrics.Session
	sinks     []event.Sink
	event     event.Event // reused by emit
	warnings  []string
	failed    []string // nodes that have crashed or hung

	clock
	mailbox
	now, lag atomic.Int64
	rewiring atomic.Int32 // endpoints that are opening or closing
	closers  []func()
	ending   bool
	stopped  chan struct{} // closed once the loop takes no more work
	ended    chan struct{}
	final    *pb.Session
	failure  error
}

// Start builds and provisions a world, and returns it at time zero. After an error nothing is left running.
func Start(ctx context.Context, c Config) (_ *Session, err error) {
	s := &Session{config: c, byName: map[string]*member{}, tally: tally.New(), stopped: make(chan struct{}), ended: make(chan struct{})}
	s.signal = make(chan struct{}, 1)
	defer func() {
		if err = errors.Join(err, recovered(recover(), c.Log)); err != nil {
			s.release()
		}
	}()
	flash, err := s.readSpec(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.build(ctx, flash); err != nil {
		return nil, err
	}
	if err := s.setPacing(s.spec.GetPacing().GetClock(), s.spec.GetPacing().GetSpeed()); err != nil {
		return nil, err
	}
	rigs, err := s.provisionAll(ctx)
	if err != nil {
		return nil, err
	}
	for i, m := range s.members {
		m.station.PowerOn(rigs[i])
	}
	s.warnings = slices.Concat(s.fixture.GetWarnings(), s.replay.warnings())
	if err := s.record(); err != nil {
		return nil, err
	}
	for _, m := range s.members {
		s.emit(event.Event{Kind: event.Joined, Node: m.id(), Spec: m.spec.Node})
	}
	for _, m := range s.members {
		m.started()
	}
	s.scheduleFaults(true)
	if s.held = s.spec.GetWaitAttach() || s.fixture.GetWaitAttach(); !s.held {
		s.startTimeline()
	}
	s.anchor()
	go s.run()
	return s, nil
}

// build makes the world and its members, none of them powered yet.
func (s *Session) build(ctx context.Context, flash map[string][]byte) (err error) {
	f := s.fixture
	if s.protocol, err = protocols.Lookup(f.GetProtocol()); err != nil {
		return err
	}
	if s.geography, err = fixtures.NewGeography(f, s.spec.GetTerrain()); err != nil {
		return err
	}
	s.firmware = newFirmware(s.config.Library, f, s.spec)
	for _, n := range f.GetNodes() {
		if err := s.firmware.pin(ctx, n); err != nil {
			return err
		}
	}
	if s.spec.GetKeepState() {
		s.storage, err = s.config.NodeFS.Keep(nodefs.Owner{Fixture: f.GetName(), Key: s.spec.GetStateKey(), Seed: f.GetSeed(), Firmware: s.firmware.choice()}, s.spec.GetFresh())
	} else {
		s.storage = s.config.NodeFS.Fresh(s.config.ID, flash)
	}
	if err != nil {
		return err
	}
	s.mesh = s.protocol.NewMesh(f.GetSeed())
	s.world = engine.New(engine.Config{Events: airEvents{s}, Medium: s.geography, Capture: rf.DB(f.GetAir().GetCaptureDb())})
	for _, n := range f.GetNodes() {
		m, err := s.newMember(n)
		if err != nil {
			return err
		}
		s.admit(m)
	}
	return s.checkTimeline()
}

// record starts the recording, and the other readers of the event stream.
func (s *Session) record() (err error) {
	origin := s.origin()
	if s.recording, err = s.config.Recordings.Create(origin, s.Now); err != nil {
		return err
	}
	s.series = s.config.Metrics.Session(origin, func() metrics.State {
		return metrics.State{Now: s.Now(), Lag: s.Lag(), RecordingFailed: s.recording.Err() != nil}
	})
	s.sinks = []event.Sink{s.tally, s.recording, s.series}
	return nil
}

// ID returns the session's id, which also names its recording.
func (s *Session) ID() string { return s.config.ID }

// Now returns the simulated time, a moment ago at most.
func (s *Session) Now() time.Duration { return time.Duration(s.now.Load()) }

// Lag returns how far a paced clock is behind the wall clock.
func (s *Session) Lag() time.Duration { return time.Duration(s.lag.Load()) }

// Ended is closed once the session has let go of everything.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// End stops the session, waits for that, and returns its last state. It may be called again.
// The error is what ended the session by itself, if something did.
func (s *Session) End() (*pb.Session, error) {
	s.post(func() { s.ending = true })
	<-s.ended
	return s.final, s.failure
}

// atEnd has f called as the session ends, before its nodes stop.
func (s *Session) atEnd(f func()) { s.closers = append(s.closers, f) }

// release stops every process, closes every endpoint and file, and unlocks the storage.
// It works on a session that is half built, or that has panicked.
func (s *Session) release() {
	close(s.stopped)
	defer close(s.ended)
	steps := s.closers
	for _, p := range s.served {
		steps = append(steps, p.close)
	}
	for _, m := range s.members {
		steps = append(steps, m.shutDown)
	}
	for _, p := range s.served {
		steps = append(steps, func() { <-p.idle })
	}
	if s.storage != nil {
		steps = append(steps, func() { s.warnOf(s.storage.Close()) })
	}
	if s.recording != nil {
		steps = append(steps, s.series.Close, s.closeRecording)
	}
	for _, step := range steps {
		func() {
			defer func() { s.failure = errors.Join(s.failure, recovered(recover(), s.config.Log)) }()
			step()
		}()
	}
}

func (s *Session) closeRecording() {
	if err := s.recording.Close(s.final); err != nil && s.final != nil {
		s.final.RecordingError = text.Valid(err.Error())
	}
}

func (s *Session) errEnded() error {
	if s.failure != nil {
		return fmt.Errorf("session %s has ended: %w", s.ID(), s.failure)
	}
	return apierr.Unavailable.Errorf("session %s has ended", s.ID())
}
