package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/record"
)

// replay is a recording that a session runs again. The zero value is none, and has no inputs.
type replay struct {
	original *record.Recording
	extent   record.Extent
	until    time.Duration

	journal *record.Journal
	next    *pb.Input // nil once there are no more
	failure error     // why the journal could not be read on

	reached bool // the clock has come to until
	held    bool // it stands at the recording's end, and nothing has changed the world since
}

// open checks that a recording can be run again as far as is asked, and reads its first input.
func (r *replay) open(ctx context.Context, recordings *record.Store, asked *pb.Replay) (err error) {
	if r.original, err = recordings.Open(asked.GetRecording()); err != nil {
		return err
	}
	r.original.Touch() // so that the replay's own recording does not push it out
	if r.extent, err = r.original.Extent(ctx); err != nil {
		return err
	}
	r.until = r.extent.End
	if asked.GetUntil() != nil {
		r.until = asked.GetUntil().AsDuration()
	}
	switch {
	case r.until < 0:
		return apierr.Invalid.Errorf("until %v is before time zero", r.until)
	case r.until > r.extent.End && r.extent.Cut != "":
		return apierr.Invalid.Errorf(
			"recording %s cannot be replayed as far as %v: %s",
			r.original.ID(),
			r.until,
			r.extent.Cut,
		)
	case r.until > r.extent.End:
		return apierr.Invalid.Errorf("recording %s ends at %v, before %v", r.original.ID(), r.extent.End, r.until)
	}
	if err := r.check(ctx); err != nil {
		return err
	}
	r.rewind()
	return r.failure
}

// check reads the inputs once, so that a replay that cannot finish does not start.
func (r *replay) check(ctx context.Context) error {
	var at time.Duration
	for r.rewind(); r.next != nil && ctx.Err() == nil; r.advance() {
		at = r.next.GetAt().AsDuration()
		if r.next.GetHardware() != "" {
			return apierr.State.Errorf(
				"recording %s had a real radio attached from %v on, so it cannot be run again",
				r.original.ID(),
				at,
			)
		}
	}
	if r.failure != nil && at > 0 {
		return fmt.Errorf("%w; it can still be replayed until a time before %v", r.failure, at)
	}
	return cmp.Or(r.failure, ctx.Err())
}

func (r *replay) rewind() {
	r.journal, r.failure = r.original.Journal()
	if r.failure == nil {
		r.advance()
	}
}

func (r *replay) advance() {
	r.next, r.failure = r.journal.Next()
	if r.next.GetAt().AsDuration() > r.until {
		r.next = nil
	}
}

// byDigest reports whether the recording has the digests that a replay must have at some time.
func (r *replay) byDigest(at time.Duration) bool { return at == r.extent.End && r.extent.Digest != "" }

// warnings says where the replay, or the comparison, covers less than the user may think.
func (r *replay) warnings(version string) (warnings []string) {
	if r.original == nil {
		return nil
	}
	id := r.original.ID()
	if change := r.versionChange(version); change != "" {
		warnings = append(warnings, change)
	}
	for _, flaw := range r.extent.Damage {
		warnings = append(warnings, fmt.Sprintf("recording %s is damaged: %s", id, flaw))
	}
	if r.extent.Cut != "" && r.until == r.extent.End {
		warnings = append(warnings, fmt.Sprintf("session %s went on after this replay's end: %s", id, r.extent.Cut))
	}
	if trimmed := r.extent.TrimmedUntil; trimmed > 0 && !r.byDigest(r.until) {
		warnings = append(warnings, fmt.Sprintf("the records of %s were trimmed, "+
			"so the replay is not compared with it up to %v", id, min(trimmed, r.until)))
	}
	return warnings
}

// versionChange says that another meshbench made the recording, or returns "". It names no cause of a difference:
// one with another radio model may have had other built-in nodes and drivers too.
func (r *replay) versionChange(version string) string {
	origin := r.original.Origin()
	made := fmt.Sprintf("recording %s was made by meshbench %s", r.of(), origin.GetVersion())
	switch {
	case origin.GetAirVersion() != engine.AirVersion:
		return made + ", whose radio model was not this one's, so a difference may be meshbench's own; " +
			"record the run again"
	case origin.GetVersion() != version:
		return fmt.Sprintf("%s, and this is %s, so a difference may be meshbench's own", made, version)
	}
	return ""
}

