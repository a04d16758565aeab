package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
)

// maxDamage bounds the things that an answer says are wrong with a recording.
const maxDamage = 20

// auditor finds which of a recording's files and records are sound. It reads a file again only once its size or
// date has changed. Any goroutine may use it.
type auditor struct {
	mu    sync.Mutex
	known map[string]auditedFile // by name
}

// auditedFile is what was found in a file.
type auditedFile struct {
	size     int64
	modified time.Time
	condition
	segmentAudit
	malformed bool // its data does not end with a whole message, which is all that tells of a cut in format 2
}

// audit is the state of a recording's files at one time.
type audit struct {
	starts, ends []position // of the sound records of each segment, oldest first
	end          position   // of the records, those that are lost included
	// kept is where trimming has left the records to begin.
	kept position
	lost []lostSpan
	// cutShort is set if the session is over, and the recording neither has an end nor says why not.
	cutShort bool
	flaws    map[string]error // by the file's name
}

// audit checks the files of a recording. Of a live one, it checks only the segments. If this process
// writes it, written is where its records end.
func (a *auditor) audit(ctx context.Context, s summary, live bool, written *position) (audit, error) {
	found, err := a.refresh(ctx, s.files(), live, written)
	if err != nil {
		return audit{}, err
	}
	report := audit{flaws: map[string]error{}}
	for name, file := range found {
		if flaw := file.flaw(name, s.end); flaw != nil {
			report.flaws[name] = flaw
		} else if file.malformed && s.Failure == "" && (s.Final != nil || name == originFile) {
			report.flaws[name] = errCutOrChanged
		}
	}
	report.placeSegments(s, found, written)
	if live {
		return report, nil
	}
	if s.flaw != nil {
		report.flaws[infoFile] = s.flaw
	}
	for _, name := range append(slices.Collect(maps.Keys(s.end.GetFiles())), originFile) {
		_, there := found[name]
		trimmed := isSegmentFile(name) && name < segmentFile(report.kept.cursor)
		if !there && !trimmed && s.Failure == "" {
			report.flaws[name] = errMissing
		}
	}
	hasEnd := s.end != nil || s.Format == formatWithoutChecksums && s.Final != nil
	report.cutShort = !hasEnd && s.Failure == "" && written == nil
	return report, nil
}

// refresh returns what is in each file that is to be checked. The caller does not change it.
func (a *auditor) refresh(ctx context.Context, f files, live bool, written *position) (map[string]auditedFile, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		if isSegmentFile(e.Name()) {
			return written != nil && e.Name() >= segmentFile(written.cursor) // it was started since
		}
		return live || !isBlockFile(e.Name())
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	found := make(map[string]auditedFile, len(entries))
	for i, e := range entries {
		growing := live && written != nil && i == len(entries)-1
		file, err := a.auditFile(f, e, growing)
		if err == nil {
			found[e.Name()] = file
		} else if !errors.Is(err, fs.ErrNotExist) { // else it has just been trimmed
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	a.known = found
	return found, nil
}

// auditFile needs a.mu. It does not read again a segment that is growing, whose end the writer knows.
func (a *auditor) auditFile(f files, e fs.DirEntry, growing bool) (auditedFile, error) {
	stat, err := e.Info()
	if err != nil {
		return auditedFile{}, err
	}
	known, ok := a.known[e.Name()]
	if ok && (growing || known.size == stat.Size() && known.modified.Equal(stat.ModTime())) {
		known.trusted = growing && !known.corrupt
		return known, nil
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	data, found, err := f.read(buffer, e.Name())
	file := auditedFile{size: stat.Size(), modified: stat.ModTime(), condition: found}
	switch name := e.Name(); {
	case isSegmentFile(name):
		file.segmentAudit, file.malformed = auditSegment(name, data)
	case name == originFile:
		file.malformed = parseOrigin(data) == nil
	case !strings.HasSuffix(name, compressedSuffix):
		file.malformed = !isWholeMessages(data)
	}
	return file, err
}

func isWholeMessages(data []byte) bool {
	for ok := true; ok; {
		_, data, ok = nextDelimited(data)
	}
	return len(data) == 0
}

// forget has the next audit read every file.
func (a *auditor) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known = nil
}

// damage says in words what is wrong, or is empty.
func (a *audit) damage() (all []string) {
	if a.cutShort {
		all = append(all, a.describeCut())
	}
	for _, span := range a.lost {
		all = append(all, span.String())
	}
	for _, name := range slices.Sorted(maps.Keys(a.flaws)) {
		all = append(all, fmt.Sprintf("%s: %v", name, a.flaws[name]))
	}
	if len(all) > maxDamage {
		all = append(all[:maxDamage], fmt.Sprintf("and %d more", len(all)-maxDamage))
	}
	return all
}

func (a *audit) describeCut() string {
	return fmt.Sprintf("it has no end, so whatever followed %s is missing: "+
		"its daemon was killed, it was copied while it ran, or it was cut short", text.Seconds(a.end.at))
}
