package decode

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Malformed is the type of a packet that firmware drops unread.
const Malformed = "malformed"

// relay is one transmission of a packet. A flood's first has no path, and a direct packet's stands for them all.
type relay struct {
	packet uint64
	path   string
}

// request is what a response has in common with its request.
type request struct {
	asker, asked *member
	tag          uint32
}

// reading is a packet while it is decoded.
type reading struct {
	*Decoder
	nodes.PacketInfo
	packet wire.Packet
	origin *member
}

// Packet implements nodes.Decoder. The path of a direct packet is the way that is still ahead of it.
func (d *Decoder) Packet(sender string, data []byte) nodes.PacketInfo {
	p, err := wire.ParsePacket(data)
	if err != nil {
		return nodes.PacketInfo{Type: Malformed, Fields: []nodes.Field{{Name: "error", Value: err.Error()}}}
	}
	r := reading{
		Decoder:    d,
		packet:     p,
		PacketInfo: nodes.PacketInfo{Type: p.Type.String(), Route: p.Route.String(), Region: d.regionOf(p)},
	}
	r.follow(sender)
	switch p.Type {
	case wire.TypeAdvert:
		r.advert()
	case wire.TypeAck:
		r.ack(p.Payload)
	case wire.TypeGroupText, wire.TypeGroupData:
		r.group()
	case wire.TypeText, wire.TypeRequest, wire.TypeResponse, wire.TypePath:
		r.peer()
	case wire.TypeAnonRequest:
		r.anonymous()
	case wire.TypeTrace:
		r.trace()
	case wire.TypeMultipart:
		r.multipart()
	case wire.TypeControl:
		r.control()
	default:
		r.bytes("data", p.Payload)
	}
	if r.From == "" && r.origin != nil {
		r.From = r.origin.GetName()
	}
	return r.PacketInfo
}

func (r *reading) field(name string, value any) {
	r.Fields = append(r.Fields, nodes.Field{Name: name, Value: wire.Readable(fmt.Sprint(value))})
}

func (r *reading) bytes(name string, data []byte) { r.field(name, hex.EncodeToString(data)) }
func (r *reading) cutShort()                      { r.field("error", "the payload is cut short") }

func date(seconds uint32) string { return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339) }

func (d *Decoder) regionOf(p wire.Packet) string {
	if !p.Route.Scoped() || p.Codes[0] == 0 {
		return ""
	}
	for _, region := range d.regions {
		if region.key.Code(p.Type, p.Payload) == p.Codes[0] {
			return region.name
		}
	}
	return fmt.Sprintf("unknown (%04x)", p.Codes[0])
}

// follow names the path and the node that started the packet, as far as this and earlier transmissions tell.
func (r *reading) follow(sender string) {
	p, id := r.packet, r.packet.Hash()
	if p.Type == wire.TypeTrace {
		return
	}
	if p.Route.Flood() {
		r.Hops = p.Path.Hops()
		if sender != "" && !r.relays.Has(relay{id, string(p.Path.Hashes)}) {
			r.relays.Put(relay{id, string(p.Path.Hashes)}, sender)
		}
	} else if m := r.byName[sender]; m != nil && !r.relays.Has(relay{packet: id}) && (m.kind != wire.NodeRepeater || p.Type == wire.TypeControl) {
		r.relays.Put(relay{packet: id}, sender)
	}
	if name, ok := r.relays.Get(relay{packet: id}); ok {
		r.origin = r.byName[name]
	}
	for i := range p.Path.Hops() {
		name, ok := r.relays.Get(relay{id, string(p.Path.Hashes[:(i+1)*p.Path.Width()])})
		if i == r.Hops-1 {
			name = sender
		}
		if !ok || !p.Route.Flood() || !r.owns(r.byName[name], p.Path.Hop(i)) {
			name = r.nameOf(p.Path.Hop(i), true)
		}
		r.Path = append(r.Path, name)
	}
}

func (d *Decoder) hops(hashes []byte, width int) []string {
	var names []string
	for ; len(hashes) >= width; hashes = hashes[width:] {
		names = append(names, d.nameOf(hashes[:width], true))
	}
	return names
}

