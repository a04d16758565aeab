package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
)

// readReplay takes the fixture, the settings and the journal from a recording, and returns its starting flash.
func (s *Session) readReplay(ctx context.Context) (flash map[string][]byte, err error) {
	asked := s.spec
	if s.original, err = s.config.Recordings.Open(asked.GetReplay().GetRecording()); err != nil {
		return nil, err
	}
	// A query's window ends where the recording does, also if its daemon was killed.
	last, err := s.original.Events(ctx, &pb.Query{Max: 1})
	if err != nil {
		return nil, err
	}
	s.originalEnd = last.GetWindow().GetEnd().AsDuration()
	origin, until := s.original.Origin(), cmp.Or(asked.GetReplay().GetUntil(), last.GetWindow().GetEnd())
	if until.AsDuration() > s.originalEnd {
		return nil, apierr.Invalid.Errorf("recording %s ends at %v, before %v", origin.GetSession(), s.originalEnd, until.AsDuration())
	}
	for in, err := range s.original.Journal() {
		if err != nil {
			return nil, err
		}
		if in.GetAt().AsDuration() > until.AsDuration() {
			break
		}
		if in.GetHardware() != "" {
			return nil, apierr.State.Errorf("recording %s had a real radio attached from %v on, so it cannot be run again", origin.GetSession(), in.GetAt().AsDuration())
		}
		s.replay = append(s.replay, in)
	}
	s.spec = proto.CloneOf(cmp.Or(origin.GetSpec(), &pb.SessionSpec{}))
	s.spec.Replay, s.spec.Firmware, s.spec.Pacing = asked.GetReplay(), asked.GetFirmware(), asked.GetPacing()
	s.spec.KeepState, s.spec.Fresh = false, false
	if s.fixture, err = fixtures.Resolve(origin.GetFixture()); err != nil {
		return nil, err
	}
	s.fixture.Duration = until
	return origin.GetFlash(), nil
}

// replayTime is when a replay acts on an input. A node is doomed just before it failed.
func replayTime(in *pb.Input) time.Duration {
	if in.GetFailed() != nil {
		return in.GetAt().AsDuration() - 1
	}
	return in.GetAt().AsDuration()
}

func (s *Session) replayNext() {
	in := s.replay[0]
	s.replay = s.replay[1:]
	s.world.RunUntil(replayTime(in))
	if failed := in.GetFailed(); failed == nil {
		s.input(in, ignore)
	} else if m := s.byName[failed.GetNode()]; m != nil {
		m.station.Doom(errors.New(failed.GetReason()))
	}
}

// Verify compares a replay, as far as it has run, with its recording.
func (s *Session) Verify(ctx context.Context, _ *pb.VerifyRequest) (*pb.VerifyResponse, error) {
	if s.original == nil {
		return nil, apierr.State.Errorf("session %s is not a replay, so there is nothing to compare it with", s.ID())
	}
	now, err := s.Describe(ctx, nil)
	if err != nil {
		return nil, err
	}
	info, err := s.original.Info()
	if err != nil {
		return nil, err
	}
	v := &pb.VerifyResponse{
		Original: s.original.ID(), Recording: s.ID(), Now: now.GetNow(), Firmware: now.GetFirmware(), Digest: now.GetDigest(), AppDigest: now.GetAppDigest(),
	}
	then := info.GetFinal()
	whole := then != nil && proto.Equal(then.GetNow(), now.GetNow())
	if v.Same = whole && then.GetDigest() == now.GetDigest() && then.GetAppDigest() == now.GetAppDigest(); v.Same {
		return v, nil
	}
	v.Difference, err = record.FirstDifference(ctx, s.original, s.recording, min(now.GetNow().AsDuration(), s.originalEnd))
	if whole && v.Difference == "" {
		v.Difference = fmt.Sprintf("recorded: digest %s, app digest %s\nNo record shows where: it may have been trimmed.", then.GetDigest(), then.GetAppDigest())
	}
	v.Same = v.Difference == ""
	return v, err
}
