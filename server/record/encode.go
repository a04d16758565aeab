package record

import (
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// addedNote is the type of the event for a node that joins a running session.
const addedNote = "add"

// batch is bytes on their way to a recording's files.
type batch struct {
	records, facts, journal []byte
}

func (b *batch) size() int { return len(b.records) + len(b.facts) + len(b.journal) }

// lasting returns the bytes that will never be trimmed.
func (b *batch) lasting() int64 { return int64(len(b.facts) + len(b.journal)) }

// encoder turns events into a batch.
type encoder struct {
	batch
	end          position
	fixtureNodes int32
	start        int // of the record that is being written
	batchBegan   time.Time
	lastInput    time.Duration
	journalEnded bool

	radio          rf.Radio
	power          rf.DBm
	storedRadio    []byte
	payloads       wholePayloads
	lastPacket     lastPacket
	scratch, later []byte
}

func (c *encoder) encode(e *event.Event) error {
	switch e.Kind {
	case event.Transmitted:
		c.packet(e)
	case event.Frame:
		c.frame(e)
	case event.Reported:
		c.reported(e)
	case event.Withdrawn:
		c.withdrawn(e)
	case event.Configured:
		settings := &pb.StoredFact_Settings{Node: e.Node, At: int64(e.At), Data: e.Data}
		return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_Settings_{Settings: settings}})
	case event.Obstructed:
		return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_PathLoss{PathLoss: storePathLoss(e)}})
	case event.Log:
		c.finish(appendBytes(c.begin(kindLog, e.At, e.Node), fieldData, e.Text))
	case event.Noted:
		c.note(e, string(e.Note), e.Text)
		if e.Note == event.Mark {
			mark := &pb.StoredFact_Mark{Name: []byte(e.Text), Cursor: c.end.cursor, At: int64(e.At)}
			return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_Mark_{Mark: mark}})
		}
	case event.MessageSent:
		c.message(e, stepSent)
	case event.MessageDelivered:
		c.message(e, stepDelivered)
	case event.MessageAcked:
		c.message(e, stepAcked)
	case event.MessageDiscarded:
		c.message(e, stepDiscarded)
	case event.Joined:
		if e.Node >= c.fixtureNodes {
			c.note(e, addedNote, "")
			return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_Joined{Joined: e.Spec}})
		}
	case event.Learnt:
		secret := &pb.StoredFact_Secret{Kind: e.Secret.Kind, Name: []byte(e.Secret.Name), Key: e.Secret.Key}
		return c.fact(&pb.StoredFact{Fact: &pb.StoredFact_Learnt{Learnt: secret}})
	case event.Journaled:
		return c.input(e.Input)
	}
	return nil
}

func (c *encoder) fact(f *pb.StoredFact) error { return appendTo(&c.facts, f) }

func appendTo(file *[]byte, m proto.Message) error {
	b, err := appendDelimited(*file, m)
	if err == nil {
		*file = b
	}
	return err
}

// begin starts a record. The caller adds its fields, and gives the result to finish.
func (c *encoder) begin(k kind, at time.Duration, node int32) []byte {
	c.start = len(c.records)
	if c.start == 0 {
		c.payloads, c.lastPacket = wholePayloads{}, lastPacket{}
	}
	c.end.pass(k, at, max(c.wall(), c.end.wall))
	b := appendNumber(append(c.records, 0, 0 /* lengthRoom */), fieldKind, uint64(k))
	b = appendFixed(b, fieldAt, uint64(at))
	b = appendFixed(b, fieldWall, uint64(c.end.wall))
	return appendNumber(b, fieldNode, uint64(node+1))
}

// wall reads the date once a batch, and after that the monotonic clock alone, which takes half as long.
func (c *encoder) wall() int64 {
	if len(c.records) == 0 {
		c.batchBegan = time.Now()
		return c.batchBegan.UnixMicro()
	}
	return (c.batchBegan.UnixNano() + int64(time.Since(c.batchBegan))) / 1000
}

func (c *encoder) finish(b []byte) { c.records = endRecord(b, c.start) }

