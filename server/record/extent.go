package record

import (
	"context"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
)

// Extent is how much of a session can be run again, and what there is to compare that with.
type Extent struct {
	// End is as far as the journal goes.
	End time.Duration
	// Cut says where and why the journal ends, if the session went on. It may then lack some inputs of its last instant.
	Cut string
	// Complete is the last instant of which the journal and the records have everything: End, or the one before.
	Complete time.Duration
	// Digest and AppDigest are the session's at the journal's end, or empty if they are not known.
	Digest, AppDigest string
	// TrimmedUntil is the time of the last record that was trimmed, or 0.
	TrimmedUntil time.Duration
	// Damage says what is wrong with the recording.
	Damage []string
}

// Extent describes the recording as it is now. It works on one that stopped early, or whose daemon was killed,
// and fails if what the session started from or learnt is damaged.
func (r *Recording) Extent(ctx context.Context) (Extent, error) {
	v, err := r.view(ctx)
	if err != nil {
		return Extent{}, err
	}
	if r.originFlaw != nil {
		return Extent{}, damaged(r.dir, originFile, r.originFlaw)
	}
	if flaw := v.flaws[factsFile]; flaw != nil { // it may have said where the journal ends
		return Extent{}, damaged(r.dir, factsFile, flaw)
	}
	e := Extent{End: v.clock, TrimmedUntil: v.kept.at, Damage: v.damage()}
	ended := false
	switch end := v.journalEnd; {
	case end != nil:
		e.End, e.Cut, e.Digest, e.AppDigest = time.Duration(end.At), end.Reason, end.Digest, end.AppDigest
	case v.failure != nil && v.end.cursor == 0:
		return Extent{}, v.failure
	case v.failure != nil: // inputs are written before the records that follow them
		e.End, e.Cut = v.end.at, text.Valid(v.failure.Error())
	case v.final != nil && v.final.GetNow().AsDuration() == e.End:
		e.Digest, e.AppDigest, ended = v.final.GetDigest(), v.final.GetAppDigest(), true
	}
	e.Complete = e.End
	if !ended {
		e.Complete--
	}
	return e, nil
}
