package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/record"
)

// Verify compares a replay, as far as it has run, with its recording.
func (s *Session) Verify(ctx context.Context, _ *pb.VerifyRequest) (*pb.VerifyResponse, error) {
	var r replay
	v := &pb.VerifyResponse{Recording: s.id}
	now, err := Call(ctx, s, func(st *State) (*pb.Session, error) {
		if !st.IsReplay() {
			return nil, apierr.State.Errorf("session %s is not a replay, so there is nothing to compare it with", s.id)
		}
		r, v.Warnings = st.replay, st.replay.warnings(st.config.Version)
		return st.describe(), r.failure
	})
	if err != nil {
		return nil, err
	}
	v.Original, v.Now, v.Firmware = r.of(), now.GetNow(), now.GetFirmware()
	v.Digest, v.AppDigest = now.GetDigest(), now.GetAppDigest()
	if v.Verdicts, err = r.original.Verdicts(); err != nil {
		return nil, err
	}
	v.Same, v.Difference, err = r.compare(ctx, s.recording, now)
	return v, err
}

// compare reports whether the runs are the same, and the first difference. It has none if nothing could be compared.
func (r *replay) compare(ctx context.Context, own *record.Recording, now *pb.Session) (bool, string, error) {
	then, at := r.extent, now.GetNow().AsDuration()
	if r.byDigest(at) && then.Digest == now.GetDigest() && then.AppDigest == now.GetAppDigest() {
		return true, "", nil
	}
	difference, err := record.FirstDifference(ctx, r.original, own, min(at, r.until, then.Complete))
	if err != nil && !errors.Is(err, record.ErrNothingToCompare) {
		return false, "", err
	}
	if r.byDigest(at) && difference == "" {
		difference = fmt.Sprintf("recorded: digest %s, app digest %s\n"+
			"No record shows where: it may have been trimmed or lost.", then.Digest, then.AppDigest)
	}
	return err == nil && difference == "", difference, nil
}
