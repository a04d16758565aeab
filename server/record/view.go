package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// view is a recording as it stood when a query began. One goroutine uses it.
// Its kept moves on if a segment is trimmed while it is read.
type view struct {
	*Recording
	audit
	ctx        context.Context
	clock      time.Duration // the simulated time
	live       bool
	failure    error
	final      *pb.Session // nil unless the session has ended
	nodes      []*pb.Node
	marks      []*pb.StoredFact_Mark
	settings   []*pb.StoredFact_Settings
	pathLosses []*pb.StoredPathLoss

	journalEnd *pb.StoredFact_JournalEnd // nil if the journal has had room
}

func (r *Recording) view(ctx context.Context) (*view, error) {
	if _, err := r.protocol(); err != nil {
		return nil, err
	}
	v := &view{Recording: r, ctx: ctx}
	info, written, err := v.readState()
	if err != nil {
		return nil, err
	}
	v.audit, err = r.auditor.audit(ctx, info, v.live, written)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, v.gone()
	} else if err != nil {
		return nil, err
	}
	v.clock = max(v.clock, v.end.at)

	r.mu.Lock()
	defer r.mu.Unlock()
	err = r.readFacts()
	v.nodes, v.marks, v.journalEnd = r.facts.nodes, r.facts.marks, r.facts.journalEnd
	v.settings, v.pathLosses = r.facts.settings, r.facts.pathLosses
	return v, err
}

// readState finds how far the session has come. If this process is writing it, or had to stop, it returns where
// the records end.
func (v *view) readState() (info summary, written *position, err error) {
	if v.writer == nil {
		v.live = isLocked(v.dir) // asked first: what a dead session wrote is then all there
	} else {
		v.clock, written = v.now(), new(position)
		*written, v.live = v.writer.flush()
		v.failure = v.writer.err()
		info = summary{Recording: &pb.Recording{Format: v.format}, dir: v.dir}
		switch {
		case v.failure != nil && written.cursor == 0:
			return info, nil, v.failure
		case v.failure != nil:
			info.Failure = v.failure.Error()
			return info, written, nil
		case v.live:
			return info, written, nil
		}
	}
	if info, err = v.readInfo(); err != nil {
		return info, nil, err
	}
	v.final, v.failure = info.Final, failureOf(info.Recording)
	v.clock = max(v.clock, v.final.GetNow().AsDuration())
	return info, nil, nil
}

// lose notes that the records before a position are gone.
func (v *view) lose(before position) {
	if before.cursor > v.kept.cursor {
		v.kept = before
	}
}

// endOf returns where a segment's sound records end.
func (v *view) endOf(segment int) position { return v.ends[segment] }

// scan visits in order the records after one cursor and up to another, until visit returns false.
// The row is valid during the visit.
func (v *view) scan(after, upTo uint64, visit func(*row) bool) error {
	more := true
	for i := 0; i < len(v.starts) && more; i++ {
		if v.starts[i].cursor >= upTo || v.endOf(i).cursor <= after {
			continue
		}
		err := v.scanSegment(i, after, min(upTo, v.endOf(i).cursor), func(r *row) bool {
			more = visit(r)
			return more
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scanSegment is scan within one segment.
func (v *view) scanSegment(segment int, after, upTo uint64, visit func(*row) bool) error {
	if err := v.ctx.Err(); err != nil {
		return err
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	name := segmentFile(v.starts[segment].cursor)
	whole, _, err := v.read(buffer, name)
	if errors.Is(err, fs.ErrNotExist) {
		v.lose(v.endOf(segment))
		return nil
	} else if err != nil {
		return err
	}
	_, data, _ := nextDelimited(whole) // the header
	r := row{cursor: v.starts[segment].cursor}
	for r.cursor < upTo {
		before := whole[:len(whole)-len(data)]
		raw, rest, ok := nextDelimited(data)
		data = rest
		r.cursor++
		if !ok || r.cursor > after && (!r.parse(raw) || !r.findTail(before)) {
			v.auditor.forget()
			return damaged(v.dir, name, fmt.Errorf("record %d has just changed; ask again", r.cursor))
		}
		if r.cursor > after && !visit(&r) {
			return nil
		}
	}
	return nil
}

// name returns a node's name, or "" for none.
func (v *view) name(node int32) string {
	if node < 0 || int(node) >= len(v.nodes) {
		return ""
	}
	return v.nodes[node].GetName()
}

// numbers returns the numbers of the nodes that have had a name, or nil for "".
func (v *view) numbers(name string) ([]int32, error) {
	if name == "" {
		return nil, nil
	}
	var found []int32
	for i, n := range v.nodes {
		if n.GetName() == name {
			found = append(found, int32(i))
		}
	}
	if found != nil {
		return found, nil
	}
	names := make([]string, len(v.nodes))
	for i, n := range v.nodes {
		names[i] = n.GetName()
	}
	return nil, apierr.NotFound.Errorf(
		"recording %q has no node %q%s",
		v.ID(),
		name,
		apierr.Suggest(name, slices.Values(names)),
	)
}
