package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/proto"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A recording holds keys and messages, so only its owner may read it.
const (
	dirMode  = 0o700
	fileMode = 0o600
)

// disk is the files of a live recording. Appends are not synced: they outlast the process, not a power cut.
type disk struct {
	dir    string
	limits Limits
	spend  spender

	// lasting is the bytes of the origin, facts and journal, which are never trimmed. It includes
	// the batch that is being written, and any goroutine may read it.
	lasting atomic.Int64

	lock     *flock.Flock
	begun    bool // the info file is there
	file     *os.File
	segments []sizedFile // oldest first; the last is file
	part     int         // the journal's newest
	partSize int64
	end      position
}

type sizedFile struct {
	name string
	size int64
}

// create fills a new directory. The info file makes it a recording, and is written even if the origin cannot be.
func (d *disk) create(origin *pb.Origin, info *pb.Recording) error {
	d.lock = flock.New(filepath.Join(d.dir, lockFile), flock.SetPermissions(fileMode))
	if err := d.lock.Lock(); err != nil {
		return err
	}
	begin := func() error {
		d.begun = true
		return d.addInfo(info)
	}
	data, err := proto.Marshal(origin)
	d.lasting.Store(int64(len(data)))
	if err = cmp.Or(err, d.checkLasting()); err == nil {
		err = d.spend(len(data)+proto.Size(info), func() error { return errors.Join(d.append(originFile, data), begin()) })
	}
	if !d.begun {
		return errors.Join(err, begin())
	}
	return err
}

func (d *disk) checkLasting() error {
	if d.lasting.Load() <= d.limits.lasting() {
		return nil
	}
	return fmt.Errorf("its fixture, starting flash, marks and journal fill the %s that one recording may use; raise %s for such runs",
		mebibytes(d.limits.each()), LimitVariable)
}

func (d *disk) addInfo(info *pb.Recording) error {
	data, err := proto.Marshal(info)
	if err != nil || !d.begun {
		return err
	}
	return d.append(infoFile, data)
}

func (d *disk) append(name string, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	f, err := os.OpenFile(filepath.Join(d.dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		f.Close()
		return err
	}
	return f.Close()
}

// write adds a batch whose records end at end.
func (d *disk) write(b *batch, end position) error {
	if err := d.checkLasting(); err != nil {
		return err
	}
	newPart := len(b.journal) > 0 && d.partSize >= d.limits.segment()
	if newPart {
		d.part, d.partSize = d.part+1, 0
	}
	if err := d.spend(b.size(), func() error { return d.writeFiles(b) }); err != nil {
		return err
	}
	if d.end = end; newPart {
		return d.compressPart(d.part - 1)
	}
	return nil
}

// writeFiles keeps an order in which a reader can rely on whatever it finds: the journal's end is a
// fact that follows its last input, and a record follows the inputs and facts that came before it.
func (d *disk) writeFiles(b *batch) error {
	d.trim(len(b.records))
	if err := d.writeJournal(b.journal); err != nil {
		return err
	}
	if err := d.append(factsFile, b.facts); err != nil || len(b.records) == 0 {
		return err
	}
	if d.file == nil || d.segments[len(d.segments)-1].size >= d.limits.segment() {
		if err := d.startSegment(); err != nil {
			return err
		}
	}
	d.segments[len(d.segments)-1].size += int64(len(b.records))
	_, err := d.file.Write(b.records)
	return err
}

func (d *disk) startSegment() error {
	if err := d.closeSegment(); err != nil {
		return err
	}
	header, err := appendDelimited(nil, d.end.stored())
	if err != nil {
		return err
	}
	name := segmentFile(d.end.cursor)
	if d.file, err = os.OpenFile(filepath.Join(d.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode); err != nil {
		return err
	}
	d.segments = append(d.segments, sizedFile{name, int64(len(header))})
	_, err = d.file.Write(header)
	return err
}

// trim deletes the oldest segments until the recording is within its limit with some more bytes of records.
func (d *disk) trim(more int) {
	size := d.lasting.Load() + int64(more)
	for _, s := range d.segments {
		size += s.size
	}
	for size > d.limits.each() && len(d.segments) > 1 {
		oldest := d.segments[0]
		if err := os.Remove(filepath.Join(d.dir, oldest.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return // on Windows, a reader has it open; the next write tries again
		}
		d.segments, size = d.segments[1:], size-oldest.size
	}
}

func (d *disk) closeSegment() error {
	f := d.file
	if d.file = nil; f == nil {
		return nil
	}
	return f.Close()
}

func (d *disk) close() error {
	err := d.closeSegment()
	if d.lock != nil {
		err = errors.Join(err, d.lock.Close())
	}
	return err
}
