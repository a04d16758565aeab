// Package files reads the files that users name.
package files

import (
	"io"
	"os"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Read reads a file or a pipe, and refuses one with more bytes than the limit.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, apierr.Invalid.Errorf("%w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, TooLarge(path, limit)
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	switch {
	case err != nil:
		return nil, apierr.Invalid.Errorf("%w", err)
	case int64(len(data)) > limit:
		return nil, TooLarge(path, limit)
	}
	return data, nil
}

// TooLarge returns the error for a file with more bytes than the limit.
func TooLarge(file string, limit int64) error {
	return apierr.Limit.Errorf("%s is past the limit of %d MiB", file, limit>>20)
}
