package nodefs

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/meshbenchd/meshbench/nodes"
)

const checkpointFile = "checkpoint"

// NeedsCheckpoint reports whether the slot is kept, and has had no checkpoint in this session.
func (s *Slot) NeedsCheckpoint() bool { return s.keep && !s.checkpointed }

// Checkpoint has the next session start from the slot as it is now, whatever happens to it from here on.
func (s *Slot) Checkpoint() error {
	files, err := s.read()
	if err != nil {
		return err
	}
	s.checkpointed = true
	return nodes.Disk(s.dir).Write(checkpointFile, files.encode())
}

// DropCheckpoint takes back Checkpoint, so that a wipe lasts.
func (s *Slot) DropCheckpoint() error {
	if !s.checkpointed {
		return nil
	}
	s.checkpointed = false
	return os.Remove(filepath.Join(s.dir, checkpointFile))
}

// rollBack migrates the checkpoint that the first release made of all slots at once, by putting it in their place.
// If it is cut short, it can be run again.
func rollBack(dir string) error {
	checkpoint := filepath.Join(dir, ".checkpoint")
	slots, _ := os.ReadDir(checkpoint) // usually there is none
	for _, slot := range slots {
		place := filepath.Join(dir, slot.Name())
		if err := errors.Join(os.RemoveAll(place), os.Rename(filepath.Join(checkpoint, slot.Name()), place)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(checkpoint), os.RemoveAll(checkpoint+".new"))
}
