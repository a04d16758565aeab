package session

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault/scheduler"
	"github.com/meshbenchd/meshbench/server/metrics"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/record"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster"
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
	// Scraped is whether anything can read Metrics. If not, the session does not count for them.
	Scraped bool
	// PortDir holds the stable paths of serial endpoints.
	PortDir string
	// Attachments are features that the session knows nothing of. Each is called before time zero.
	Attachments []func(*State)
	// Progress, if set, is told as nodes start, one call at a time.
	Progress func(started, total int)
	Log      *slog.Logger
}

// State is the parts of a session. It belongs to the session's loop, as does all that it leads to but Session.
type State struct {
	Session *Session
	Loop    *clock.Loop
	Events  *event.Stream
	Tally   *tally.Tally
	Roster  *roster.Roster
	Links   *applink.Links
	Faults  *scheduler.Scheduler

	config    Config
	spec      *pb.SessionSpec
	fixture   *pb.Fixture
	epoch     time.Time // at the start; the roster has the present one
	dateOpen  bool      // no one has stated it, and no node has been served
	storage   *nodefs.Storage
	recording *record.Recording
	series    *metrics.Session
	replay    replay

	held          bool // the timeline waits for clients
	timelineStart time.Duration
	checks        []*check.Check // the fixture's assertions
	timeline      check.Timeline
	history       *check.History

	drawn []string // the ids of the suite plan's faults
	// supervised has the nodes whose apps must keep running.
	supervised []int32
	exits      []appExit
	// firstDeath also knows of those that died before they were ready.
	firstDeath string

	attached []Attachment
}

// Attachment is a feature that has state or inputs of its own in a session.
type Attachment interface {
	// Apply applies a journaled input, or reports false for one that is not its own.
	Apply(in *pb.Input, done Result) bool
	// Close is called as the session ends, before its nodes stop.
	Close()
}

// Attach adds an Attachment.
func (st *State) Attach(a Attachment) { st.attached = append(st.attached, a) }

// Attached returns the Attachment of that type, which one of Config.Attachments must have added.
func Attached[A Attachment](st *State) A {
	i := slices.IndexFunc(st.attached, func(a Attachment) bool {
		_, is := a.(A)
		return is
	})
	return st.attached[i].(A)
}

func newState(c Config) *State {
	st := &State{config: c, Tally: tally.New()}
	st.Loop = clock.New(world{st})
	st.Events = event.NewStream(st.Now, c.Log)
	return st
}

// Now returns the simulated time.
func (st *State) Now() time.Duration { return st.Roster.World.Now() }

// start takes the session to time zero.
func (st *State) start(ctx context.Context) error {
	flash, err := st.readSpec(ctx)
	if err != nil {
		return err
	}
	if err := st.build(ctx, flash); err != nil {
		return err
	}
	if err := st.checkTimeline(); err != nil {
		return err
	}
	if err := st.Loop.Pace(st.spec.GetPacing().GetClock(), st.spec.GetPacing().GetSpeed()); err != nil {
		return err
	}
	if err := st.Roster.Provision(ctx, st.config.Progress); err != nil {
		return err
	}
	if err := st.record(); err != nil {
		return err
	}
	for _, attach := range st.config.Attachments {
		attach(st)
	}
	st.Roster.Start()
	st.planTimeline()
	st.Faults.Schedule(true)
	st.timeline.Awaits = st.awaited()
	st.held = st.timeline.Awaits != pb.Milestone_MILESTONE_UNSPECIFIED
	if !st.held {
		st.startTimeline()
	}
	return nil
}

