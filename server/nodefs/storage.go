package nodefs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	dir          string
	keep         bool
	lock         *flock.Flock
	initial      map[string][]byte // by the node's FileName, then the path in its slot
	sealed       bool
	checkpointed bool
}

// Slot is one node's part of a Storage.
type Slot struct {
	Flash nodes.Flash
	// Kept is what was last saved, or nil if the flash is blank.
	Kept []byte

	dir  string
	keep bool
}

// Slot returns the storage of a node whose firmware is pinned. Flash is in memory where nothing needs it on disk.
// A node whose role, key or build has changed is another device, and starts blank.
func (s *Storage) Slot(n *pb.Node, onDisk bool) (*Slot, error) {
	if !s.keep && !onDisk && len(s.initial) == 0 {
		return &Slot{Flash: nodes.Memory{}}, nil
	}
	if s.lock == nil {
		var err error
		if s.lock, err = lock(s.dir); s.lock == nil {
			return nil, errors.Join(err, apierr.InUse.Errorf("%s cannot be locked", s.dir))
		}
	}
	name := FileName(n.GetName())
	slot := &Slot{dir: filepath.Join(s.dir, name+"-"+key(n.GetRole(), n.GetPrivateKey(), n.GetFirmware())), keep: s.keep}
	slot.Flash = nodes.Disk(filepath.Join(slot.dir, flashDir))
	if err := os.MkdirAll(slot.Flash.Dir(), 0o700); err != nil {
		return nil, err
	}
	var err error
	if s.keep {
		err = s.snapshot(name, slot)
	} else {
		err = s.restore(name, slot)
	}
	if err == nil && slot.Kept == nil {
		err = slot.Erase() // a session that was killed while it provisioned may have left half of it
	}
	return slot, err
}

// snapshot reads what an earlier session left. A node that joins later starts blank, since the recording
// could not hold its flash.
func (s *Storage) snapshot(name string, slot *Slot) error {
	files := os.DirFS(slot.dir)
	kept, err := fs.ReadFile(files, driverFile)
	if s.sealed || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	slot.Kept = kept
	return errors.Join(err, fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			s.initial[path.Join(name, file)], err = fs.ReadFile(files, file)
		}
		return err
	}))
}

func (s *Storage) restore(name string, slot *Slot) error {
	if slot.Kept = s.initial[path.Join(name, driverFile)]; slot.Kept == nil || s.sealed {
		slot.Kept = nil
		return nil
	}
	for file, data := range s.initial {
		file, ours := strings.CutPrefix(file, name+"/")
		if !ours {
			continue
		}
		if !filepath.IsLocal(file) {
			return apierr.Invalid.Errorf("the recording names the flash file %q, which is outside the node's storage", file)
		}
		file = filepath.Join(slot.dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600)); err != nil {
			return err
		}
	}
	return nil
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
	if s.lock == nil {
		return nil
	}
	if s.keep {
		return s.lock.Unlock()
	}
	return errors.Join(os.RemoveAll(s.dir), s.lock.Unlock(), os.RemoveAll(s.lock.Path()))
}

// Save stores what kept returns, if the slot outlasts its session.
func (s *Slot) Save(kept func() []byte) error {
	if !s.keep {
		return nil
	}
	data := kept()
	if bytes.Equal(data, s.Kept) {
		return nil
	}
	s.Kept = data
	return nodes.Disk(s.dir).Write(driverFile, data)
}

// Erase makes the flash blank.
func (s *Slot) Erase() error {
	if s.Kept = nil; s.keep {
		if err := os.RemoveAll(filepath.Join(s.dir, driverFile)); err != nil {
			return err
		}
	}
	return s.Flash.Erase()
}
