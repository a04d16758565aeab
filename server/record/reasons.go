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

// How a packet's record holds the receivers' reasons and the causes of its losses. Both are absent from most.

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

func appendLosses(b []byte, tx *engine.Transmission) []byte {
	if len(tx.Losses)+len(tx.Mistuned) == 0 {
		return b
	}
	stored := &pb.StoredLosses{}
	var causes []engine.Cause
	for _, loss := range tx.Losses {
		i := slices.Index(causes, loss.Cause)
		if i < 0 {
			i, causes = len(causes), append(causes, loss.Cause)
			stored.Causes = append(stored.Causes, &pb.StoredLosses_Cause{
				Kind: uint32(loss.Kind), Fault: loss.Fault, Emitter: uint32(loss.Emitter),
				Receptions: make([]byte, (len(tx.Receptions)+7)/8),
			})
		}
		stored.Causes[i].Receptions[loss.Reception/8] |= 1 << (loss.Reception % 8)
	}
	for _, node := range tx.Mistuned {
		stored.Mistuned = append(stored.Mistuned, uint32(node))
	}
	b = appendLength(b, fieldLosses, proto.Size(stored))
	b, _ = proto.MarshalOptions{}.MarshalAppend(b, stored) // a fault's id has come through a proto already
	return b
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
