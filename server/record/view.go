package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// view is a recording as it stood when a query began. One goroutine uses it.
type view struct {
	*Recording
	ctx     context.Context
	starts  []position // of the segments, oldest first
	end     position
	clock   time.Duration // the simulated time
	live    bool
	failure error
	nodes   []*pb.Node
	marks   []*pb.StoredFact_Mark

	journalEnd *pb.StoredFact_JournalEnd // nil if the journal has had room

	// kept is where the records begin. It moves on if a segment is trimmed while the view is read.
	kept position
}

func (r *Recording) view(ctx context.Context) (*view, error) {
	if _, err := r.protocol(); err != nil {
		return nil, err
	}
	v := &view{Recording: r, ctx: ctx}
	if r.writer != nil {
		v.clock = r.now()
		v.end, v.live = r.writer.flush()
		if v.failure = r.writer.err(); v.failure != nil && v.end.cursor == 0 {
			return nil, v.failure
		}
	} else {
		// The lock is asked first: what a dead session wrote is then all there.
		v.live = isLocked(r.dir)
		info, err := r.readInfo()
		if err != nil {
			return nil, err
		}
		v.clock, v.failure = info.GetFinal().GetNow().AsDuration(), failureOf(info)
	}
	if err := v.listSegments(); err != nil {
		return nil, err
	}
	if r.writer == nil {
		if err := v.findEnd(); err != nil {
			return nil, err
		}
	}
	v.clock = max(v.clock, v.end.at)

	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.readFacts()
	v.nodes, v.marks, v.journalEnd = r.facts.nodes, r.facts.marks, r.facts.journalEnd
	return v, err
}

func (v *view) listSegments() error {
	entries, err := os.ReadDir(v.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return v.gone()
	} else if err != nil {
		return err
	}
	v.mu.Lock()
	known := v.headers // never changed, only replaced
	v.mu.Unlock()
	headers := make(map[string]position, len(entries))
	for _, e := range entries {
		if !isSegmentFile(e.Name()) {
			continue
		}
		start, ok := known[e.Name()]
		if !ok {
			if start, ok, err = readHeader(v.dir, e.Name()); err != nil {
				return err
			}
		}
		if ok {
			headers[e.Name()], v.starts = start, append(v.starts, start)
		}
	}
	v.mu.Lock()
	v.headers = headers
	v.mu.Unlock()
	if v.kept = v.end; len(v.starts) > 0 {
		v.kept = v.starts[0]
	}
	if v.writer != nil { // it may have started more since the flush
		v.starts = slices.DeleteFunc(v.starts, func(p position) bool { return p.cursor > v.end.cursor })
	}
	return nil
}

// readHeader reports false for a segment that was just trimmed, or has no header yet.
func readHeader(dir, name string) (position, bool, error) {
	for header, err := range delimited[pb.StoredSegment](dir, name, new(int64)) {
		if err == nil && segmentFile(header.Records) != name {
			err = damaged(dir, name, errors.New("its header does not match its name"))
		}
		return positionOf(header), err == nil, err
	}
	return position{}, false, nil
}

// findEnd reads the last segment, for a recording that this process does not write.
func (v *view) findEnd() error {
	if len(v.starts) == 0 {
		return nil
	}
	last := len(v.starts) - 1
	end := v.starts[last]
	v.end = end
	err := v.scanSegment(last, 0, math.MaxUint64, func(r *row) bool {
		end.pass(r.kind(), r.at(), r.wall())
		return true
	})
	v.end = end
	return err
}

// lose notes that the records before a position are gone.
func (v *view) lose(before position) {
	if before.cursor > v.kept.cursor {
		v.kept = before
	}
}

// endOf returns where a segment ends.
func (v *view) endOf(segment int) position {
	if segment+1 < len(v.starts) {
		return v.starts[segment+1]
	}
	return v.end
}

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

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// scanSegment is scan within one segment. Unless upTo is the largest number, the segment must reach it.
func (v *view) scanSegment(segment int, after, upTo uint64, visit func(*row) bool) error {
	if err := v.ctx.Err(); err != nil {
		return err
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	name := segmentFile(v.starts[segment].cursor)
	whole, err := readInto(buffer, filepath.Join(v.dir, name))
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
		if data = rest; len(raw) == 0 && upTo == math.MaxUint64 {
			return nil // cut short by a kill, or filled with zeros by a power cut
		}
		if r.cursor++; !ok || r.cursor > after && (!r.parse(raw) || !r.findTail(before)) {
			return damaged(v.dir, name, fmt.Errorf("record %d cannot be read", r.cursor))
		}
		if r.cursor > after && !visit(&r) {
			return nil
		}
	}
	return nil
}

func readInto(buffer *[]byte, path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	} else if stat.Size() > largestFile {
		return nil, apierr.Invalid.Errorf("%s is too large to be part of a recording", path)
	}
	*buffer = slices.Grow((*buffer)[:0], int(stat.Size()))[:stat.Size()]
	_, err = io.ReadFull(f, *buffer)
	return *buffer, err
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
	return nil, apierr.NotFound.Errorf("recording %q has no node %q%s", v.ID(), name, apierr.Suggest(name, slices.Values(names)))
}
