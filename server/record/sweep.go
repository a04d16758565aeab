package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// These count the units that are written after a sweep.
const (
	sweepAfter = 128 // the next sweep starts, in the background
	waitAfter  = 192 // nothing more is written until a sweep has made room
	headroom   = 256 // what a sweep leaves free
)

// The store's own files.
const (
	// The ledger grows by a byte for each unit that any process records, so that a short run can
	// tell whether a sweep is due without measuring every recording.
	ledgerFile    = ".ledger"
	sweepLockFile = ".sweep"
)

// sweeper keeps a store within its total.
type sweeper struct {
	dir     string
	limits  Limits
	mu      sync.Mutex // taken before the lock file
	busy    atomic.Bool
	running sync.WaitGroup
}

// spender calls write, which adds some bytes to the store, or fails if the store has no room for them.
type spender func(bytes int, write func() error) error

// account returns one recording's spender. It pays for whole units in advance.
func (s *sweeper) account() spender {
	var owed int64
	return func(bytes int, write func() error) error {
		if owed += int64(bytes); owed <= 0 {
			return write()
		}
		units := (owed + s.limits.unit() - 1) / s.limits.unit()
		owed -= units * s.limits.unit()
		// A sweep allows for one unit that is paid for and not yet written, so it must not run beside a larger write.
		if units > 1 || s.charged() >= waitAfter {
			defer s.lock()()
			if s.charged()+units > waitAfter && !s.sweep(units) {
				return fmt.Errorf("live sessions fill the %s that recordings may use with what cannot be trimmed; end some, or raise %s",
					mebibytes(s.limits.total()), LimitVariable)
			}
		}
		s.charge(min(units, waitAfter))
		return write()
	}
}

func (s *sweeper) ledger() string { return filepath.Join(s.dir, ledgerFile) }

func (s *sweeper) charge(units int64) {
	if f, err := os.OpenFile(s.ledger(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode); err == nil {
		_, _ = f.Write(make([]byte, units)) // a full disk fails the recording's own write
		f.Close()
	}
	if s.charged() >= sweepAfter && s.busy.CompareAndSwap(false, true) {
		s.running.Go(func() {
			defer s.lock()()
			defer s.busy.Store(false)
			if s.charged() >= sweepAfter {
				s.sweep(0)
			}
		})
	}
}

func (s *sweeper) charged() int64 {
	stat, err := os.Stat(s.ledger())
	if err != nil {
		return 0
	}
	return stat.Size()
}

// lock keeps other sweeps and large writes out. It waits only so long for another process, which may be suspended.
func (s *sweeper) lock() (unlock func()) {
	s.mu.Lock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/2)
	defer cancel()
	file := flock.New(filepath.Join(s.dir, sweepLockFile), flock.SetPermissions(fileMode))
	_, _ = file.TryLockContext(ctx, time.Millisecond)
	return func() {
		file.Close()
		s.mu.Unlock()
	}
}

// sweep reports whether it made room for some units, besides the headroom. If not, it leaves the ledger
// so that every process has to try again before it writes. It needs the lock.
func (s *sweeper) sweep(units int64) bool {
	before := s.charged()
	if !s.shrinkTo(s.limits.total() - (headroom+units)*s.limits.unit()) {
		_ = os.Truncate(s.ledger(), waitAfter)
		return false
	}
	_ = os.Truncate(s.ledger(), max(s.charged()-before, 0))
	return true
}

// shrinkTo deletes the oldest finished recordings until the rest fit, and if that is not enough the
// oldest segments of the largest live ones. It reports whether they fit.
func (s *sweeper) shrinkTo(size int64) bool {
	entries, _ := os.ReadDir(s.dir)
	var live, finished []*usage
	excess, unit := -size, s.limits.unit()
	for _, e := range entries {
		switch u := measure(filepath.Join(s.dir, e.Name())); {
		case u.updated == 0:
		case isLocked(u.dir):
			live, excess = append(live, u), excess+u.size+unit
		default:
			finished, excess = append(finished, u), excess+max(u.size, unit)
		}
	}
	slices.SortFunc(finished, func(a, b *usage) int { return cmp.Compare(a.updated, b.updated) })
	for _, u := range finished {
		if excess > 0 && os.RemoveAll(u.dir) == nil {
			excess -= max(u.size, unit)
		}
	}
	return trimLargest(live, excess) <= 0
}

// trimLargest returns the excess that is left.
func trimLargest(live []*usage, excess int64) int64 {
	for excess > 0 {
		live = slices.DeleteFunc(live, func(u *usage) bool { return len(u.segments) < 2 })
		if len(live) == 0 {
			break
		}
		u := slices.MaxFunc(live, func(a, b *usage) int { return cmp.Compare(a.size, b.size) })
		oldest := u.segments[0]
		if err := os.Remove(filepath.Join(u.dir, oldest.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			u.segments = nil // to go on would leave a hole
			continue
		}
		u.segments, u.size, excess = u.segments[1:], u.size-oldest.size, excess-oldest.size
	}
	return excess
}

// usage is the disk that one recording takes.
type usage struct {
	dir      string
	size     int64
	segments []sizedFile // oldest first
	updated  int64       // when it began, ended or was touched; 0 if this is not a recording
}

func measure(dir string) *usage {
	u := &usage{dir: dir}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Name() == lockFile {
			continue
		}
		stat, err := e.Info()
		if err != nil {
			continue
		}
		u.size += stat.Size()
		switch name := e.Name(); {
		case name == infoFile:
			u.updated = stat.ModTime().UnixNano()
		case isSegmentFile(name):
			u.segments = append(u.segments, sizedFile{name, stat.Size()})
		}
	}
	return u
}
