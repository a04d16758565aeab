package record

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// How a packet's record holds the receivers' reasons and the causes of its losses.

// lastPacket is where the batch has the record of the latest transmission.
type lastPacket struct {
	id         uint64
	start, end int
}

// reported adds the receivers' reasons to their packet's record, where they take about a byte each.
// If that has just gone to the disk, they get a record of their own.
func (c *encoder) reported(e *event.Event) {
	tx, last := e.Transmission, c.lastPacket
	c.scratch = appendReasons(c.scratch[:0], tx.Reports)
	if len(c.records) == 0 || last.id != tx.ID {
		b := appendFixed(c.begin(kindReport, e.At, tx.From), fieldPacketID, e.PacketID)
		b = appendNumber(b, fieldID, tx.ID)
		c.finish(appendBytes(b, fieldReasons, c.scratch))
		return
	}
	// What the receivers have caused since is no packet, so nothing in it points back.
	c.later = append(c.later[:0], c.records[last.end:]...)
	b := c.records[:last.end]
	if _, size := binary.Uvarint(b[last.start:]); size > lengthRoom {
		b = slices.Delete(b, last.start+lengthRoom, last.start+size)
	}
	c.records = endRecord(appendBytes(b, fieldReasons, c.scratch), last.start)
	c.records = append(c.records, c.later...)
}

func (c *encoder) withdrawn(e *event.Event) {
	b := appendFixed(c.begin(kindReport, e.At, e.Node), fieldPacketID, e.PacketID)
	c.finish(appendNumber(b, fieldReason, uint64(e.Reason)))
}

// appendReasons adds the value of StoredRecord.reasons.
func appendReasons(b []byte, reports []engine.Report) []byte {
	var before engine.Report
	for _, r := range reports {
		gap := uint64(r.Reception-before.Reception) << 1
		if r.Reason == before.Reason {
			b = binary.AppendUvarint(b, gap)
		} else {
			b = append(binary.AppendUvarint(b, gap|1), byte(r.Reason))
		}
		before = r
	}
	return b
}

// parseReasons reads as much as makes sense.
func parseReasons(b []byte) (reports []engine.Report) {
	var r engine.Report
	for {
		v, n := protowire.ConsumeVarint(b)
		if n < 0 || v&1 == 1 && n == len(b) {
			return reports
		}
		r.Reception, b = r.Reception+int32(v>>1), b[n:]
		if v&1 == 1 {
			r.Reason, b = engine.Reason(b[0]), b[1:]
		}
		reports = append(reports, r)
	}
}

// The fields of StoredLosses, and of its Cause.
const (
	fieldCauses, fieldMistuned                                    = 1, 2
	fieldCauseKind, fieldCauseFault, fieldEmitter, fieldCauseBits = 1, 2, 3, 4
)

// appendLosses adds StoredRecord.losses. Where paths fade, most packets have some.
func appendLosses(b []byte, tx *engine.Transmission) []byte {
	if len(tx.Losses)+len(tx.Mistuned) == 0 {
		return b
	}
	stored, causes := make([]byte, 0, 256), make([]engine.Cause, 0, 8)
	for i := range tx.Losses {
		if cause := tx.Losses[i].Cause; !slices.Contains(causes, cause) {
			causes = append(causes, cause)
			stored = appendCause(stored, tx.Losses[i:], len(tx.Receptions))
		}
	}
	for _, node := range tx.Mistuned {
		stored = protowire.AppendVarint(protowire.AppendTag(stored, fieldMistuned, protowire.VarintType), uint64(node))
	}
	return appendBytes(b, fieldLosses, stored)
}

// appendCause adds the cause of the first loss, with all the receptions that have it.
func appendCause(b []byte, losses []engine.Loss, receptions int) []byte {
	cause := losses[0].Cause
	stored := appendNumber(make([]byte, 0, 128), fieldCauseKind, uint64(cause.Kind))
	stored = appendNumber(stored, fieldEmitter, uint64(cause.Emitter))
	stored = appendBytes(stored, fieldCauseFault, cause.Fault)
	stored, bits := appendRoom(stored, fieldCauseBits, (receptions+7)/8)
	clear(bits)
	for i := range losses {
		if loss := &losses[i]; loss.Cause == cause {
			bits[loss.Reception/8] |= 1 << (loss.Reception % 8)
		}
	}
	return appendBytes(b, fieldCauses, stored)
}

// losses returns nil for a packet without any.
func (r *row) losses() *pb.StoredLosses {
	if len(r.bytes(fieldLosses)) == 0 {
		return nil
	}
	stored := &pb.StoredLosses{}
	_ = proto.Unmarshal(r.bytes(fieldLosses), stored) // damaged causes read as none
	return stored
}

// causesAt returns the causes of the loss of a packet's reception with that index.
func causesAt(losses *pb.StoredLosses, index int) (causes []engine.Cause) {
	for _, c := range losses.GetCauses() {
		if index/8 < len(c.Receptions) && c.Receptions[index/8]>>(index%8)&1 == 1 {
			cause := engine.Cause{Kind: engine.CauseKind(c.Kind), Fault: c.Fault, Emitter: int32(c.Emitter)}
			causes = append(causes, cause)
		}
	}
	return causes
}
