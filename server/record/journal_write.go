package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// input adds to the journal. It stores the time since the input before, which repeats and so compresses.
func (c *encoder) input(in *pb.Input) error {
	if c.journalEnded {
		return nil
	}
	at := in.GetAt().AsDuration()
	since := at - c.lastInput
	c.lastInput = at
	return appendTo(&c.journal, &pb.Input{At: durationpb.New(since), Input: in.GetInput()})
}

// MustEndJournal reports whether the journal is open, and has no room for an input. The session asks before each.
func (r *Recording) MustEndJournal(next *pb.Input) bool {
	w := r.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	size := w.disk.lasting.Load() + w.pending.lasting() + int64(proto.Size(next))
	return !w.pending.journalEnded && w.failure.Load() == nil && size > w.disk.limits.journal()
}

// EndJournal keeps the journal as it is, and leaves later inputs out of it; the records go on. The digests
// are the session's with all the journal's inputs applied, or empty. It returns the words for a warning.
func (r *Recording) EndJournal(at time.Duration, digest, appDigest string) string {
	w := r.writer
	end := &pb.StoredFact_JournalEnd{At: int64(at), Digest: digest, AppDigest: appDigest, Reason: fmt.Sprintf(
		"the journal ends at %v, where it filled the %s that one recording has for it; raise %s for such runs",
		at, mebibytes(w.disk.limits.journal()), LimitVariable)}
	w.add(func(c *encoder) error {
		c.journalEnded = true
		return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_JournalEnd_{JournalEnd: end}})
	})
	return end.Reason
}

// writeJournal appends to the newest part, which is plain: a batch is as a rule too small to compress.
func (d *disk) writeJournal(inputs []byte) error {
	d.partSize += int64(sizeInBlocks(len(inputs)))
	return d.append(partFile(d.part), inputs)
}

// compressPart replaces a part that is complete, and counts for size. Whenever the process or the power is lost,
// one form of it is whole.
func (d *disk) compressPart(part int, size int64) error {
	name := partFile(part)
	plain, found, err := files{d.dir, Format}.read(new([]byte), name)
	if err != nil {
		return err
	} else if found.sum != d.sums[name] {
		return damaged(d.dir, name, errChanged)
	}
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	if err != nil {
		return err
	}
	path := filepath.Join(d.dir, name)
	err = d.inBlocks(name+compressedSuffix, compressor.EncodeAll(plain, nil), func(small []byte) error {
		d.lasting.Add(int64(len(small)))
		return d.spend(len(small), func() error { return writeSynced(path+compressedSuffix, small) })
	})
	if err != nil {
		return err
	}
	if os.Remove(path) == nil { // else, on Windows, a reader has it open, and both forms stay
		d.lasting.Add(-size)
		delete(d.sums, name)
	}
	return nil
}

func writeSynced(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}