// of returns the id of the recording, or "" for none.
func (r *replay) of() string {
	if r.original == nil {
		return ""
	}
	return r.original.ID()
}

// running reports whether there is a replay whose end is still to come.
func (r *replay) running() bool { return r.original != nil && !r.reached }

// due returns when the replay next has something to do: an input, or to stop. It is running.
func (r *replay) due() time.Duration {
	if r.next != nil {
		return replayTime(r.next)
	}
	return r.until
}

// stopAtEnd pauses the clock as it comes to the replay's end.
func (st *State) stopAtEnd() {
	if r := &st.replay; r.running() && st.Now() >= r.until {
		r.reached, r.held = true, r.until == r.extent.End
		st.Loop.Pause()
	}
}

// mayRun returns an error if the clock is held at the recording's end.
func (r *replay) mayRun() error {
	if !r.held {
		return nil
	}
	return r.errEnded()
}

func (r *replay) errEnded() error {
	return apierr.State.Errorf("the replay has come to the end of recording %s, at %v; "+
		"serve a node to go on from there", r.of(), r.until)
}

// ErrReplayEnded is the error for a wait that SpanToRun has cut short.
func (st *State) ErrReplayEnded() error { return st.replay.errEnded() }

// SpanToRun returns how much of a wait the clock will run for: a replay stops at its end.
func (st *State) SpanToRun(wait time.Duration) (time.Duration, error) {
	switch {
	case wait == 0:
		return 0, nil
	case st.replay.running():
		return min(wait, st.replay.until-st.Now()), nil
	}
	return wait, st.replay.mayRun()
}

// readReplay takes the fixture, the settings and the journal from a recording, and returns its starting flash.
func (st *State) readReplay(ctx context.Context) (flash map[string][]byte, err error) {
	asked := st.spec
	if err := st.replay.open(ctx, st.config.Recordings, asked.GetReplay()); err != nil {
		return nil, err
	}
	origin := st.replay.original.Origin()
	st.spec = proto.CloneOf(cmp.Or(origin.GetSpec(), &pb.SessionSpec{}))
	st.spec.Replay = &pb.Replay{Recording: st.replay.of(), Until: asked.GetReplay().GetUntil()}
	st.spec.Firmware, st.spec.Pacing, st.spec.Spare = asked.GetFirmware(), asked.GetPacing(), asked.GetSpare()
	st.spec.KeepState, st.spec.Fresh = false, false
	if st.fixture, err = fixtures.Resolve(origin.GetFixture()); err != nil {
		return nil, err
	}
	if origin.GetAirVersion() == 0 { // it had no fading, which is the nearest that a replay can come
		st.fixture.Air.FadingDb = new(0.0)
	}
	st.fixture.Duration = durationpb.New(st.replay.until)
	return origin.GetFlash(), nil
}

// replayTime is when a replay acts on an input. A node is set to fail just before it did.
func replayTime(in *pb.Input) time.Duration {
	if in.GetFailed() != nil {
		return in.GetAt().AsDuration() - 1
	}
	return in.GetAt().AsDuration()
}

func (st *State) replayNext() {
	in := st.replay.next
	st.replay.advance()
	if st.replay.failure != nil {
		st.Events.Warn(event.NoNode, "the replay has no inputs after %v: %v", in.GetAt().AsDuration(), st.replay.failure)
	}
	st.Roster.World.RunUntil(replayTime(in))
	if failed := in.GetFailed(); failed == nil {
		_ = st.InputNow(in) // what it came to is in the events
	} else if n := st.Roster.Named(failed.GetNode()); n != nil {
		n.Station().FailAtWake(errors.New(failed.GetReason()))
	}
}

// IsReplay reports whether the session runs a recording again.
func (st *State) IsReplay() bool { return st.replay.original != nil }
