package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Recording is all that happened in one session. Any goroutine may query it, also after Close.
// A query sees everything that was observed before it began.
type Recording struct {
	store *Store
	files
	origin *pb.Origin
	// originFlaw is set if the origin is damaged. What the info file says then stands in for it.
	originFlaw error
	started    time.Time

	// These are nil unless this process records it.
	writer   *writer
	now      func() time.Duration
	verdicts verdicts

	mu      sync.Mutex // guards what readers share; the session never takes it
	facts   facts
	auditor auditor
}

// ID returns the id of the recording's session.
func (r *Recording) ID() string { return r.origin.GetSession() }

// Path returns the recording's directory.
func (r *Recording) Path() string { return r.dir }

// Origin returns what the session started from. The caller does not change it.
func (r *Recording) Origin() *pb.Origin { return r.origin }

// Observe implements event.Sink, for a recording from Create.
func (r *Recording) Observe(e *event.Event) { r.writer.observe(e) }

// Err says why the recording has stopped early, such as a full disk, or is nil.
// It waits for no disk, so it can be a quarter of a second behind; Flush is not.
func (r *Recording) Err() error {
	if r.writer != nil {
		return r.writer.err()
	}
	info, err := r.readInfo()
	if err != nil {
		return err
	}
	return failureOf(info.Recording)
}

func failureOf(info *pb.Recording) error {
	if info.Failure == "" {
		return nil
	}
	return apierr.Unavailable.Errorf("%s", info.Failure)
}

// Flush writes all that was observed, and returns Err.
func (r *Recording) Flush() error {
	if r.writer != nil {
		r.writer.flush()
	}
	return r.Err()
}

// Close ends a recording from Create with the session's last state, which may be nil, and returns Err.
func (r *Recording) Close(final *pb.Session) error {
	if r.Flush() != nil {
		r.Keep() // its run has failed with it
	}
	err := r.writer.close(final, r.verdicts.list())
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	if r.store.live[r.dir] == r {
		delete(r.store.live, r.dir)
	}
	return err
}

// Info describes the recording as it is now. Its Final is nil while the session runs, and if its daemon was killed.
func (r *Recording) Info() (*pb.Recording, error) {
	failure := r.Flush()
	info, err := r.readInfo()
	if err != nil {
		if failure != nil {
			return nil, failure
		}
		return nil, err
	}
	if r.writer != nil {
		info.Verdicts, info.VerdictsPassed = countVerdicts(r.verdicts.list())
	}
	info.Version, info.ReplayOf = r.origin.GetVersion(), replayOf(r.origin) // which format 2 has only there
	return info.Recording, info.inspect(&r.auditor)
}

// inspect adds to the info what only the other files tell.
func (s summary) inspect(a *auditor) error {
	use := measure(s.dir)
	s.Live, s.Size, s.Spare = s.Final == nil && isLocked(s.dir), uint64(use.size), use.spare
	if s.Live || !isReadable(s.Format) {
		return nil
	}
	if s.Final == nil { // the session may have ended since
		again, err := readInfo(s.dir)
		if err != nil {
			return err
		}
		s.Final, s.Failure, s.end, s.flaw = again.Final, again.Failure, again.end, again.flaw
		s.Verdicts, s.VerdictsPassed = again.Verdicts, again.VerdictsPassed
	}
	report, err := a.audit(context.Background(), s, false, nil)
	s.Damage = report.damage()
	return err
}

// Keep makes a spare recording one like any other, for which older ones are deleted if need be.
func (r *Recording) Keep() {
	if os.Remove(filepath.Join(r.dir, spareFile)) == nil {
		r.store.sweeper.charge(min(measure(r.dir).size/r.store.limits.unit()+1, waitAfter))
	}
}

// Touch makes a finished recording the last that its store deletes to make room.
func (r *Recording) Touch() {
	defer r.Keep()
	// A copy may be read-only, and is then in no store.
	_ = os.Chtimes(filepath.Join(r.dir, infoFile), time.Time{}, time.Now())
}

func (r *Recording) readInfo() (summary, error) {
	info, err := readInfo(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return summary{}, r.gone()
	}
	return info, err
}

func (r *Recording) gone() error {
	return apierr.NotFound.Errorf("recording %q has been removed", r.ID())
}
