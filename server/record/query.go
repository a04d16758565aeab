package record

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// maxAnswer keeps an answer under the 4 MiB that gRPC clients accept by default.
const maxAnswer = 3 << 20

// Packets answers recorder.packets.
func (r *Recording) Packets(ctx context.Context, q *pb.Query) (*pb.PacketsResponse, error) {
	list, total, window, err := query(ctx, r, q, pb.RecordKind_RECORD_KIND_PACKET, (*pb.Record).GetPacket)
	return &pb.PacketsResponse{Packets: list, TotalMatched: total, Window: window}, err
}

// Frames answers recorder.frames.
func (r *Recording) Frames(ctx context.Context, q *pb.Query) (*pb.FramesResponse, error) {
	list, total, window, err := query(ctx, r, q, pb.RecordKind_RECORD_KIND_FRAME, (*pb.Record).GetFrame)
	return &pb.FramesResponse{Frames: list, TotalMatched: total, Window: window}, err
}

// Logs answers recorder.logs.
func (r *Recording) Logs(ctx context.Context, q *pb.Query) (*pb.LogsResponse, error) {
	list, total, window, err := query(ctx, r, q, pb.RecordKind_RECORD_KIND_LOG, (*pb.Record).GetLog)
	return &pb.LogsResponse{Lines: list, TotalMatched: total, Window: window}, err
}

// Events answers recorder.events.
func (r *Recording) Events(ctx context.Context, q *pb.Query) (*pb.EventsResponse, error) {
	list, total, window, err := query(ctx, r, q, pb.RecordKind_RECORD_KIND_EVENT, (*pb.Record).GetEvent)
	return &pb.EventsResponse{Events: list, TotalMatched: total, Window: window}, err
}

// Messages answers recorder.messages.
func (r *Recording) Messages(ctx context.Context, q *pb.Query) (*pb.MessageStepsResponse, error) {
	list, total, window, err := query(ctx, r, q, pb.RecordKind_RECORD_KIND_MESSAGE, (*pb.Record).GetMessage)
	return &pb.MessageStepsResponse{Messages: list, TotalMatched: total, Window: window}, err
}

// Records yields every record that matches, in order and without pages.
func (r *Recording) Records(ctx context.Context, q *pb.Query) iter.Seq2[*pb.Record, error] {
	return func(yield func(*pb.Record, error) bool) {
		w, f, err := r.search(ctx, q)
		if err == nil {
			err = w.each(func(r *row) bool { return !f.match(r) || yield(w.record(r, q.GetBrief()), nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (r *Recording) search(ctx context.Context, q *pb.Query, kinds ...pb.RecordKind) (*window, *filter, error) {
	w, err := r.window(ctx, q.GetStart(), q.GetEnd())
	if err != nil {
		return nil, nil, err
	}
	f, err := newFilter(w.view, q, kinds...)
	return w, f, err
}

func query[T any](
	ctx context.Context,
	r *Recording,
	q *pb.Query,
	kind pb.RecordKind,
	get func(*pb.Record) T,
) ([]T, uint64, *pb.Window, error) {
	most, err := limit("max", q.GetMax(), 200, 10_000)
	if err != nil {
		return nil, 0, nil, err
	}
	forward := q != nil && q.After != nil
	if forward && q.GetBefore() != 0 {
		return nil, 0, nil, apierr.Invalid.Errorf("give before or after, not both")
	}
	w, f, err := r.search(ctx, q, kind)
	if err != nil {
		return nil, 0, nil, err
	}
	p := &pager{
		window:  w,
		filter:  f,
		forward: forward,
		room:    most,
		after:   q.GetAfter(),
		upTo:    q.GetBefore() - 1,
	} // 0 wraps to no bound
	if err := p.fill(); err != nil {
		return nil, 0, nil, err
	}
	list := make([]T, len(p.page))
	for i, record := range p.page {
		list[i] = get(record)
	}
	if !forward {
		slices.Reverse(list)
	}
	window := w.describe()
	if p.more {
		window.Next = p.last
	}
	return list, p.total, window, nil
}

// pager counts a window's matches, and decodes a page of them from one end.
type pager struct {
	*window
	filter      *filter
	forward     bool
	after, upTo uint64 // the cursors that the page may hold
	room        int

	page  []*pb.Record // in the order of the search
	size  int
	last  uint64
	more  bool
	total uint64
}

// fill reads the segments in waves, with one on each core.
func (p *pager) fill() error {
	segments := slices.Backward(p.starts)
	if p.forward {
		segments = slices.All(p.starts)
	}
	readers, busy := make([]reader, min(runtime.GOMAXPROCS(0), maxReaders)), 0
	for i, start := range segments {
		end := p.endOf(i)
		after, upTo, count := max(start.cursor, p.from.cursor), min(end.cursor, p.to.cursor), p.filter.count(start, end)
		if after >= upTo || count == 0 {
			continue
		}
		offPage := p.more || upTo <= p.after || after >= p.upTo
		if offPage && p.filter.byKindAlone() && after == start.cursor && upTo == end.cursor {
			p.total += count
			continue
		}
		readers[busy].after, readers[busy].upTo = after, upTo
		busy++
		if busy == len(readers) {
			if err := p.wave(readers); err != nil {
				return err
			}
			busy = 0
		}
	}
	return p.wave(readers[:busy])
}

func (p *pager) wave(readers []reader) error {
	var group errgroup.Group
	for i := range readers {
		group.Go(func() error { return readers[i].read(p) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i := range readers {
		p.take(&readers[i])
	}
	return nil
}

// take adds a segment's matches to the page, until that is full.
func (p *pager) take(from *reader) {
	p.total += from.total
	p.lose(from.filter.view.kept)
	if !p.forward {
		slices.Reverse(from.matches)
	}
	for _, m := range from.matches {
		p.more = p.more || len(p.page) == p.room
		if p.more {
			return
		}
		record := p.record(m.row(from.held), p.filter.query.GetBrief())
		p.size += proto.Size(record)
		p.more = p.size > maxAnswer && len(p.page) > 0
		if !p.more {
			p.page, p.last = append(p.page, record), m.cursor
		}
	}
}

// maxReaders leaves the sessions most of a large machine.
const maxReaders = 4

// reader searches part of one segment. Which matches are the last is known only at the end, so it holds their bytes.
type reader struct {
	filter      *filter
	after, upTo uint64

	total   uint64
	matches []match
	held    []byte
}

type match struct {
	cursor           uint64
	start, tail, end int // in held
}

// hold copies a record to the end of held.
func hold(held *[]byte, r *row) match {
	start := len(*held)
	*held = append(append(*held, r.raw...), r.tail...)
	return match{r.cursor, start, start + len(r.raw), len(*held)}
}

// row returns the record, which points into held.
func (m match) row(held []byte) *row {
	r := &row{cursor: m.cursor}
	r.parse(held[m.start:m.tail])
	r.tail = held[m.tail:m.end]
	return r
}

func (s *reader) read(p *pager) error {
	if s.filter == nil {
		s.filter = p.filter.fork()
	}
	s.total, s.matches, s.held = 0, s.matches[:0], s.held[:0]
	return s.filter.view.scan(s.after, s.upTo, func(r *row) bool {
		if !s.filter.match(r) {
			return true
		}
		s.total++
		if !p.more && r.cursor > p.after && r.cursor <= p.upTo {
			s.matches = append(s.matches, hold(&s.held, r))
		}
		return true
	})
}
