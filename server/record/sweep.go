package record

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Limits bounds the disk that recordings use. The zero value gives the defaults.
type Limits struct {
	// Total is the bytes for all the recordings of a store; 2 GiB by default. One may take an eighth of it.
	Total int64
}

// LimitVariable is the environment variable that sets Limits.Total, in MiB.
const LimitVariable = "MESHBENCH_RECORDINGS_MB"

// LimitsFromEnv reads LimitVariable.
func LimitsFromEnv() (Limits, error) {
	const least = 16
	value := os.Getenv(LimitVariable)
	if value == "" {
		return Limits{}, nil
	}
	mb, err := strconv.ParseInt(value, 10, 32)
	if err != nil || mb < least {
		return Limits{}, apierr.Invalid.Errorf("%s is %q, and must be a whole number of MiB, %d or more", LimitVariable, value, least)
	}
	return Limits{Total: mb << 20}, nil
}

func (l Limits) total() int64 { return cmp.Or(l.Total, 2<<30) }
func (l Limits) each() int64  { return l.total() / 8 }

// segment is the size at which a new segment starts. A query reads the segments at its window's ends whole.
func (l Limits) segment() int64 { return min(l.each()/16, 1<<20) }

// unit is the least that a recording counts for, which bounds their number too.
func (l Limits) unit() int64 { return max(l.total()/4096, 1) }

// sweepAfter is how many units are written between sweeps. A sweep leaves room for twice that.
const sweepAfter = 128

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
	busy    atomic.Bool
	running sync.WaitGroup
}

// counter returns the function that one recording calls before it writes. It pays for whole units in advance.
func (s *sweeper) counter() func(bytes int64) {
	var owed int64
	return func(bytes int64) {
		if owed += bytes; owed > 0 {
			units := (owed + s.limits.unit() - 1) / s.limits.unit()
			owed -= units * s.limits.unit()
			s.charge(min(units, sweepAfter))
		}
	}
}

func (s *sweeper) charge(units int64) {
	if f, err := os.OpenFile(filepath.Join(s.dir, ledgerFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode); err == nil {
		_, _ = f.Write(make([]byte, units)) // a full disk fails the recording's own write
		f.Close()
	}
	if s.due() && s.busy.CompareAndSwap(false, true) {
		s.running.Go(func() {
			for s.sweep() {
			}
			s.busy.Store(false)
		})
	}
}

func (s *sweeper) due() bool {
	stat, err := os.Stat(filepath.Join(s.dir, ledgerFile))
	return err == nil && stat.Size() >= sweepAfter
}

// sweep deletes the oldest finished recordings until the rest fit, and if that is not enough the
// oldest segments of the largest live ones, and then their journals.
// It reports whether a sweep was due, and fell to this process.
func (s *sweeper) sweep() bool {
	lock := flock.New(filepath.Join(s.dir, sweepLockFile), flock.SetPermissions(fileMode))
	defer lock.Close()
	if mine, _ := lock.TryLock(); !mine || !s.due() || os.Truncate(filepath.Join(s.dir, ledgerFile), 0) != nil {
		return false
	}
	entries, _ := os.ReadDir(s.dir)
	var all []*usage
	excess := 2*sweepAfter*s.limits.unit() - s.limits.total()
	for _, e := range entries {
		if u := measure(filepath.Join(s.dir, e.Name())); u.updated != 0 {
			all = append(all, u)
			excess += max(u.size, s.limits.unit())
		}
	}
	slices.SortFunc(all, func(a, b *usage) int { return cmp.Compare(a.updated, b.updated) })
	var live []*usage
	for _, u := range all {
		switch {
		case excess <= 0:
			return true
		case isLocked(u.dir):
			live = append(live, u)
		case os.RemoveAll(u.dir) == nil:
			excess -= max(u.size, s.limits.unit())
		}
	}
	s.dropLargestJournals(live, trimLargest(slices.Clone(live), excess))
	return true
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

// dropLargestJournals spares those of under a unit, whose loss would gain little.
func (s *sweeper) dropLargestJournals(live []*usage, excess int64) {
	slices.SortFunc(live, func(a, b *usage) int { return cmp.Compare(b.journal, a.journal) })
	for _, u := range live {
		if excess > 0 && u.journal > s.limits.unit() && dropJournal(u.dir) == nil {
			excess -= u.journal
		}
	}
}

// usage is the disk that one recording takes.
type usage struct {
	dir      string
	size     int64
	journal  int64
	segments []sizedFile // oldest first
	updated  int64       // when its session ended, or else began; 0 if this is not a recording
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
		case name == journalFile:
			u.journal = stat.Size()
		case isSegmentFile(name):
			u.segments = append(u.segments, sizedFile{name, stat.Size()})
		}
	}
	return u
}
