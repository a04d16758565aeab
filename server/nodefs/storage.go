package nodefs

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	flashDir   = "flash"
	driverFile = "driver"
)

// Storage is the flash of one session's nodes. One goroutine uses it at a time.
type Storage struct {
	dir     string
	keep    bool
	lock    *flock.Flock
	initial map[string][]byte // by the node's FileName, then the path in its slot
	sealed  bool
	slots   []*Slot                 // those that are kept
	atRest  func(work func() error) // nil until the session has started
	closed  chan struct{}
}

// Slot is one node's part of a Storage.
type Slot struct {
	Flash nodes.Flash
	// Kept is what was last saved, or nil if the flash is blank.
	Kept []byte

	storage      *Storage
	dir          string
	keep         bool
	found        image   // what the session started from
	backup       *backup // nil for a slot that needs none
	checkpointed bool
}

// Slot returns the storage of a node whose firmware is pinned. Flash is in memory where nothing needs it on disk.
// A node whose role, key or build has changed is another device, and starts blank.
func (s *Storage) Slot(n *pb.Node, onDisk bool) (*Slot, error) {
	if !s.keep && !onDisk && len(s.initial) == 0 {
		return &Slot{Flash: nodes.Memory{}}, nil
	}
	if s.lock == nil {
		var err error
		s.lock, err = lock(s.dir)
		if s.lock == nil {
			return nil, errors.Join(err, apierr.InUse.Errorf("%s cannot be locked", s.dir))
		}
	}
	name := FileName(n.GetName())
	slot := &Slot{storage: s, keep: s.keep}
	slot.dir = filepath.Join(s.dir, name+"-"+key(n.GetRole(), n.GetPrivateKey(), n.GetFirmware()))
	slot.Flash = nodes.Disk(filepath.Join(slot.dir, flashDir))
	if err := os.MkdirAll(slot.Flash.Dir(), 0o700); err != nil {
		return nil, err
	}
	if !s.keep {
		return slot, slot.write(s.recorded(name))
	}
	if err := s.resume(name, slot); err != nil {
		return nil, err
	}
	if s.sealed { // a node of this name may have been removed
		s.slots = slices.DeleteFunc(s.slots, func(old *Slot) bool { return old.dir == slot.dir })
	}
	s.slots = append(s.slots, slot)
	if !onDisk {
		return slot, nil
	}
	slot.backup = &backup{}
	if slot.Kept == nil {
		return slot, nil // it counts as blank until its first backup
	}
	return slot, slot.store(slot.found)
}

// resume takes up what an earlier session left. A node that joins later starts blank, since the recording
// could not hold its flash. So does one whose first provisioning was cut short.
func (s *Storage) resume(name string, slot *Slot) (err error) {
	if err := cmp.Or(slot.restore(backupFile), slot.restore(checkpointFile)); err != nil {
		return err
	}
	slot.Kept, err = os.ReadFile(filepath.Join(slot.dir, driverFile))
	if s.sealed || errors.Is(err, fs.ErrNotExist) {
		return slot.Erase()
	} else if err != nil {
		return err
	}
	slot.found, err = slot.read()
	for file, data := range slot.found {
		s.initial[path.Join(name, file)] = data
	}
	return err
}

// recorded returns what a node of a replay starts from.
func (s *Storage) recorded(name string) image {
	if s.sealed || s.initial[path.Join(name, driverFile)] == nil {
		return nil
	}
	files := image{}
	for file, data := range s.initial {
		if file, ours := strings.CutPrefix(file, name+"/"); ours {
			files[file] = data
		}
	}
	return files
}

// Initial returns the flash that the nodes so far have started from. Later nodes start blank.
func (s *Storage) Initial() map[string][]byte {
	s.sealed = true
	return s.initial
}

// Resumed reports whether any node started from an earlier session's flash.
func (s *Storage) Resumed() bool { return len(s.initial) > 0 }

// KeptDir returns where the flash stays after the session, or "" if it does not.
func (s *Storage) KeptDir() string {
	if s.keep {
		return s.dir
	}
	return ""
}

// Close unlocks the storage, and removes it unless it is kept. The nodes must have halted.
func (s *Storage) Close() error {
	if s.closed != nil {
		close(s.closed)
	}
	if s.lock == nil {
		return nil
	}
	if s.keep {
		var err error
		for _, slot := range s.slots {
			err = errors.Join(err, slot.close())
		}
		return errors.Join(err, s.lock.Unlock())
	}
	return errors.Join(os.RemoveAll(s.dir), s.lock.Unlock(), os.RemoveAll(s.lock.Path()))
}

// Save stores what kept returns, if the slot outlasts its session. The flash may have changed too.
func (s *Slot) Save(kept func() []byte) error {
	if !s.keep {
		return nil
	}
	s.backUpSoon()
	data := kept()
	if bytes.Equal(data, s.Kept) {
		return nil
	}
	s.Kept = data
	if s.backup != nil {
		return nil // the backup has it until the session ends
	}
	return nodes.Disk(s.dir).Write(driverFile, data)
}

// Release deletes the files of a node that has left its session, unless they are kept. The node must have halted.
func (s *Slot) Release() error {
	if s.keep || s.dir == "" {
		return nil
	}
	return os.RemoveAll(s.dir)
}

// Erase makes the flash blank.
func (s *Slot) Erase() error {
	s.Kept = nil
	if s.keep {
		if err := os.RemoveAll(filepath.Join(s.dir, driverFile)); err != nil {
			return err
		}
	}
	return s.Flash.Erase()
}
