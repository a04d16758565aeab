package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// trimOldest deletes the first of two or more segments. It first notes where the records now begin, so that a reader
// can tell this from a loss. The recording's writer and any process's sweep may do it at the same time.
func trimOldest(dir string, segments []sizedFile) error {
	if err := appendFile(filepath.Join(dir, trimmedFile), []byte(segments[1].name+"\n")); err != nil {
		return err
	}
	err := os.Remove(filepath.Join(dir, segments[0].name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// trimmedRecords returns how many of a recording's first records have been trimmed.
func trimmedRecords(dir string) (records uint64) {
	names, _ := readRegular(filepath.Join(dir, trimmedFile)) // without it, they are reported as lost
	for name := range strings.FieldsSeq(string(names)) {
		if before, ok := segmentStart(name); ok {
			records = max(records, before)
		}
	}
	return records
}
