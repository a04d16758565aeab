package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The ways in which a file is damaged.
var (
	errMissing      = errors.New("it is missing")
	errCutShort     = errors.New("it is cut short")
	errChanged      = errors.New("it has been changed")
	errCutOrChanged = errors.New("it is cut short, or has been changed")
)

// files is a recording's directory, as its format has it read.
type files struct {
	dir    string
	format uint32
}

// condition is what reading a file found.
type condition struct {
	sum     fileSum // of the data that is sound
	torn    bool    // a block that is not whole follows that
	corrupt bool    // something else follows it
}

// read returns a file's data as far as it is sound, in the buffer's memory.
func (f files) read(buffer *[]byte, name string) ([]byte, condition, error) {
	raw, err := readFrom(buffer, filepath.Join(f.dir, name), 0)
	if err != nil {
		return nil, condition{}, err
	}
	c := condition{sum: emptySum(name)}
	data, rest := f.take(&c.sum, raw)
	if len(rest) > 0 {
		c.torn = isTorn(rest)
		c.corrupt = !c.torn
	}
	return data, c, nil
}

// take is fileSum.takeBlocks for a recording of any format.
func (f files) take(sum *fileSum, raw []byte) (data, rest []byte) {
	if f.format == formatWithoutChecksums {
		return raw, nil
	}
	return sum.takeBlocks(raw)
}

// flaw says what is wrong with a file, or is nil. Where the recording has no end, its last write may not have finished.
func (c condition) flaw(name string, end *pb.StoredEnd) error {
	want := end.GetFiles()[name]
	switch {
	case c.corrupt:
		return fmt.Errorf("%w, and only its first %d bytes of data are sound", errChanged, c.sum.size)
	case end == nil:
		return nil
	case want == nil:
		return errors.New("the session did not write it")
	case c.sum.size < want.GetSize():
		return fmt.Errorf("%w, with %d of its %d bytes of data", errCutShort, c.sum.size, want.GetSize())
	case c.torn || c.sum != fileSum{want.GetSize(), want.GetChecksum()}:
		return errChanged
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// readFrom returns a file's bytes from an offset on, in the buffer's memory.
func readFrom(buffer *[]byte, path string, offset int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := max(stat.Size()-offset, 0)
	if size > largestFile {
		return nil, apierr.Invalid.Errorf("%s is too large to be part of a recording", path)
	}
	*buffer = slices.Grow((*buffer)[:0], int(size))[:size]
	_, err = io.ReadFull(io.NewSectionReader(f, offset, size), *buffer)
	return *buffer, err
}

func damaged(dir, file string, cause error) error {
	return apierr.Invalid.Errorf("recording %s is damaged: %s: %w", dir, file, cause)
}