func (c *encoder) note(e *event.Event, note, text string) {
	b := appendBytes(c.begin(kindEvent, e.At, e.Node), fieldData, text)
	b = appendBytes(b, fieldType, note)
	c.finish(appendPlace(b, e.Place))
}

func (c *encoder) frame(e *event.Event) {
	k, passage := kindFrame, e.Passage
	if e.Bench {
		k = kindBenchFrame
	} else if passage.Late {
		k = kindLateFrame
	}
	b := appendBytes(c.begin(k, e.At, e.Node), fieldData, e.Data)
	b = appendNumber(b, fieldFlag, protowire.EncodeBool(e.ToNode))
	if passage.Fate > pb.FrameFate_FRAME_FATE_DELIVERED {
		b = appendNumber(b, fieldFate, uint64(passage.Fate))
	}
	if passage.Late {
		b = appendNumber(b, fieldSpan, uint64(passage.HeldFor))
	}
	b = appendBytes(b, fieldFault, passage.Fault)
	c.finish(appendBytes(b, fieldArrived, passage.Arrived))
}

func (c *encoder) message(e *event.Event, step string) {
	m := e.Message
	b := appendBytes(c.begin(kindMessage, e.At, e.Node), fieldData, m.Text)
	b = appendNumber(b, fieldID, m.ID)
	b = appendNumber(b, fieldSpan, uint64(e.At-m.SentAt))
	b = appendBytes(b, fieldType, step)
	b = appendBytes(b, fieldFrom, text.Valid(m.From))
	b = appendBytes(b, fieldTo, text.Valid(m.To))
	b = appendBytes(b, fieldChannel, text.Valid(m.Channel))
	b = appendBytes(b, fieldKey, e.Key)
	if step == stepDelivered {
		b = appendNumber(b, fieldFlag, protowire.EncodeBool(m.Outside))
	}
	if step == stepDiscarded {
		b = appendNumber(b, fieldFlag, protowire.EncodeBool(m.WasDelivered))
		b = appendNumber(b, fieldReason, uint64(e.Reason))
	}
	if step == stepDelivered && m.Hops >= 0 {
		b = appendNumber(b, fieldHops, uint64(m.Hops))
	}
	c.finish(b)
}

func (c *encoder) packet(e *event.Event) {
	tx := e.Transmission
	b := c.begin(kindPacket, e.At, tx.From)
	b = c.payloads.appendPayload(b, c.start, e.PacketID, tx.Packet.Data)
	b = appendNumber(b, fieldFlag, protowire.EncodeBool(e.Relay))
	b = appendNumber(b, fieldID, tx.ID)
	b = appendNumber(b, fieldSpan, uint64(tx.End-tx.Start))
	b = appendFixed(b, fieldPacketID, e.PacketID)
	if e.HiddenHops > 0 {
		b = appendNumber(b, fieldHops, uint64(e.HiddenHops))
	}
	b = appendReceptions(b, tx.Receptions)
	c.scratch = appendRivals(c.scratch[:0], tx)
	b = appendBytes(b, fieldRivals, c.scratch)
	b = appendLosses(b, tx)
	c.finish(appendBytes(b, fieldRadio, c.radioOf(tx)))
	c.lastPacket = lastPacket{tx.ID, c.start, len(c.records)}
}

// radioOf returns a StoredRadio. Most packets share the settings of the one before.
func (c *encoder) radioOf(tx *engine.Transmission) []byte {
	if r := tx.Radio; r != c.radio || tx.Power != c.power {
		c.radio, c.power = r, tx.Power
		c.storedRadio, _ = proto.MarshalOptions{}.MarshalAppend(c.storedRadio[:0], &pb.StoredRadio{ // numbers cannot fail
			FreqHz: int64(r.Freq), BandwidthHz: int64(r.Bandwidth), SpreadingFactor: uint32(r.SF), CodingRate: uint32(r.CR),
			Preamble: uint32(r.Preamble), SyncWord: uint32(r.SyncWord), Power: int32(math.Round(100 * float64(tx.Power))),
		})
	}
	return c.storedRadio
}
