package record

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// gather is the least time between two rounds of a follower, so that a busy session is read in batches.
	gather = 10 * time.Millisecond
	// poll is how often a follower looks at a recording that another process writes, or at a clock.
	poll = 100 * time.Millisecond
)

// follower reads a recording in rounds, each from where the last one ended.
type follower struct {
	recording *Recording
	query     *pb.Query
	cursor    uint64
	begun     bool
	notBefore time.Duration // a start that the clock had not reached
	changed   <-chan struct{}

	// Of the current round.
	view    *view
	filter  *filter
	trimmed bool

	told []string // of the damage
}

// follow starts after the query's `after`, or else at its `start`.
func (r *Recording) follow(q *pb.Query) *follower { return &follower{recording: r, query: q} }

// round visits the matches that are new, until visit returns false.
func (f *follower) round(ctx context.Context, visit func(*row) bool) (err error) {
	if w := f.recording.writer; w != nil {
		f.changed = w.change()
	}
	if err := f.open(ctx); err != nil {
		return err
	}
	if f.filter, err = newFilter(f.view, f.query); err != nil {
		return err
	}
	from, stopped := f.cursor, false
	err = f.view.scan(f.cursor, f.view.end.cursor, func(r *row) bool {
		f.trimmed = f.trimmed || f.cursor < f.view.kept.cursor
		f.cursor = r.cursor
		stopped = r.at() >= f.notBefore && f.filter.match(r) && !visit(r)
		return !stopped
	})
	if err != nil || stopped {
		return err
	}
	f.trimmed = f.trimmed || f.cursor < f.view.kept.cursor
	f.cursor = max(from, f.view.end.cursor)
	return f.view.failure
}

func (f *follower) open(ctx context.Context) (err error) {
	f.view, err = f.recording.view(ctx)
	if err != nil || f.begun {
		return err
	}
	f.begun = true
	if f.query.After != nil {
		f.cursor = f.query.GetAfter()
		if f.cursor > f.view.end.cursor {
			return apierr.Invalid.Errorf(
				"cursor %d is past the end of recording %q, which has %d records",
				f.cursor,
				f.view.ID(),
				f.view.end.cursor,
			)
		}
	} else if f.query.GetStart() != "" {
		start, err := f.view.bound("start", f.query.GetStart(), false)
		f.cursor = start.cursor
		if start.at > f.view.clock {
			f.notBefore = start.at
		}
		return err
	}
	return nil
}

// newDamage returns what is wrong with the recording, less what it has returned before.
func (f *follower) newDamage() []string {
	if f.view == nil {
		return nil
	}
	news := slices.DeleteFunc(f.view.damage(), func(flaw string) bool { return slices.Contains(f.told, flaw) })
	f.told = append(f.told, news...)
	return news
}

// await returns when there may be more to read, or when alarm rings.
func (f *follower) await(ctx context.Context, alarm <-chan time.Time) error {
	if f.changed == nil {
		alarm = time.After(poll)
	}
	gathered := time.After(gather)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-alarm:
	case <-f.changed:
		<-gathered
	}
	return nil
}

// Tail answers recorder.tail. It returns nil once the session has ended and all was sent.
func (r *Recording) Tail(ctx context.Context, q *pb.Query, send func(*pb.TailResponse) error) error {
	if q.GetEnd() != "" || q.GetBefore() != 0 {
		return apierr.Invalid.Errorf("a tail has no end or before; it runs until the session ends")
	}
	most, err := limit("max", q.GetMax(), 200, 10_000)
	if err != nil {
		return err
	}
	q = proto.CloneOf(q)
	if q.GetStart() == "" {
		q.Start = "now"
	}
	f, res, size := r.follow(q), &pb.TailResponse{}, 0
	flush := func() error {
		full := res
		full.Cursor, full.Trimmed = f.cursor, f.trimmed
		full.Damage = append(full.Damage, f.newDamage()...)
		res, size, f.trimmed = &pb.TailResponse{}, 0, false
		return send(full)
	}
	for first := true; ; first = false {
		var sendErr error
		err := f.round(ctx, func(r *row) bool {
			record := f.view.record(r, q.GetBrief())
			res.Records, size = append(res.Records, record), size+proto.Size(record)
			if len(res.Records) == most || size > maxAnswer/2 {
				sendErr = flush()
			}
			return sendErr == nil
		})
		res.Damage = f.newDamage()
		if sendErr == nil && (first && err == nil || len(res.Records) > 0 || f.trimmed || len(res.Damage) > 0) {
			sendErr = flush()
		}
		switch {
		case sendErr != nil:
			return sendErr
		case err != nil || !f.view.live:
			return err
		}
		if err := f.await(ctx, nil); err != nil {
			return err
		}
	}
}

// Nudge runs a paused session on by at most a span of simulated time. It reports false if the clock runs by itself.
type Nudge func(ctx context.Context, span time.Duration) (bool, error)

// Wait answers recorder.wait. nudge is nil for a session that this process does not run.
func (r *Recording) Wait(ctx context.Context, req *pb.WaitRequest, nudge Nudge) (*pb.Record, error) {
	timeout := 30 * time.Second
	if req.GetTimeout() != nil {
		timeout = req.GetTimeout().AsDuration()
		if timeout < 0 {
			return nil, apierr.Invalid.Errorf("timeout is %v, and cannot be negative", timeout)
		}
	}
	q := &pb.Query{
		Start:    req.GetStart(),
		Kinds:    req.GetKinds(),
		Node:     req.GetNode(),
		Type:     req.GetType(),
		Contains: req.GetContains(),
		Pattern:  req.GetPattern(),
	}
	if req.GetAfter() != 0 {
		q.After = new(req.GetAfter())
	}
	f, began := r.follow(q), time.Duration(-1)
	for {
		var found *pb.Record
		var foundAt time.Duration
		err := f.round(ctx, func(r *row) bool {
			found, foundAt = f.view.record(r, false), r.at()
			return false
		})
		if err != nil {
			return nil, err
		}
		if began < 0 {
			began = f.view.clock
		}
		waited := f.view.clock - began
		switch {
		case found != nil && foundAt-began <= timeout: // a fast clock may have run past the deadline
			found.Damage = f.view.damage()
			return found, nil
		case !f.view.live && found == nil:
			return nil, apierr.NotFound.Errorf("no record matches%s, and session %q has ended", f.lossNote(), r.ID())
		case waited >= timeout:
			return nil, apierr.Timeout.Errorf("no record matched within %v of simulated time%s", timeout, f.lossNote())
		}
		nudged := false
		if nudge != nil && r.writer != nil { // and not a copy of that session's recording
			// The steps grow, so that a long wait takes few of them, and a short one stops close to its match.
			if nudged, err = nudge(ctx, min(max(poll, waited/16), timeout-waited)); err != nil {
				return nil, err
			}
		}
		if !nudged {
			if err := f.await(ctx, time.After(poll)); err != nil {
				return nil, err
			}
		}
	}
}

func (f *follower) lossNote() (note string) {
	if f.trimmed {
		note = " (some were trimmed before they could be searched)"
	}
	if damage := f.view.damage(); len(damage) > 0 {
		note += " (the recording is damaged: " + strings.Join(damage, "; ") + ")"
	}
	return note
}
