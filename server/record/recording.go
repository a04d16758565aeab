package record

import (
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
	store   *Store
	dir     string
	origin  *pb.Origin
	started time.Time

	// These are nil unless this process records it.
	writer *writer
	now    func() time.Duration

	mu      sync.Mutex // guards what readers share; the session never takes it
	facts   facts
	headers map[string]position // of the segments, by file name
}

// ID returns the id of the recording's session.
func (r *Recording) ID() string { return r.origin.GetSession() }

// Path returns the recording's directory.
func (r *Recording) Path() string { return r.dir }

// Origin returns what the session started from. The caller does not change it.
func (r *Recording) Origin() *pb.Origin { return r.origin }

// Observe implements event.Sink, for a recording from Create.
func (r *Recording) Observe(e *event.Event) {
	r.writer.add(func(c *encoder) error { return c.encode(e) })
}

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
	return failureOf(info)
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
	err := r.writer.close(final)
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
	info.Live, info.Size = isLive(info), uint64(measure(r.dir).size)
	return info, nil
}

// Touch makes a finished recording the last that its store deletes to make room.
func (r *Recording) Touch() {
	_ = os.Chtimes(filepath.Join(r.dir, infoFile), time.Time{}, time.Now()) // a copy may be read-only, and is then in no store
}

func (r *Recording) readInfo() (*pb.Recording, error) {
	info, err := readInfo(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, r.gone()
	}
	return info, err
}

func (r *Recording) gone() error {
	return apierr.NotFound.Errorf("recording %q has been removed", r.ID())
}
