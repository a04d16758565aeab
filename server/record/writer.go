package record

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// flushAfter is the longest that a record waits in memory, and so what kill -9 can lose.
const flushAfter = 250 * time.Millisecond

// writer takes a session's events, and writes them in batches on a timer that runs only while there are some.
type writer struct {
	failure atomic.Pointer[error]

	mu      sync.Mutex // the session takes it, so it is never held across a system call
	pending encoder
	changes []change // that the pending batch makes
	timer   *time.Timer
	armed   bool // the timer is set
	hurried bool // to now
	closed  bool
	changed chan struct{} // closed by the next event, if someone waits

	diskMu sync.Mutex // taken before mu
	disk   disk
	spare  batch
}

// observe adds an event to the pending batch.
func (w *writer) observe(e *event.Event) {
	w.add(func(c *encoder) error {
		if e.Kind == event.Noted {
			if made := (change{e.Node, e.Note, text.Valid(e.Text), e.Place}); made.valid() {
				w.changes = append(w.changes, made)
			}
		}
		return c.encode(e)
	})
}

// add has encode extend the pending batch, and sees to it that the batch is written.
func (w *writer) add(encode func(*encoder) error) {
	w.mu.Lock()
	if w.closed || w.failure.Load() != nil {
		w.mu.Unlock()
		return
	}
	err := encode(&w.pending)
	size, segment := int64(w.pending.size()), w.disk.limits.segment()
	switch {
	case size >= segment/8 && !w.hurried:
		w.armed, w.hurried = true, true
		w.timer.Reset(0)
	case size > 0 && !w.armed:
		w.armed = true
		w.timer.Reset(flushAfter)
	}
	w.wake()
	w.mu.Unlock()

	// A disk that cannot keep up slows the session down, so that nothing is lost and memory is bounded.
	if err != nil || size >= segment/4 {
		w.diskMu.Lock()
		defer w.diskMu.Unlock()
		w.flushLocked()
		w.fail(err)
	}
}

// wake needs mu.
func (w *writer) wake() {
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// change returns a channel that is closed at the next event or failure, or nil once the writer is closed.
func (w *writer) change() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil && !w.closed {
		w.changed = make(chan struct{})
	}
	return w.changed
}

// flush writes all that was observed. It returns where the files end, and whether more may follow.
func (w *writer) flush() (end position, live bool) {
	w.diskMu.Lock()
	defer w.diskMu.Unlock()
	live = w.flushLocked()
	return w.disk.end, live
}

func (w *writer) flushLocked() (live bool) {
	w.mu.Lock()
	b, end, live := w.pending.batch, w.pending.end, !w.closed
	changes := w.changes
	w.changes = nil
	waited := time.Since(w.pending.batchBegan) >= flushAfter/2
	w.pending.batch, w.armed, w.hurried = w.spare, false, false
	w.disk.lasting.Add(b.lasting())
	w.timer.Stop()
	w.mu.Unlock()

	if b.size() > 0 && w.failure.Load() == nil {
		w.fail(w.disk.write(&b, end, changes))
	}
	w.spare = batch{}
	if !waited || len(b.records) > cap(b.records)/16 { // else a burst is over, and its memory is given back
		w.spare.records = b.records[:0]
	}
	return live
}

// fail stops the recording for good, unless err is nil. It needs diskMu.
func (w *writer) fail(err error) {
	if err == nil || w.failure.Load() != nil {
		return
	}
	err = apierr.Unavailable.Errorf("the recording stopped at %v: %w", w.disk.end.at, err)
	w.failure.Store(&err)
	// This fits in the block that the file already has, so it tends to work on a full disk.
	_ = w.disk.addInfo(&pb.Recording{Failure: text.Valid(err.Error())}, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wake()
}

func (w *writer) err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *writer) close(final *pb.Session, verdicts []*pb.RecordedVerdict) error {
	w.diskMu.Lock()
	defer w.diskMu.Unlock()
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.wake()
	w.mu.Unlock()
	if !again {
		w.flushLocked()
		w.writeEnd(final, verdicts)
		w.fail(w.disk.close())
	}
	return w.err()
}

// writeEnd needs diskMu. A recording that has stopped gets no StoredEnd: its last write may not have finished.
func (w *writer) writeEnd(final *pb.Session, verdicts []*pb.RecordedVerdict) {
	if w.err() == nil {
		w.fail(w.disk.writeVerdicts(verdicts))
	}
	var end *pb.StoredEnd
	if w.err() == nil {
		end = w.disk.storedEnd()
	}
	info := &pb.Recording{Final: final}
	info.Verdicts, info.VerdictsPassed = countVerdicts(verdicts)
	w.fail(w.disk.addInfo(info, end))
}
