package record

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// firstHopWithin is how many records before a relay its packet's first transmission is looked for.
const firstHopWithin = 1 << 16

func (v *view) decodePacket(r *row) nodes.PacketInfo {
	info := v.decodeAlone(r)
	if info.NeedsFirstHop && r.flag() {
		// What cannot be read is reported by the query that reads it. Here it only leaves the sender unknown.
		_ = v.scan(r.cursor-min(r.cursor, firstHopWithin), r.cursor-1, func(earlier *row) bool {
			if earlier.kind() == kindPacket && !earlier.flag() && earlier.packetID() == r.packetID() {
				v.decodeAlone(earlier)
			}
			return true
		})
		info = v.decodeAlone(r)
	}
	info.Hops += int(r.numbers[fieldHops])
	return info
}

func (v *view) decodeAlone(r *row) (info nodes.PacketInfo) {
	v.withDecoder(func(d nodes.Decoder) { info = d.Packet(v.name(r.node()), r.data()) })
	return info
}

func (v *view) decodeFrame(r *row) (info nodes.FrameInfo) {
	v.withDecoder(func(d nodes.Decoder) { info = d.Frame(v.name(r.node()), r.data(), r.flag()) })
	return info
}

// record decodes a row into memory of its own. A brief packet has no receptions.
func (v *view) record(r *row, brief bool) *pb.Record {
	at, wall, node := durationpb.New(r.at()), wallOf(r), v.name(r.node())
	switch r.kind() {
	case kindPacket:
		return &pb.Record{Packet: v.packet(r, brief)}
	case kindFrame, kindBenchFrame, kindLateFrame:
		return &pb.Record{Frame: v.frame(r)}
	case kindLog:
		return &pb.Record{Log: &pb.LogLine{Cursor: r.cursor, At: at, Wall: wall, Node: node, Text: r.text(fieldData)}}
	case kindEvent:
		return &pb.Record{Event: &pb.Event{
			Cursor: r.cursor, At: at, Wall: wall, Node: node, Type: r.text(fieldType), Text: r.text(fieldData),
			Fault: startedFault(r),
		}}
	}
	step := &pb.MessageStep{
		Cursor: r.cursor, At: at, Wall: wall, Node: node, Type: r.text(fieldType), Text: r.text(fieldData),
		Id: r.id(), From: r.text(fieldFrom), To: r.text(fieldTo), Channel: r.text(fieldChannel),
		Latency: durationpb.New(r.span()), Hops: uint32(r.numbers[fieldHops]), FromOutside: r.flag(),
		HopsUnknown: r.text(fieldType) == stepDelivered && !r.has(fieldHops),
	}
	if step.Type == stepDiscarded {
		step.FromOutside, step.Reason = false, nodes.Words(nodes.Reason(r.numbers[fieldReason]))
	}
	return &pb.Record{Message: step}
}

func (v *view) frame(r *row) *pb.Frame {
	info := v.decodeFrame(r)
	f := &pb.Frame{
		Cursor: r.cursor, At: durationpb.New(r.at()), Wall: wallOf(r), Node: v.name(r.node()),
		Direction: direction(r), Bench: r.kind() == kindBenchFrame,
		Type: info.Name, Text: info.Text, Fields: fields(info.Fields), Hex: hex.EncodeToString(r.data()),
		Fate: pb.FrameFate(r.numbers[fieldFate]), Fault: r.text(fieldFault),
		ArrivedHex: hex.EncodeToString(r.bytes(fieldArrived)),
	}
	// Format 2 has the frames toward an app as they set out, and all others as they arrived.
	if f.Fate == 0 && (v.hasReasons() || f.Bench || r.flag()) {
		f.Fate = pb.FrameFate_FRAME_FATE_DELIVERED
	}
	if r.kind() == kindLateFrame {
		f.HeldFor = durationpb.New(r.span())
	}
	return f
}

func (v *view) packet(r *row, brief bool) *pb.Packet {
	info, radio := v.decodePacket(r), r.radio()
	p := &pb.Packet{
		Cursor: r.cursor, At: durationpb.New(r.at()), Wall: wallOf(r), Node: v.name(r.node()),
		Id: r.id(), PacketId: fmt.Sprintf("%016x", r.packetID()), Relay: r.flag(), Airtime: durationpb.New(r.span()),
		Type: info.Type, Route: info.Route, Hops: uint32(info.Hops), Path: info.Path, Region: info.Region,
		From: info.From, To: info.To, Channel: info.Channel, Text: info.Text, Fields: fields(info.Fields),
		Hex:     hex.EncodeToString(r.data()),
		FreqMhz: rf.Hz(radio.FreqHz).MHz(), BandwidthKhz: rf.Hz(radio.BandwidthHz).KHz(),
		SpreadingFactor: radio.SpreadingFactor, CodingRate: radio.CodingRate, TxPowerDbm: float64(radio.Power) / 100,
	}
	var losses *pb.StoredLosses
	if !brief {
		losses = r.losses()
	}
	for got, rival := range r.receptionsWithRivals {
		if got.outcome() == engine.Received {
			p.Received++
		} else {
			p.Lost++
		}
		if !brief {
			reception := v.reception(got, rival)
			reception.Cause = v.cause(r.node(), got, causesAt(losses, len(p.Receptions)))
			p.Receptions = append(p.Receptions, reception)
		}
	}
	return p
}

func (v *view) reception(got reception, rival uint64) *pb.Reception {
	return &pb.Reception{
		Node: v.name(
			got.node(),
		),
		Outcome:      pb.Outcome(got.outcome() + 1),
		RssiDbm:      got.rssi(),
		SnrDb:        got.snr(),
		CollidedWith: rival,
	}
}

// startedFault returns the fault whose start an event notes, or nil for any other event.
func startedFault(r *row) *pb.Fault {
	if event.Note(r.bytes(fieldType)) != event.Fault {
		return nil
	}
	_, about, _ := strings.Cut(r.text(fieldData), ": {")
	f := &pb.Fault{}
	if codec.Unmarshal([]byte("{"+about), f) != nil {
		return nil
	}
	return f
}

// has tells a field that was left out from one that is zero.
func (r *row) has(field protowire.Number) bool {
	for rest := r.raw; len(rest) > 0; {
		number, _, size := protowire.ConsumeField(rest)
		if size < 0 || number == field {
			return size >= 0
		}
		rest = rest[size:]
	}
	return false
}

func wallOf(r *row) *timestamppb.Timestamp { return timestamppb.New(time.UnixMicro(r.wall())) }

func direction(frame *row) pb.Direction {
	if frame.flag() {
		return pb.Direction_DIRECTION_TO_NODE
	}
	return pb.Direction_DIRECTION_TO_APP
}

func fields(in []nodes.Field) []*pb.Field {
	out := make([]*pb.Field, len(in))
	for i, f := range in {
		out[i] = &pb.Field{Name: f.Name, Value: f.Value}
	}
	return out
}
