package record

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Format is the version of the stored format, which recording.proto defines.
const Format = 3

// formatWithoutChecksums is that of the first release, which is read too.
const formatWithoutChecksums = 2

// The files of a recording, besides its segments and the parts of its journal.
const (
	infoFile     = "info.pb"
	originFile   = "origin.pb"
	factsFile    = "facts.pb"
	verdictsFile = "verdicts.pb"
	trimmedFile  = "trimmed"
	spareFile    = "spare"
	lockFile     = "lock"
)

// largestFile is far above any segment or part that is written.
const largestFile = 256 << 20

func segmentFile(before uint64) string { return fmt.Sprintf("%012d.pb", before) }

// segmentStart returns how many records come before the segment with that name.
func segmentStart(name string) (before uint64, ok bool) {
	digits, ok := strings.CutSuffix(name, ".pb")
	if !ok || len(digits) != 12 {
		return 0, false
	}
	before, err := strconv.ParseUint(digits, 10, 64)
	return before, err == nil
}

func isSegmentFile(name string) bool {
	_, ok := segmentStart(name)
	return ok
}

// isBlockFile reports whether a recording's file is one of those that are made of blocks.
func isBlockFile(name string) bool {
	_, isPart := partOf(name)
	return isPart || isSegmentFile(name) || name == originFile || name == factsFile || name == verdictsFile
}

const compressedSuffix = ".zst"

func partFile(part int) string { return fmt.Sprintf("journal-%06d.pb", part) }

// partOf returns the number of a part of the journal, in either form.
func partOf(name string) (part int, ok bool) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(name, "journal-"), ".")
	part, err := strconv.Atoi(digits)
	return part, err == nil && strings.TrimSuffix(name, compressedSuffix) == partFile(part)
}

// kind is StoredRecord.kind. Those up to kindMessage have the numbers of pb.RecordKind.
type kind uint8

const (
	kindPacket kind = iota + 1
	kindFrame
	kindLog
	kindEvent
	kindMessage
	kindBenchFrame
	kindLateFrame
	kindReport
	kindCount
)

// The fields of StoredRecord. They are written and read through protowire, since the generated code
// allocates for each record, which is most of what a reception may cost.
const (
	fieldKind = iota + 1
	fieldAt
	fieldWall
	fieldNode
	fieldData
	fieldFlag
	fieldID
	fieldSpan
	fieldPacketID
	fieldShortReceptions
	fieldRivals
	fieldRadio
	fieldNoise
	fieldTailBack
	fieldTailSize
	fieldReceptions
	fieldHops
	fieldType
	fieldFrom
	fieldTo
	fieldChannel
	fieldPlace
	fieldReasons
	fieldReason
	fieldLosses
	fieldFate
	fieldFault
	fieldArrived
	fieldKey
	fieldCount
)

// The types of a message step.
const (
	stepSent      = "sent"
	stepDelivered = "delivered"
	stepAcked     = "acked"
	stepDiscarded = "discarded"
)

// position is a place between two records.
type position struct {
	cursor uint64            // how many records come before it
	kinds  [kindCount]uint64 // the same, by kind
	at     time.Duration     // of the record before it
	wall   int64
}

func (p *position) pass(k kind, at time.Duration, wall int64) {
	p.cursor++
	p.kinds[k]++
	p.at, p.wall = at, wall
}

func (p *position) stored() *pb.StoredSegment {
	return &pb.StoredSegment{Records: p.cursor, Kinds: p.kinds[:], At: int64(p.at), Wall: p.wall}
}

func positionOf(s *pb.StoredSegment) position {
	p := position{cursor: s.GetRecords(), at: time.Duration(s.GetAt()), wall: s.GetWall()}
	copy(p.kinds[:], s.GetKinds())
	return p
}

func appendNumber(b []byte, field, v uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(b, field<<3|uint64(protowire.VarintType)), v)
}

// appendFixed takes the fields whose tags have one byte.
func appendFixed(b []byte, field byte, v uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(b, field<<3|byte(protowire.Fixed64Type)), v)
}

func appendLength(b []byte, field uint64, size int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(b, field<<3|uint64(protowire.BytesType)), uint64(size))
}

