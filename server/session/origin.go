package session

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// defaultEpoch is in the past, so that an app can set a node's clock, and after the date that builds boot with.
const defaultEpoch = "2026-09-01T00:00:00Z"

// readSpec settles the fixture, the seed and the epoch. For a replay it returns the flash to start from.
func (st *State) readSpec(ctx context.Context) (flash map[string][]byte, err error) {
	st.spec = codec.CloneSharing(cmp.Or(st.config.Spec, &pb.SessionSpec{}), "definition") // Resolve copies that
	if step := st.spec.GetLockstep().AsDuration(); step < 0 || step%time.Millisecond != 0 || step > time.Second {
		return nil, apierr.Invalid.Errorf("lockstep %v is not a whole number of milliseconds up to 1s", step)
	}
	if st.spec.GetReplay() != nil {
		flash, err = st.readReplay(ctx)
	} else {
		err = st.readFixture()
	}
	if err != nil {
		return nil, err
	}
	st.spec.Definition, st.spec.Text = nil, ""
	if st.epoch, err = parseEpoch(st.fixture.GetEpoch()); err != nil {
		return nil, err
	}
	st.fixture.Epoch = st.epoch.Format(time.RFC3339)
	return flash, nil
}

// fitEpoch moves a date that no one has stated past the first that the session's builds take.
// The margin leaves their nodes a past, and is short so that a build made today does not start tomorrow.
func (st *State) fitEpoch(earliest time.Time) {
	if st.dateOpen && st.epoch.Before(earliest) {
		st.epoch = earliest.Add(3 * time.Hour)
		st.fixture.Epoch = st.epoch.Format(time.RFC3339)
	}
}

// fixtureOf returns a spec's fixture as it is written, without its defaults.
func fixtureOf(spec *pb.SessionSpec) (*pb.Fixture, error) {
	switch f := spec.GetDefinition(); {
	case f != nil && spec.GetText() != "":
		return nil, apierr.Invalid.Errorf("give a fixture as definition or as text, not both")
	case f != nil:
		return f, nil
	case spec.GetText() != "":
		return fixtures.Parse(cmp.Or(spec.GetFixture(), "fixture"), []byte(spec.GetText()))
	}
	return fixtures.Shipped(cmp.Or(spec.GetFixture(), fixtures.Default))
}

func (st *State) readFixture() error {
	f, err := fixtureOf(st.spec)
	if err != nil {
		return err
	}
	if st.fixture, err = fixtures.Resolve(f); err != nil {
		return err
	}
	if err := st.readSuitePlan(); err != nil {
		return err
	}
	if st.spec.Seed != nil {
		st.fixture.Seed = st.spec.GetSeed()
	}
	fallback := defaultEpoch
	if st.spec.GetLive() {
		fallback = "now"
	}
	st.dateOpen = st.spec.GetEpoch() == "" && st.fixture.GetEpoch() == ""
	st.fixture.Epoch = cmp.Or(st.spec.GetEpoch(), st.fixture.GetEpoch(), fallback)
	return nil
}

func parseEpoch(text string) (time.Time, error) {
	if text == "now" {
		return justBeforeNow(), nil
	}
	epoch, err := time.Parse(time.RFC3339, text)
	if err != nil || epoch.Unix() <= 0 || epoch.Year() > 2100 {
		return epoch, apierr.Invalid.Errorf(
			"epoch %q is neither `now` nor a time from 1970 to 2100 such as %s",
			text,
			defaultEpoch,
		)
	}
	return epoch.UTC().Truncate(time.Second), nil
}

// origin is what a recording needs, besides the journal, to give this run again.
func (st *State) origin() *pb.Origin {
	return &pb.Origin{
		Session:  st.config.ID,
		Fixture:  st.fixture,
		Spec:     st.spec,
		Firmware: st.Roster.Runs(),
		Builds:   st.Roster.Firmware.Builds(),
		Flash:    st.storage.Initial(),
		Started:  timestamppb.Now(),
		Version:  st.config.Version,

		AirVersion: engine.AirVersion,
	}
}
