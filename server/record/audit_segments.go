package record

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// segmentAudit is the records that a segment's data holds.
type segmentAudit struct {
	hasHeader  bool
	start, end position
	trusted    bool // it has grown since, up to where its writer says
}

// lostSpan is records that are gone, and were not trimmed.
type lostSpan struct{ from, to position }

// covers reports whether a record of that time may be among them.
func (s lostSpan) covers(at time.Duration) bool { return s.from.at <= at && at <= s.to.at }

func (s lostSpan) String() string {
	return fmt.Sprintf("records %d to %d, from %s to %s, are lost",
		s.from.cursor+1, s.to.cursor, text.Seconds(s.from.at), text.Seconds(s.to.at))
}

// splitSegment returns a segment's header, or nil if it has none that is sound, and its records.
func splitSegment(name string, data []byte) (*pb.StoredSegment, []byte) {
	raw, records, ok := nextDelimited(data)
	header := &pb.StoredSegment{}
	if !ok || proto.Unmarshal(raw, header) != nil || segmentFile(header.Records) != name {
		return nil, nil
	}
	return header, records
}

func auditSegment(name string, data []byte) (_ segmentAudit, malformed bool) {
	header, records := splitSegment(name, data)
	if header == nil {
		return segmentAudit{}, true
	}
	a := segmentAudit{hasHeader: true, start: positionOf(header), end: positionOf(header)}
	var r row
	for {
		raw, rest, ok := nextDelimited(records)
		if !ok || !r.parse(raw) || !r.findTail(data[:len(data)-len(records)]) {
			return a, len(records) > 0
		}
		a.end.pass(r.kind(), r.at(), r.wall())
		records = rest
	}
}

// placeSegments lists the spans of records that are sound, those that were trimmed and those that are lost.
func (a *audit) placeSegments(s summary, found map[string]auditedFile, written *position) {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		file := found[name]
		if !file.hasHeader || file.start.cursor < a.end.cursor {
			continue
		}
		if written != nil && (file.trusted || file.end.cursor > written.cursor) {
			file.end = *written
		}
		a.skipTo(s, file.start)
		a.starts, a.ends, a.end = append(a.starts, file.start), append(a.ends, file.end), file.end
	}
	switch {
	case written != nil:
		a.skipTo(s, *written)
	case s.end != nil:
		a.skipTo(s, positionOf(s.end.GetRecords()))
	case s.Format == formatWithoutChecksums && s.Failure == "":
		a.countPackets(s.GetFinal().GetCounts().GetTransmissions())
	}
}

// skipTo accounts for the records that are missing before a position.
func (a *audit) skipTo(s summary, next position) {
	from := a.end
	if next.cursor <= from.cursor {
		return
	}
	a.end = next
	trimmed := trimmedRecords(s.dir)
	if s.Format == formatWithoutChecksums && len(a.starts) == 0 { // it does not tell a loss from a trim
		trimmed = next.cursor
	}
	if trimmed > from.cursor {
		from.cursor = min(trimmed, next.cursor)
		a.kept = next // whose time is the nearest that is known
		a.kept.cursor = from.cursor
	}
	if from.cursor < next.cursor {
		a.lost = append(a.lost, lostSpan{from, next})
	}
}

// countPackets finds the loss of the last records of format 2, as far as the session's own count shows it.
func (a *audit) countPackets(sent uint64) {
	if have := a.end.kinds[kindPacket]; have < sent {
		a.flaws[segmentFile(a.end.cursor)] = fmt.Errorf(
			"the records end here, at %s, with %d of the session's %d packets", text.Seconds(a.end.at), have, sent)
	}
}
