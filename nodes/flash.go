package nodes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Flash is a node's storage: a few files that outlast its restarts.
type Flash interface {
	// Read returns a file, or an error that is fs.ErrNotExist.
	Read(name string) ([]byte, error)
	// Write replaces a file whole. It keeps data.
	Write(name string, data []byte) error
	// Erase removes every file.
	Erase() error
	// Dir returns the directory that holds the files, or "" if they are in memory and end with the session.
	Dir() string
}

// Memory is a Flash that ends with the session.
type Memory map[string][]byte

// Read implements Flash.
func (m Memory) Read(name string) ([]byte, error) {
	if data, ok := m[name]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

// Write implements Flash.
func (m Memory) Write(name string, data []byte) error {
	m[name] = data
	return nil
}

// Erase implements Flash.
func (m Memory) Erase() error {
	clear(m)
	return nil
}

// Dir implements Flash.
func (Memory) Dir() string { return "" }

// Disk is a Flash in a directory that exists.
type Disk string

// Read implements Flash.
func (d Disk) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(string(d), name)) }

// Write implements Flash. A process that is killed meanwhile leaves the old file or the new one.
func (d Disk) Write(name string, data []byte) error {
	path := filepath.Join(string(d), name)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Erase implements Flash.
func (d Disk) Erase() error {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(string(d), entry.Name())))
	}
	return err
}

// Dir implements Flash.
func (d Disk) Dir() string { return string(d) }
