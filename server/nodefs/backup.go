package nodefs

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
)

// Real firmware rewrites its files in place, so one that is killed can leave half a file. While its session runs,
// its slot therefore has a backup, made whenever it has changed and the node is at rest. A session that finds one
// starts from it.
const (
	backupFile = "backup"
	// backupEvery bounds the age of a change that the node made by itself, and that its backup lacks.
	backupEvery = 2 * time.Second
	// fileClockStep is more than the times of files can lag behind the clock.
	fileClockStep = 50 * time.Millisecond
)

type backup struct {
	at  time.Time
	sum [sha256.Size]byte
	due bool
}

// Started says that the nodes have been provisioned. From here on, atRest is given work from any goroutine. It must
// run that on the storage's goroutine while no node is running, or else never.
func (s *Storage) Started(atRest func(work func() error)) {
	s.atRest, s.closed = atRest, make(chan struct{})
	if !s.keep {
		return
	}
	go func() {
		ticker := time.NewTicker(backupEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				atRest(s.backUpChanged)
			case <-s.closed:
				return
			}
		}
	}()
}

func (s *Storage) backUpChanged() (err error) {
	for _, slot := range s.slots {
		if slot.backup != nil && slot.writtenSince(slot.backup.at.Add(-fileClockStep)) {
			err = errors.Join(err, slot.backUp())
		}
	}
	return err
}

func (s *Slot) writtenSince(when time.Time) bool {
	written := false
	err := filepath.WalkDir(s.Flash.Dir(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		written = written || err == nil && info.ModTime().After(when)
		return err
	})
	return written || err != nil
}

func (s *Slot) backUpSoon() {
	if s.backup != nil && !s.backup.due && s.storage.atRest != nil {
		s.backup.due = true
		s.storage.atRest(s.backUp)
	}
}

func (s *Slot) backUp() error {
	s.backup.due = false
	files, err := s.read()
	if err != nil {
		return err
	}
	return s.store(files)
}

// store makes an image that has just been read the backup.
func (s *Slot) store(files image) error {
	s.backup.at = time.Now()
	data := files.encode()
	sum := sha256.Sum256(data)
	if sum == s.backup.sum {
		return nil
	}
	if err := nodes.Disk(s.dir).Write(backupFile, data); err != nil {
		return err
	}
	s.backup.sum = sum
	return nil
}

// close follows the node's halt. A session that did not start leaves the slot as it found it, since half of an
// edit to the fixture is not what its driver's file says.
func (s *Slot) close() error {
	if s.storage.atRest == nil {
		if err := s.write(s.found); err != nil {
			return err
		}
	}
	if s.backup == nil {
		return nil
	}
	if s.Kept != nil {
		if err := nodes.Disk(s.dir).Write(driverFile, s.Kept); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(s.dir, backupFile))
}
