// Package nodefs keeps the nodes' flash: fresh for one session, or kept from one session to the next.
//
//	fresh/SESSION/NODE/flash/...          removed with the session
//	kept-1/FIXTURE-KEY/NODE-KEY/flash/... what the node wrote
//	kept-1/FIXTURE-KEY/NODE-KEY/driver    what its driver needs to take that up again
//	kept-1/FIXTURE-KEY/NODE-KEY/backup    a whole copy of those two, while real firmware runs on them
//	kept-1/FIXTURE-KEY/NODE-KEY/checkpoint  a copy from before a fault erased them
//
// A session starts from the checkpoint if there is one, and else from the backup if there is one.
//
// The 1 is the layout's version. A directory is in use while the file beside it, NAME.lock, is locked.
package nodefs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Root is the directory that holds it all.
type Root string

func (r Root) fresh() string { return filepath.Join(string(r), "fresh") }
func (r Root) kept() string  { return filepath.Join(string(r), "kept-1") }

// FileName turns any name into a safe one for a file. Names that differ get file names that differ, on any file system.
func FileName(name string) string {
	slug := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return ' '
	}, strings.ToLower(name))
	slug = strings.Join(strings.Fields(slug), "-")
	return strings.TrimLeft(slug[:min(len(slug), 24)]+"-"+key(name), "-")
}

func key(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:6])
}

// lock makes a directory and takes it. It returns nil if another session has it.
func lock(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, apierr.State.Errorf("the nodes' storage cannot be made (see MESHBENCH_NODEFS): %w", err)
	}
	l := flock.New(dir + ".lock")
	if ok, err := l.TryLock(); !ok {
		return nil, err
	}
	return l, nil
}

// Fresh returns storage that ends with the session. Its nodes start from initial, which is what
// Storage.Initial returned in an earlier session, or nil.
func (r Root) Fresh(session string, initial map[string][]byte) *Storage {
	return &Storage{dir: filepath.Join(r.fresh(), session), initial: initial}
}

// Owner is whose kept state a Storage is.
type Owner struct {
	Fixture  string
	Key      string // tells apart fixtures that have one name
	Seed     uint64
	Firmware string
}

// Keep locks and returns an owner's storage, cleared first if asked.
func (r Root) Keep(o Owner, clear bool) (*Storage, error) {
	s := &Storage{
		dir:     filepath.Join(r.kept(), FileName(o.Fixture)+"-"+key(o.Key, o.Seed, o.Firmware)),
		keep:    true,
		initial: map[string][]byte{},
	}
	var err error
	if s.lock, err = lock(s.dir); err != nil {
		return nil, err
	}
	if s.lock == nil {
		return nil, apierr.InUse.Errorf(
			"another session has the kept state of %s with seed %d; end that one, or use another seed",
			o.Fixture,
			o.Seed,
		)
	}
	if clear {
		err = os.RemoveAll(s.dir)
	}
	if err = cmp.Or(err, rollBack(s.dir)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Wipe clears the kept state of every node with that name, or of all nodes, and returns how many it cleared.
// It leaves what a session is using, and says so.
func (r Root) Wipe(node string) (wiped int, err error) {
	busy, err := eachUnused(r.kept(), func(dir string) error {
		if err := rollBack(dir); err != nil {
			return err
		}
		slots, err := os.ReadDir(dir)
		for _, slot := range slots {
			if node == "" || strings.HasPrefix(slot.Name(), FileName(node)+"-") {
				wiped++
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, slot.Name())))
			}
		}
		return err
	})
	if err == nil && busy != "" {
		err = apierr.InUse.Errorf("%s is in use by a session and was left; the rest was wiped", busy)
	}
	return wiped, err
}

// Sweep removes the fresh storage that a killed daemon left behind.
func (r Root) Sweep() error {
	_, err := eachUnused(r.fresh(), func(dir string) error {
		return errors.Join(os.RemoveAll(dir), os.RemoveAll(dir+".lock"))
	})
	return err
}

// eachUnused calls f with each directory in parent that it can lock, and returns one that it could not.
func eachUnused(parent string, f func(dir string) error) (busy string, err error) {
	entries, _ := os.ReadDir(parent) // not there until a session has used it
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		switch l, failure := lock(dir); {
		case failure != nil:
			err = errors.Join(err, failure)
		case l == nil:
			busy = dir
		default:
			err = errors.Join(err, f(dir), l.Unlock())
		}
	}
	return busy, err
}
