package nodefs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const checkpointDir = ".checkpoint"

// Checkpoint has the next session start from kept storage as it is now, whatever happens to it from here on.
// Only the first call of a session does anything, and reports true.
func (s *Storage) Checkpoint() (first bool, err error) {
	if !s.keep || s.checkpointed {
		return false, nil
	}
	s.checkpointed = true
	slots, err := os.ReadDir(s.dir)
	partial := filepath.Join(s.dir, checkpointDir+".new")
	err = errors.Join(err, os.RemoveAll(partial), os.Mkdir(partial, 0o700))
	for _, slot := range slots {
		if !strings.HasPrefix(slot.Name(), ".") {
			err = errors.Join(err, os.CopyFS(filepath.Join(partial, slot.Name()), os.DirFS(filepath.Join(s.dir, slot.Name()))))
		}
	}
	if err != nil {
		return true, err
	}
	return true, os.Rename(partial, filepath.Join(s.dir, checkpointDir))
}

// DropCheckpoint takes the slot out of its storage's checkpoint, so that a wipe lasts.
func (s *Slot) DropCheckpoint() error {
	if !s.keep {
		return nil
	}
	return os.RemoveAll(filepath.Join(filepath.Dir(s.dir), checkpointDir, filepath.Base(s.dir)))
}

// rollBack puts a checkpoint in its storage's place. If it is cut short, it can be run again.
func rollBack(dir string) error {
	checkpoint := filepath.Join(dir, checkpointDir)
	slots, _ := os.ReadDir(checkpoint) // usually there is none
	for _, slot := range slots {
		place := filepath.Join(dir, slot.Name())
		if err := errors.Join(os.RemoveAll(place), os.Rename(filepath.Join(checkpoint, slot.Name()), place)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(checkpoint), os.RemoveAll(checkpoint+".new"))
}
