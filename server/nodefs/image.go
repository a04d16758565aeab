package nodefs

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// image is all of a slot at one moment: its flash and its driver's file, by their paths in the slot.
type image map[string][]byte

// imageFile is an image as it is stored.
type imageFile struct {
	Version int   `json:"version"`
	Files   image `json:"files"`
}

const imageVersion = 1

// read returns what the slot holds now.
func (s *Slot) read() (image, error) {
	files, found := os.DirFS(s.dir), image{}
	err := fs.WalkDir(files, flashDir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[file], err = fs.ReadFile(files, file)
		}
		return err
	})
	if s.Kept != nil {
		found[driverFile] = s.Kept
	}
	return found, err
}

// write replaces what the slot holds.
func (s *Slot) write(files image) error {
	if err := s.Erase(); err != nil {
		return err
	}
	for file, data := range files {
		if !filepath.IsLocal(file) {
			return apierr.Invalid.Errorf("the flash file %q is outside the node's storage", file)
		}
		path := filepath.Join(s.dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return err
		}
	}
	s.Kept = files[driverFile]
	return nil
}

func (files image) encode() []byte {
	data, _ := json.Marshal(imageFile{imageVersion, files}) // it has no value that JSON lacks
	return data
}

// restore puts a stored image in the slot's place, if there is one of that name.
// If it is cut short, it can be run again.
func (s *Slot) restore(name string) error {
	path := filepath.Join(s.dir, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var stored imageFile
	if json.Unmarshal(data, &stored) != nil || stored.Version != imageVersion {
		return apierr.State.Errorf("%s is damaged, or from a later meshbench; start with --fresh", path)
	}
	if err := s.write(stored.Files); err != nil {
		return err
	}
	return os.Remove(path)
}
