package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Journal reads a session's outside inputs in order. It holds one part in memory, and needs no closing.
// One goroutine at a time uses it.
type Journal struct {
	recording   *Recording
	read, parts int
	at          time.Duration // of the last input
	rest        []byte        // of the part that is being read
	file, plain []byte        // buffers
}

// Journal returns a reader of the inputs so far. Extent says how much of the session they cover.
func (r *Recording) Journal() (*Journal, error) {
	if r.writer != nil {
		r.writer.flush()
	}
	entries, err := os.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, r.gone()
	}
	j := &Journal{recording: r}
	for _, e := range entries {
		if part, ok := partOf(e.Name()); ok {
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
	in, err := j.unmarshal(raw)
	if err != nil {
		return nil, err
	}
	at := j.at + in.GetAt().AsDuration()
	if at < j.at {
		return nil, j.damaged(errors.New("its time goes back"))
	}
	j.at, in.At = at, durationpb.New(at)
	return in, nil
}

// moves visits the requests to move a node. It decodes no other input, and so takes the place of Next.
func (j *Journal) moves(ctx context.Context, visit func(*pb.MoveNodeRequest)) error {
	moveField := (*pb.Input)(nil).ProtoReflect().Descriptor().Fields().ByName("move_node").Number()
	for ctx.Err() == nil {
		raw, err := j.nextStored()
		if raw == nil {
			return err
		}
		_, _, afterTime := protowire.ConsumeField(raw)
		if field, _, _ := protowire.ConsumeTag(raw[max(afterTime, 0):]); field == moveField {
			in, err := j.unmarshal(raw)
			if err != nil {
				return err
			}
			visit(in.GetMoveNode())
		}
	}
	return ctx.Err()
}

func (j *Journal) unmarshal(raw []byte) (*pb.Input, error) {
	in := &pb.Input{}
	if err := proto.Unmarshal(raw, in); err != nil {
		return nil, j.damaged(err)
	}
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
func (j *Journal) readPart() (err error) {
	path := filepath.Join(j.recording.dir, partFile(j.read))
	j.read++
	if j.rest, err = readInto(&j.plain, path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	small, err := readInto(&j.file, path+compressedSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := j.recording.readInfo(); err != nil {
			return err
		}
		return j.damaged(errors.New("it is missing"))
	} else if err != nil {
		return err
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
