package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/proto"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A recording holds keys and messages, so only its owner may read it.
const (
	dirMode  = 0o700
	fileMode = 0o600
)

// disk is the files of a live recording. Nothing is synced: they outlast the process, not a power cut.
type disk struct {
	dir    string
	limits Limits
	grew   func(bytes int64) // tells the store

	lock     *flock.Flock
	begun    bool // the info file is there
	file     *os.File
	segments []sizedFile // oldest first; the last is file
	kept     int64       // bytes of the origin and facts, which are never trimmed
	journal  int64       // bytes of the journal, or 0 once it is dropped
	end      position
}

type sizedFile struct {
	name string
	size int64
}

// create fills a new directory. The info file comes last, since it makes the directory a recording.
func (d *disk) create(origin *pb.Origin, info *pb.Recording) error {
	d.lock = flock.New(filepath.Join(d.dir, lockFile), flock.SetPermissions(fileMode))
	if err := d.lock.Lock(); err != nil {
		return err
	}
	data, err := proto.Marshal(origin)
	if err == nil {
		d.kept = int64(len(data))
		d.grew(max(d.kept, d.limits.unit()))
		err = d.append(originFile, data)
	}
	d.begun = true
	return errors.Join(err, d.addInfo(info))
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

// write adds a batch whose records end at end. Facts go first, so that a reader can make sense of every record.
func (d *disk) write(b *batch, end position) error {
	if d.kept += int64(len(b.facts)); d.kept > d.limits.each()/2 {
		return fmt.Errorf("its fixture, flash and marks take over %d MiB, half of what one recording may; start a new session, or raise %s",
			d.limits.each()/2>>20, LimitVariable)
	}
	d.grew(int64(b.size()))
	if err := d.append(factsFile, b.facts); err != nil {
		return err
	}
	if err := d.writeJournal(b.journal); err != nil || len(b.records) == 0 {
		return err
	}
	if d.file == nil || d.segments[len(d.segments)-1].size >= d.limits.segment() {
		if err := d.startSegment(); err != nil {
			return err
		}
	}
	d.segments[len(d.segments)-1].size += int64(len(b.records))
	d.trim()
	if _, err := d.file.Write(b.records); err != nil {
		return err
	}
	d.end = end
	return nil
}

func (d *disk) writeJournal(inputs []byte) error {
	if len(inputs) == 0 {
		return nil
	}
	if d.journal += int64(len(inputs)); d.kept+d.journal <= d.limits.each()/2 && hasJournal(d.dir) {
		return d.append(journalFile, inputs)
	}
	d.journal = 0
	return dropJournal(d.dir)
}

// dropJournal gives up a recording's replay for good, so that its session can still be recorded. Any process may call it.
func dropJournal(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, noJournalFile), nil, fileMode); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(dir, journalFile)) // it is gone already or, on Windows, is being read; the next write tries again
	return nil
}

func hasJournal(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, noJournalFile))
	return err != nil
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

// trim deletes the oldest segments until the recording is within its limit.
func (d *disk) trim() {
	size := d.kept + d.journal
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
