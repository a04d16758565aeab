package record

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// bound is one end of a window.
type bound struct {
	cursor uint64 // how many records come before it
	at     time.Duration
}

// window is a span of a view, with both of its ends included.
type window struct {
	*view
	from, to bound
}

// window resolves the `start` and `end` of a request.
func (r *Recording) window(ctx context.Context, start, end string) (*window, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	w := &window{view: v, to: bound{v.end.cursor, v.clock}}
	if start != "" {
		if w.from, err = v.bound("start", start, false); err != nil {
			return nil, err
		}
	}
	if end != "" {
		if w.to, err = v.bound("end", end, true); err != nil {
			return nil, err
		}
		if w.to.at < w.from.at {
			return nil, apierr.Invalid.Errorf("the window ends at %v, before its start at %v", w.to.at, w.from.at)
		}
	}
	if v.failure != nil && (end == "" || w.to.at >= v.end.at) {
		return nil, apierr.Unavailable.Errorf("%w; a window that ends before then can still be read", v.failure)
	}
	w.to.cursor, w.to.at = max(w.to.cursor, w.from.cursor), max(min(w.to.at, v.clock), w.from.at)
	return w, nil
}

// bound resolves one end of a window. A record at that very time is inside it.
func (v *view) bound(field, text string, isEnd bool) (bound, error) {
	var inclusive int64 // an end lies after the records of its time
	if isEnd {
		inclusive = 1
	}
	if name, ok := strings.CutPrefix(text, "mark:"); ok {
		return v.mark(name, isEnd)
	}
	text = strings.TrimSpace(text)
	if text == "now" {
		return bound{v.end.cursor, v.clock}, nil
	}
	if date, err := time.Parse(time.RFC3339, text); err == nil {
		wall := date.UnixMicro() + inclusive
		b, err := v.seek(func(_ time.Duration, w int64) bool { return w >= wall })
		if b.cursor == v.end.cursor {
			b.at = v.clock
		}
		return b, err
	}
	at, err := codec.ParseDuration(text)
	if err != nil {
		return bound{}, apierr.Invalid.Errorf(
			"%s is %q, which is not a time; use a simulated time (90s), a span back from now (-5m), "+
				"a wall-clock time (2026-09-01T12:00:00Z), mark:NAME or now",
			field,
			text,
		)
	}
	if strings.HasPrefix(text, "-") {
		at = max(v.clock+at, 0)
	}
	b, err := v.seek(func(a time.Duration, _ int64) bool { return a-time.Duration(inclusive) >= at })
	return bound{b.cursor, at}, err
}

func (v *view) mark(name string, isEnd bool) (bound, error) {
	var names []string
	for _, m := range slices.Backward(v.marks) {
		switch {
		case m.Cursor == 0 || m.Cursor > v.end.cursor: // it was set after the view began
		case string(m.Name) != name:
			names = append(names, string(m.Name))
		case isEnd:
			return bound{m.Cursor, time.Duration(m.At)}, nil
		default:
			return bound{m.Cursor - 1, time.Duration(m.At)}, nil
		}
	}
	return bound{}, apierr.NotFound.Errorf(
		"recording %q has no mark %q%s",
		v.ID(),
		name,
		apierr.Suggest(name, slices.Values(names)),
	)
}

// seek returns the place before the first record for which reached holds, with the time of the record
// before. If that may be a trimmed record, it returns the recording's start.
func (v *view) seek(reached func(at time.Duration, wall int64) bool) (bound, error) {
	i := sort.Search(len(v.starts), func(i int) bool { return reached(v.starts[i].at, v.starts[i].wall) })
	if i == 0 {
		return bound{}, nil
	}
	b := bound{v.starts[i-1].cursor, v.starts[i-1].at}
	err := v.scan(b.cursor, v.endOf(i-1).cursor, func(r *row) bool {
		if reached(r.at(), r.wall()) {
			return false
		}
		b = bound{r.cursor, r.at()}
		return true
	})
	return b, err
}

// each visits the window's records in order, until visit returns false. The row is valid during the visit.
func (w *window) each(visit func(*row) bool) error { return w.scan(w.from.cursor, w.to.cursor, visit) }

func (w *window) trimmed() bool { return w.from.cursor < w.kept.cursor }

// first returns the time from which the window has its records.
func (w *window) first() time.Duration {
	if w.trimmed() {
		return min(max(w.from.at, w.kept.at), w.to.at)
	}
	return w.from.at
}

// describe is called once the window has been read.
func (w *window) describe() *pb.Window {
	out := &pb.Window{Session: w.ID(), Start: durationpb.New(w.from.at), End: durationpb.New(w.to.at)}
	out.Damage = w.damage()
	if w.trimmed() {
		out.Trimmed, out.TrimmedUntil = true, durationpb.New(w.kept.at)
	}
	return out
}
