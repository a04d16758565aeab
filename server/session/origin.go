package session

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// defaultEpoch is in the past, so that an app can set a node's clock, and after the date that builds boot with.
const defaultEpoch = "2026-09-01T00:00:00Z"

// readSpec settles the fixture, the seed and the epoch. For a replay it returns the flash to start from.
func (s *Session) readSpec(ctx context.Context) (flash map[string][]byte, err error) {
	s.spec = proto.CloneOf(cmp.Or(s.config.Spec, &pb.SessionSpec{}))
	if step := s.spec.GetLockstep().AsDuration(); step < 0 || step%time.Millisecond != 0 || step > time.Second {
		return nil, apierr.Invalid.Errorf("lockstep %v is not a whole number of milliseconds up to 1s", step)
	}
	if s.spec.GetReplay() != nil {
		flash, err = s.readReplay(ctx)
	} else {
		err = s.readFixture()
	}
	if err != nil {
		return nil, err
	}
	s.spec.Definition, s.spec.Text = nil, ""
	if s.epoch, err = parseEpoch(s.fixture.GetEpoch()); err != nil {
		return nil, err
	}
	s.fixture.Epoch = s.epoch.Format(time.RFC3339)
	return flash, nil
}

func (s *Session) readFixture() (err error) {
	f := s.spec.GetDefinition()
	switch {
	case f != nil && s.spec.GetText() != "":
		return apierr.Invalid.Errorf("give a fixture as definition or as text, not both")
	case s.spec.GetText() != "":
		f, err = fixtures.Parse(cmp.Or(s.spec.GetFixture(), "fixture"), []byte(s.spec.GetText()))
	case f == nil:
		f, err = fixtures.Shipped(cmp.Or(s.spec.GetFixture(), fixtures.Default))
	}
	if err != nil {
		return err
	}
	if s.fixture, err = fixtures.Resolve(f); err != nil {
		return err
	}
	if s.spec.Seed != nil {
		s.fixture.Seed = s.spec.GetSeed()
	}
	fallback := defaultEpoch
	if s.spec.GetLive() {
		fallback = "now"
	}
	s.fixture.Epoch = cmp.Or(s.spec.GetEpoch(), s.fixture.GetEpoch(), fallback)
	return nil
}

func parseEpoch(text string) (time.Time, error) {
	if text == "now" {
		// Just before now: firmware refuses to set its clock back, and apps set it as they connect.
		return time.Now().UTC().Add(-2 * time.Second).Truncate(time.Second), nil
	}
	epoch, err := time.Parse(time.RFC3339, text)
	if err != nil || epoch.Unix() <= 0 || epoch.Year() > 2100 {
		return epoch, apierr.Invalid.Errorf("epoch %q is neither `now` nor a time from 1970 to 2100 such as %s", text, defaultEpoch)
	}
	return epoch.UTC().Truncate(time.Second), nil
}

// origin is what a recording needs, besides the journal, to give this run again.
func (s *Session) origin() *pb.Origin {
	return &pb.Origin{
		Session:  s.ID(),
		Fixture:  s.fixture,
		Spec:     s.spec,
		Firmware: s.describeFirmware(),
		Builds:   s.firmware.builds(),
		Flash:    s.storage.Initial(),
		Started:  timestamppb.Now(),
		Version:  s.config.Version,
	}
}