func (r *reading) advert() {
	advert, ok := wire.ParseAdvert(r.packet.Payload)
	if !ok {
		r.cutShort()
		return
	}
	data, _ := wire.ParseAdvertData(advert.Data)
	r.From = cmp.Or(wire.Readable(data.Name), advert.Key.String()[:12])
	if r.owns(r.origin, advert.Key[:]) {
		r.From = r.origin.GetName()
	} else if owners := r.owners(advert.Key[:]); len(owners) > 0 {
		r.From = owners[0].GetName()
	}
	r.field("name", data.Name)
	r.field("role", data.Type)
	r.field("public_key", advert.Key)
	r.field("timestamp", date(advert.Timestamp))
	if data.HasPosition {
		r.field("position", data.Position)
	}
	verdict := "wrong"
	if r.signed(&r.packet, &advert) {
		verdict = "valid"
	}
	r.field("signature", verdict)
}

// signed checks an advert's signature, once for all of its hops.
func (d *Decoder) signed(p *wire.Packet, advert *wire.Advert) bool {
	valid, checked := d.signatures.Get(p.Hash())
	if !checked {
		valid = advert.Verify()
		d.signatures.Put(p.Hash(), valid)
	}
	return valid
}

func (r *reading) ack(payload []byte) {
	if code, ok := wire.ParseAck(payload); ok {
		r.Answers = fmt.Sprintf("%08x", code)
		r.field("ack", r.Answers)
	} else {
		r.cutShort()
	}
}

func (r *reading) group() {
	e, ok := wire.ParseEnvelope(r.packet.Type, r.packet.Payload)
	if !ok {
		r.cutShort()
		return
	}
	for _, channel := range r.channels {
		if channel.hash != e.To {
			continue
		}
		if plain, ok := e.Open(channel.key.Secret()); ok {
			r.Channel = channel.name
			r.groupPlain(channel.key, plain)
			return
		}
	}
	r.bytes("channel_hash", []byte{e.To})
}

func (r *reading) groupPlain(key wire.ChannelKey, plain []byte) {
	if r.packet.Type == wire.TypeGroupData {
		data, _ := wire.ParseGroupData(plain)
		r.field("data_type", fmt.Sprintf("%04x", data.Type))
		r.bytes("data", data.Data)
		return
	}
	text, _ := wire.ParseText(plain)
	sender, words := r.splitSender(wire.Readable(text.Text))
	r.From, r.Text, r.Message = sender, words, wire.MessageKey(key[:], text)
	if r.origin != nil && r.origin.kind == wire.NodeCompanion {
		r.From = r.origin.GetName()
	} else if m := r.byAirName[sender]; m != nil {
		r.From = m.GetName()
	} else {
		r.NeedsFirstHop = r.origin == nil
	}
	r.field("timestamp", date(text.Timestamp))
}

// splitSender is wire.SplitSender, and also knows the names that an app has given a node with the separator in them.
func (d *Decoder) splitSender(text string) (sender, words string) {
	const separator = ": "
	head := text[:min(len(text), wire.MaxName+len(separator))]
	for end := strings.LastIndex(head, separator); end > 0; end = strings.LastIndex(head[:end], separator) {
		if _, known := d.byAirName[head[:end]]; known {
			return head[:end], text[end+len(separator):]
		}
	}
	return wire.SplitSender(text)
}

func (r *reading) trace() {
	trace, ok := wire.ParseTrace(r.packet.Payload)
	if !ok {
		r.cutShort()
		return
	}
	r.Hops, r.Path = len(r.packet.Path.Hashes), r.hops(trace.Hashes, trace.Width())
	r.field("tag", trace.Tag)
	r.field("snr_db", snrList(r.packet.Path.Hashes))
}

func snrList(quarters []byte) string {
	list := make([]string, len(quarters))
	for i, q := range quarters {
		list[i] = number(float64(int8(q)) / 4)
	}
	return strings.Join(list, ", ")
}

func (r *reading) multipart() {
	in := wire.NewReader(r.packet.Payload)
	head := in.U8()
	r.field("remaining", head>>4)
	if wire.Type(head&15) == wire.TypeAck {
		r.ack(in.Rest())
	} else {
		r.bytes("data", in.Rest())
	}
}

func (r *reading) control() {
	in := wire.NewReader(r.packet.Payload)
	switch head := in.U8(); head & 0xF0 {
	case 0x80:
		r.field("control", "discover_request")
		r.field("type_filter", in.U8())
		r.field("tag", in.U32())
	case 0x90:
		r.field("control", "discover_response")
		r.field("role", wire.NodeType(head&15))
		r.field("snr_db", snrList(in.Bytes(1)))
		r.field("tag", in.U32())
		r.field("node", r.nameOf(in.Bytes(8), false))
	default:
		r.bytes("data", r.packet.Payload)
	}
}
