//go:build unix

package pty

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

//go:embed python/sitecustomize.py
var sitecustomize []byte

// PythonPath returns the directory that, on PYTHONPATH, lets a Python app set DTR and RTS on the
// endpoint at path. Open makes it. PyPI meshcore sets both, and gives up when the kernel refuses.
func PythonPath(path string) string { return filepath.Join(filepath.Dir(path), ".meshbench-python") }

func writePythonPath(path string) error {
	if err := os.MkdirAll(PythonPath(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(PythonPath(path), "sitecustomize.py"), sitecustomize, 0o600)
}