func appendBytes[T string | []byte](b []byte, field uint64, v T) []byte {
	if len(v) == 0 {
		return b
	}
	return append(appendLength(b, field, len(v)), v...)
}

// appendPlace adds nothing for nil.
func appendPlace(b []byte, place *pb.StoredPlace) []byte {
	if place == nil {
		return b
	}
	b = appendLength(b, fieldPlace, proto.Size(place))
	b, _ = proto.MarshalOptions{}.MarshalAppend(b, place) // numbers cannot fail
	return b
}

// lengthRoom is left in front of a record, for endRecord to fill.
const lengthRoom = 2

// endRecord puts the length in front of the record that starts at b[start].
func endRecord(b []byte, start int) []byte {
	size := len(b) - start - lengthRoom
	if size >= 1<<14 {
		return slices.Replace(b, start, start+lengthRoom, protowire.AppendVarint(nil, uint64(size))...)
	}
	b[start], b[start+1] = byte(size)|0x80, byte(size>>7) // a varint may be longer than it need be
	return b
}

func appendDelimited(b []byte, m proto.Message) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(protowire.AppendVarint(b, uint64(proto.Size(m))), m)
}

// nextDelimited splits off one message. It reports false at the end, and for a message that is cut short.
func nextDelimited(b []byte) (message, rest []byte, ok bool) {
	message, n := protowire.ConsumeBytes(b)
	if n < 0 {
		return nil, b, false
	}
	return message, b[n:], true
}

// row is a StoredRecord that points into the bytes that it was read from.
type row struct {
	cursor  uint64
	raw     []byte
	tail    []byte // of a payload, which an earlier record holds
	numbers [fieldCount]uint64
	spans   [fieldCount]struct{ start, end uint32 }
}

// parse reports whether raw is a record.
func (r *row) parse(raw []byte) bool {
	*r = row{cursor: r.cursor, raw: raw}
	for i := 0; i < len(raw); {
		tag, n := uint64(raw[i]), 1
		if tag >= 0x80 {
			tag, n = protowire.ConsumeVarint(raw[i:])
		}
		field, wire := tag>>3, protowire.Type(tag&7)
		i += n
		if n < 0 || i == len(raw) || field >= fieldCount {
			return false
		}
		if wire == protowire.Fixed64Type && len(raw)-i >= 8 {
			r.numbers[field], i = binary.LittleEndian.Uint64(raw[i:]), i+8
			continue
		}
		value, n := uint64(raw[i]), 1
		if value >= 0x80 {
			value, n = protowire.ConsumeVarint(raw[i:])
		}
		switch i += n; {
		case n > 0 && wire == protowire.VarintType:
			r.numbers[field] = value
		case n > 0 && wire == protowire.BytesType && value <= uint64(len(raw)-i):
			r.spans[field].start, r.spans[field].end = uint32(i), uint32(i+int(value))
			i += int(value)
		default:
			return false
		}
	}
	return r.numbers[fieldKind]-1 < uint64(kindCount-1) && r.at() >= 0
}

func (r *row) bytes(field int) []byte { return r.raw[r.spans[field].start:r.spans[field].end] }
func (r *row) text(field int) string  { return text.Valid(string(r.bytes(field))) }
func (r *row) kind() kind             { return kind(r.numbers[fieldKind]) }
func (r *row) at() time.Duration      { return time.Duration(r.numbers[fieldAt]) }
func (r *row) wall() int64            { return int64(r.numbers[fieldWall]) }
func (r *row) node() int32            { return int32(r.numbers[fieldNode]) - 1 }
func (r *row) flag() bool             { return r.numbers[fieldFlag] != 0 }
func (r *row) id() uint64             { return r.numbers[fieldID] }
func (r *row) span() time.Duration    { return time.Duration(r.numbers[fieldSpan]) }
func (r *row) packetID() uint64       { return r.numbers[fieldPacketID] }

func (r *row) radio() *pb.StoredRadio {
	radio := &pb.StoredRadio{}
	_ = proto.Unmarshal(r.bytes(fieldRadio), radio) // damaged settings read as zeros
	return radio
}

// clone returns a copy that outlasts the scan.
func (r *row) clone() *row {
	c := *r
	c.raw, c.tail = slices.Clone(r.raw), slices.Clone(r.tail)
	return &c
}
