package record

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Journal reads a session's outside inputs in order. It holds one part in memory, and needs no closing.
// One goroutine at a time uses it.
type Journal struct {
	recording   *Recording
	end         *pb.StoredEnd // nil unless the session has ended
	read, parts int
	at          time.Duration // of the last input
	rest        []byte        // of the part that is being read
	flaw        error         // of that part; it follows rest
	file, plain []byte        // buffers
}

// Journal returns a reader of the inputs so far. Extent says how much of the session they cover.
func (r *Recording) Journal() (*Journal, error) {
	if r.writer != nil {
		r.writer.flush()
	}
	info, err := r.readInfo()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, r.gone()
	}
	names := slices.Collect(maps.Keys(info.end.GetFiles()))
	for _, e := range entries {
		names = append(names, e.Name())
	}
	j := &Journal{recording: r, end: info.end}
	for _, name := range names {
		if part, ok := partOf(name); ok {
			j.parts = max(j.parts, part+1)
		}
	}
	return j, err
}

// Next returns the next input, or nil at the end.
func (j *Journal) Next() (*pb.Input, error) {
	raw, err := j.nextStored()
	if raw == nil {
		return nil, err
	}
	in := &pb.Input{}
	if err := proto.Unmarshal(raw, in); err != nil {
		return nil, j.damaged(err)
	}
	at := j.at + in.GetAt().AsDuration()
	if at < j.at {
		return nil, j.damaged(errors.New("its time goes back"))
	}
	j.at, in.At = at, durationpb.New(at)
	return in, nil
}

// nextStored returns the bytes of the next input, or nil at the end.
func (j *Journal) nextStored() ([]byte, error) {
	for {
		raw, rest, _ := nextDelimited(j.rest)
		switch {
		case len(raw) > 0:
			j.rest = rest
			return raw, nil
		case j.flaw != nil:
			return nil, j.damaged(j.flaw)
		case j.read == j.parts:
			return nil, nil // what is left was cut short by a kill, or filled with zeros by a power cut
		case len(j.rest) > 0:
			return nil, j.damaged(errors.New("an input is cut short"))
		}
		if err := j.readPart(); err != nil {
			return nil, err
		}
	}
}

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestFile)) // only a bad option fails
	return d
})

// readPart tries the plain form first, since that is removed only once the other is whole.
func (j *Journal) readPart() error {
	name := partFile(j.read)
	j.read++
	plain, found, err := j.recording.read(&j.plain, name)
	if !errors.Is(err, fs.ErrNotExist) {
		j.rest, j.flaw = plain, found.flaw(name, j.end)
		return err
	}
	name += compressedSuffix
	small, found, err := j.recording.read(&j.file, name)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := j.recording.readInfo(); err != nil {
			return err
		}
		return j.damaged(errMissing)
	} else if err != nil {
		return err
	}
	if flaw := found.flaw(name, j.end); flaw != nil {
		return j.damaged(flaw)
	} else if len(small) == 0 {
		return j.damaged(errCutShort)
	}
	if j.plain, err = decompressor().DecodeAll(small, j.plain[:0]); err != nil {
		return j.damaged(err)
	}
	j.rest = j.plain
	return nil
}

func (j *Journal) damaged(cause error) error {
	return damaged(j.recording.dir, partFile(j.read-1), cause)
}
