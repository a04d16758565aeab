package record

import (
	"cmp"
	"context"
	"fmt"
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
	ledgerFile      = ".ledger"
	spareLedgerFile = ".ledger-spare"
	sweepLockFile   = ".sweep"
)

// sweeper keeps a store within its total.
type sweeper struct {
	dir    string
	limits Limits
	// forSpares makes it the sweeper of spare recordings. With its own ledger, they start no sweep that deletes others.
	forSpares bool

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
		owed += int64(bytes)
		if owed <= 0 {
			return write()
		}
		units := (owed + s.limits.unit() - 1) / s.limits.unit()
		owed -= units * s.limits.unit()
		// A sweep allows for one unit that is paid for and not yet written, so it must not run beside a larger write.
		if units > 1 || s.charged() >= waitAfter {
			defer s.lock()()
			if s.charged()+units > waitAfter && !s.sweep(units) {
				return fmt.Errorf(
					"live sessions fill the %s that recordings may use with what cannot be trimmed; end some, or raise %s",
					mebibytes(s.limits.total()),
					LimitVariable,
				)
			}
		}
		s.charge(min(units, waitAfter))
		return write()
	}
}

func (s *sweeper) ledger() string {
	if s.forSpares {
		return filepath.Join(s.dir, spareLedgerFile)
	}
	return filepath.Join(s.dir, ledgerFile)
}

func (s *sweeper) charge(units int64) {
	_ = appendFile(s.ledger(), make([]byte, units)) // a full disk fails the recording's own write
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

// shrinkTo deletes finished recordings until the rest fit, the spare ones first and then the oldest. If that is
// not enough, it deletes the oldest segments of the largest live ones. It reports whether they fit.
//
// Live spare recordings have as much room again to themselves, so nothing else is deleted for their sake.
func (s *sweeper) shrinkTo(size int64) bool {
	var live, liveSpares, finished, finishedSpares []*usage
	excess, spareExcess, unit := -size, -size, s.limits.unit()
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		u := measure(filepath.Join(s.dir, e.Name()))
		switch locked := u.updated != 0 && isLocked(u.dir); {
		case u.updated == 0:
		case locked && u.spare:
			liveSpares, spareExcess = append(liveSpares, u), spareExcess+u.size+unit
		case locked:
			live, excess = append(live, u), excess+u.size+unit
		case u.spare && isSpare(u.dir): // it may have been kept as it ended, since it was measured
			finishedSpares, excess = append(finishedSpares, u), excess+max(u.size, unit)
		default:
			finished, excess = append(finished, u), excess+max(u.size, unit)
		}
	}
	excess = s.removeOldest(finishedSpares, excess)
	if s.forSpares {
		return trimLargest(liveSpares, spareExcess) <= 0
	}
	return trimLargest(live, s.removeOldest(finished, excess)) <= 0
}

func isSpare(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, spareFile))
	return err == nil
}

// removeOldest returns the excess that is left.
func (s *sweeper) removeOldest(finished []*usage, excess int64) int64 {
	slices.SortFunc(finished, func(a, b *usage) int { return cmp.Compare(a.updated, b.updated) })
	for _, u := range finished {
		if excess > 0 && os.RemoveAll(u.dir) == nil {
			excess -= max(u.size, s.limits.unit())
		}
	}
	return excess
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
		if err := trimOldest(u.dir, u.segments); err != nil {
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
	spare    bool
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
		case name == spareFile:
			u.spare = true
		case name == infoFile || name == originFile && u.updated == 0:
			u.updated = stat.ModTime().UnixNano()
		case isSegmentFile(name):
			u.segments = append(u.segments, sizedFile{name, stat.Size()})
		}
	}
	return u
}
