package record

import (
	"cmp"
	"errors"
	"fmt"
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
	nodes    nodeStates // at end

	sums         map[string]fileSum // of the files of blocks, by name
	infoChecksum uint32
}

type sizedFile struct {
	name string
	size int64
}

// create fills a new directory. The info file makes it a recording, and is written even if the origin cannot be.
func (d *disk) create(origin *pb.Origin, info *pb.Recording) error {
	d.nodes, d.sums = nodeStates{}, map[string]fileSum{}
	d.lock = flock.New(filepath.Join(d.dir, lockFile), flock.SetPermissions(fileMode))
	if err := d.lock.Lock(); err != nil {
		return err
	}
	if origin.GetSpec().GetSpare() {
		if err := os.WriteFile(filepath.Join(d.dir, spareFile), nil, fileMode); err != nil {
			return err
		}
	}
	begin := func() error {
		d.begun = true
		return d.addInfo(info, nil)
	}
	data, err := proto.Marshal(origin)
	size := sizeInBlocks(len(data))
	d.lasting.Store(int64(size))
	err = cmp.Or(err, d.checkLasting())
	if err == nil {
		err = d.spend(size+proto.Size(info), func() error { return errors.Join(d.append(originFile, data), begin()) })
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
	return fmt.Errorf(
		"its fixture, starting flash, marks and journal fill the %s that one recording may use; raise %s for such runs",
		mebibytes(d.limits.each()),
		LimitVariable,
	)
}

// addInfo appends to the info file. The end may be nil.
func (d *disk) addInfo(info *pb.Recording, end *pb.StoredEnd) error {
	data, checksum, err := sealInfo(d.infoChecksum, info, end)
	if err != nil || !d.begun {
		return err
	}
	d.infoChecksum = checksum
	return appendFile(filepath.Join(d.dir, infoFile), data)
}

// storedEnd lists what has been written, and is not trimmed.
func (d *disk) storedEnd() *pb.StoredEnd {
	end := &pb.StoredEnd{Records: d.end.stored(), Files: map[string]*pb.StoredEnd_File{}}
	for name, sum := range d.sums {
		end.Files[name] = &pb.StoredEnd_File{Size: sum.size, Checksum: sum.checksum}
	}
	return end
}

// inBlocks has write put more data in a file, as blocks that are valid during the call.
func (d *disk) inBlocks(name string, data []byte, write func(blocks []byte) error) error {
	if len(data) == 0 {
		return nil
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	sum := cmp.Or(d.sums[name], emptySum(name))
	*buffer = sum.appendBlocks((*buffer)[:0], data)
	d.sums[name] = sum
	return write(*buffer)
}

func (d *disk) append(name string, data []byte) error {
	return d.inBlocks(name, data, func(blocks []byte) error { return appendFile(filepath.Join(d.dir, name), blocks) })
}

func appendFile(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		f.Close()
		return err
	}
	return f.Close()
}

// write adds a batch whose records end at end, and make these changes.
func (d *disk) write(b *batch, end position, changes []change) error {
	journal, facts := sizeInBlocks(len(b.journal)), sizeInBlocks(len(b.facts))
	d.lasting.Add(int64(journal+facts) - b.lasting())
	if err := d.checkLasting(); err != nil {
		return err
	}
	oldSize := d.partSize
	newPart := len(b.journal) > 0 && oldSize >= d.limits.segment()
	if newPart {
		d.part, d.partSize = d.part+1, 0
	}
	if err := d.spend(journal+facts+sizeInBlocks(len(b.records)), func() error { return d.writeFiles(b) }); err != nil {
		return err
	}
	d.end = end
	for _, c := range changes {
		d.nodes.apply(c)
	}
	if newPart {
		return d.compressPart(d.part-1, oldSize)
	}
	return nil
}

// writeFiles keeps an order in which a reader can rely on whatever it finds: the journal's end is a
// fact that follows its last input, and a record follows the inputs and facts that came before it.
func (d *disk) writeFiles(b *batch) error {
	d.trim(sizeInBlocks(len(b.records)))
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
	return d.writeSegment(b.records)
}

// writeSegment appends to the newest segment.
func (d *disk) writeSegment(data []byte) error {
	newest := &d.segments[len(d.segments)-1]
	return d.inBlocks(newest.name, data, func(blocks []byte) error {
		newest.size += int64(len(blocks))
		_, err := d.file.Write(blocks)
		return err
	})
}

func (d *disk) startSegment() error {
	if err := d.closeSegment(); err != nil {
		return err
	}
	start := d.end.stored()
	start.Nodes = d.nodes
	header, err := appendDelimited(nil, start)
	if err != nil {
		return err
	}
	name := segmentFile(d.end.cursor)
	if d.file, err = os.OpenFile(filepath.Join(d.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode); err != nil {
		return err
	}
	d.segments = append(d.segments, sizedFile{name: name})
	return d.writeSegment(header)
}

// trim deletes the oldest segments until the recording is within its limit with some more bytes of records.
func (d *disk) trim(more int) {
	size := d.lasting.Load() + int64(more)
	for _, s := range d.segments {
		size += s.size
	}
	for size > d.limits.each() && len(d.segments) > 1 {
		oldest := d.segments[0]
		if err := trimOldest(d.dir, d.segments); err != nil {
			return // on Windows, a reader has it open; the next write tries again
		}
		delete(d.sums, oldest.name)
		d.segments, size = d.segments[1:], size-oldest.size
	}
}

func (d *disk) closeSegment() error {
	f := d.file
	d.file = nil
	if f == nil {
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