// build makes the parts, with no node powered yet.
func (st *State) build(ctx context.Context, flash map[string][]byte) (err error) {
	f := st.fixture
	c := roster.Config{
		Fixture: f, Firmware: backends.NewChooser(st.config.Library, f, st.spec),
		Loop: st.Loop, Events: st.Events, Tally: st.Tally, Journal: st.journal,
	}
	if c.Protocol, err = protocols.Lookup(f.GetProtocol()); err != nil {
		return err
	}
	if c.Geography, err = fixtures.NewGeography(f, st.spec.GetTerrain()); err != nil {
		return err
	}
	for _, n := range f.GetNodes() {
		if err := c.Firmware.Pin(ctx, n); err != nil {
			return err
		}
	}
	st.fitEpoch(c.Firmware.EarliestDate())
	c.Epoch = st.epoch
	if st.storage, err = st.openStorage(c.Firmware.Choice(), flash); err != nil {
		return err
	}
	c.Storage = st.storage
	if st.Roster, err = roster.New(c); err != nil {
		return err
	}
	st.Links = applink.New(applink.Config{
		Roster: st.Roster, Dir: st.config.PortDir, Session: st.config.ID,
		Input: st.InputNow, Served: func() { st.Faults.StartOverdue() }, Progressed: st.appProgressed,
	})
	st.Faults = scheduler.New(st.Roster, st.Links, &st.timeline)
	return nil
}

func (st *State) openStorage(firmware string, flash map[string][]byte) (*nodefs.Storage, error) {
	if !st.spec.GetKeepState() {
		return st.config.NodeFS.Fresh(st.config.ID, flash), nil
	}
	owner := nodefs.Owner{
		Fixture: st.fixture.GetName(), Key: st.spec.GetStateKey(), Seed: st.fixture.GetSeed(), Firmware: firmware,
	}
	return st.config.NodeFS.Keep(owner, st.spec.GetFresh())
}

// record starts the recording, and the other readers of the event stream.
func (st *State) record() error {
	origin, s := st.origin(), st.Session
	recording, err := st.config.Recordings.Create(origin, s.Now)
	if err != nil {
		return err
	}
	st.recording = recording
	st.series = st.config.Metrics.Session(origin, func() metrics.State {
		state := metrics.State{Now: s.Now(), Lag: s.Lag(), RecordingFailed: recording.Err() != nil}
		state.Expected, state.AcksExpected = st.Tally.Expected()
		state.Headroom = st.Roster.Headroom()
		return state
	})
	st.history = check.NewHistory(&st.Tally.Ledger)
	st.Events.Add(st.Tally, st.history, &st.timeline, st.recording)
	if st.config.Scraped {
		st.Events.Add(st.series)
	}
	return nil
}

// release lets go of everything, also of a session that is half built or has panicked. It gives each step to try.
func (st *State) release(final *pb.Session, try func(step func())) {
	for _, a := range st.attached {
		try(a.Close)
	}
	if st.Links != nil {
		try(st.Links.Close)
	}
	try(st.Loop.FinishTasks)
	if st.Roster != nil {
		st.Roster.ShutDown(try)
	}
	if st.storage != nil {
		try(func() { st.closeStorage(final) })
	}
	if st.recording != nil {
		try(st.series.Close)
		try(func() { st.closeRecording(final) })
	}
}

func (st *State) closeStorage(final *pb.Session) {
	if err := st.storage.Close(); err != nil {
		st.config.Log.Warn("closing the nodes' storage", "error", err)
		if final != nil {
			final.Warnings = append(final.Warnings, text.Valid(err.Error()))
		}
	}
}

func (st *State) closeRecording(final *pb.Session) {
	if err := st.recording.Close(final); err != nil && final != nil {
		final.RecordingError = text.Valid(err.Error())
	}
}

// world is the state as its loop runs it: the engine's world, and in a replay the journal's inputs.
type world struct{ *State }

func (w world) Next() time.Duration {
	next := w.Roster.World.Next()
	if w.replay.running() {
		return min(next, max(w.replay.due(), w.Now()))
	}
	return next
}

func (w world) RunTo(t time.Duration) {
	for w.replay.next != nil && replayTime(w.replay.next) <= t {
		w.replayNext()
	}
	w.Roster.World.RunUntil(t)
	w.stopAtEnd()
	w.Events.Settle()
}

// Until calls check now, after each instant with an event of these kinds, and with last set once limit
// has passed. The function that it returns stops that.
func (st *State) Until(limit time.Duration, kinds []event.Kind, check func(last bool)) (stop func()) {
	last := limit == 0
	watch := st.Events.Watch(kinds, func() { check(last) })
	check(last)
	if last {
		return watch.Stop
	}
	timer := st.Roster.World.After(limit, func() {
		last = true
		watch.Force() // so that the whole of the last instant counts
	})
	return func() {
		timer.Stop()
		watch.Stop()
	}
}
