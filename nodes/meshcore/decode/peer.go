package decode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// The packets that are encrypted between two nodes.

func (r *reading) peer() {
	e, ok := wire.ParseEnvelope(r.packet.Type, r.packet.Payload)
	if !ok {
		r.cutShort()
		return
	}
	ends, plain := r.open(r.packet.Type, e, r.origin)
	if plain == nil {
		r.bytes("from_hash", []byte{e.From})
		r.bytes("to_hash", []byte{e.To})
		return
	}
	if e.From == e.To {
		ends = r.orient(ends)
	}
	if !r.NeedsFirstHop {
		r.From, r.To = ends.from.GetName(), ends.to.GetName()
	}
	switch r.packet.Type {
	case wire.TypeText:
		r.text(ends, plain)
	case wire.TypeRequest:
		in := wire.NewReader(plain)
		r.asked(ends, in.U32(), wire.RequestType(in.U8()).String())
	case wire.TypeResponse:
		r.response(ends, plain)
	default:
		returned, _ := wire.ParseReturnedPath(plain)
		r.field("returned_path", strings.Join(r.hops(returned.Path.Hashes, returned.Path.Width()), ", "))
		switch returned.ExtraType {
		case wire.TypeAck:
			r.ack(returned.Extra)
		case wire.TypeResponse:
			r.response(ends, returned.Extra)
		}
	}
}

// orient decides the direction between two nodes with the same hash, whose packets read the same both ways.
func (r *reading) orient(ends pair) pair {
	back := pair{ends.to, ends.from}
	switch t := r.packet.Type; {
	case r.origin == ends.from:
	case r.origin == ends.to:
		return back
	case ends.from.kind == ends.to.kind || t != wire.TypeRequest && t != wire.TypeResponse:
		r.NeedsFirstHop = true
		r.field("between", ends.from.GetName()+" and "+ends.to.GetName()+", whose keys start alike")
	case (t == wire.TypeRequest) != (ends.from.kind == wire.NodeCompanion):
		return back
	}
	return ends
}

func (r *reading) text(ends pair, plain []byte) {
	text, _ := wire.ParseText(plain)
	r.Text = wire.Readable(text.Text)
	r.field("text_type", text.Type)
	r.field("timestamp", date(text.Timestamp))
	r.field("attempt", text.Attempt)
	switch text.Type {
	case wire.TextPlain:
		r.Message = wire.DirectKey(ends.from.id.Public.Prefix(), ends.to.id.Public.Prefix(), text)
		r.Receipt = fmt.Sprintf("%08x", text.Ack(ends.from.id.Public))
		r.field("ack", r.Receipt)
	case wire.TextSigned:
		r.Message = wire.DirectKey(ends.from.id.Public.Prefix(), ends.to.id.Public.Prefix(), text)
		r.Author = r.nameOf(text.Author[:], false)
		r.field("author", r.Author)
		r.Receipt = fmt.Sprintf("%08x", text.Ack(ends.to.id.Public))
		r.field("ack", r.Receipt)
	}
}

func (r *reading) asked(ends pair, tag uint32, what string) {
	r.requests.Put(request{ends.from, ends.to, tag}, what)
	r.field("request", what)
	r.field("tag", tag)
}

// anonymous leaves a login's password out.
func (r *reading) anonymous() {
	e, ok := wire.ParseEnvelope(r.packet.Type, r.packet.Payload)
	if !ok {
		r.cutShort()
		return
	}
	r.From = r.nameOf(e.Sender[:6], false)
	var from *member
	if owners := r.owners(e.Sender[:]); len(owners) > 0 {
		from = owners[0]
	}
	for _, to := range r.owners([]byte{e.To}) {
		var secret wire.Secret
		if from != nil {
			secret = r.secret(pair{from, to})
		} else {
			secret = to.id.Shared(e.Sender)
		}
		if plain, ok := e.Open(secret); ok {
			r.To = to.GetName()
			in := wire.NewReader(plain)
			tag, what := in.U32(), "login"
			if kind := in.U8(); to.kind == wire.NodeRepeater && kind >= 1 && kind <= 3 {
				what = [...]string{"regions", "owner", "clock"}[kind-1]
			}
			r.asked(pair{from, to}, tag, what)
			return
		}
	}
	r.bytes("to_hash", []byte{e.To})
}

func (r *reading) response(ends pair, plain []byte) {
	in := wire.NewReader(plain)
	tag, data := in.U32(), in.Rest()
	what, known := r.requests.Get(request{ends.to, ends.from, tag})
	switch {
	case known && what != "login":
	case len(data) >= 4 && data[0] == wire.LPPSelf && wire.LPPType(data[1]) == wire.LPPVoltage:
		what = wire.RequestTelemetry.String()
	case len(data) >= 9 && len(data) < 28 && data[0] == 0 && data[1] == 0: // it carries the server's time, not the tag
		what = "login"
	}
	r.field("response", cmp.Or(what, "unknown"))
	r.field("tag", tag)
	switch what {
	case "login":
		r.field("admin", len(data) > 2 && data[2] == 1)
	case wire.RequestTelemetry.String():
		r.measured(wire.ParseLPP(data))
	case wire.RequestStatus.String():
		if status, ok := wire.ParseStatus(data); ok {
			r.measured(status)
		}
	default:
		r.bytes("data", data)
	}
}

func (r *reading) measured(readings []wire.Reading) {
	r.Telemetry = map[string]float64{}
	for _, reading := range named(readings) {
		r.Telemetry[reading.Name] = reading.Value
		r.field(reading.Name, number(reading.Value))
	}
}

func number(value float64) string { return fmt.Sprintf("%.10g", value) }

// noSensor is the temperature that a host build reports, having no sensor.
const noSensor = -128

// named gives readings the names that a timeline has. A second of one name gets its channel's number.
func named(readings []wire.Reading) []wire.Reading {
	var list []wire.Reading
	taken := map[string]bool{}
	for _, reading := range readings {
		switch {
		case reading.Type == wire.LPPTemperature && reading.Value == noSensor:
			continue
		case reading.Type == wire.LPPVoltage && reading.Channel == wire.LPPSelf:
			reading.Name = "battery_v"
		}
		if taken[reading.Name] {
			reading.Name = fmt.Sprint(reading.Name, "_", reading.Channel)
		}
		taken[reading.Name], list = true, append(list, reading)
	}
	return list
}
