package decode

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"

	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// unknownFrame names a frame that is empty, damaged, or of a kind that the schema lacks.
const unknownFrame = "unknown"

// FrameName returns what kind of frame a token is, or "" if it is not one.
func FrameName(token []byte, toNode bool) string {
	name, _ := parseFrame(token, toNode)
	return name
}

// parseFrame returns a token's name and, unless that is "" or unknownFrame, its message.
func parseFrame(token []byte, toNode bool) (string, proto.Message) {
	if _, ok := wire.Unwrap(token); !ok {
		return "", nil
	}
	var m proto.Message = &mt.FromRadio{}
	if toNode {
		m = &mt.ToRadio{}
	}
	if !wire.Unframe(token, m) || wire.Which(m) == nil {
		return unknownFrame, nil
	}
	return string(wire.Which(m).Name()), m
}

// FrameNames returns every name that FrameName can give.
func FrameNames() []string {
	names := []string{unknownFrame}
	for _, m := range []proto.Message{&mt.FromRadio{}, &mt.ToRadio{}} {
		names = append(names, wire.FieldNames(m.ProtoReflect().Descriptor().Oneofs().Get(0).Fields())...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *decoder) Frame(_ string, token []byte, toNode bool) nodes.FrameInfo {
	name, m := parseFrame(token, toNode)
	switch {
	case name == "":
		return nodes.FrameInfo{Name: "text", Text: text.Valid(string(token))}
	case m == nil:
		return nodes.FrameInfo{Name: name}
	}
	p := m.(interface{ GetPacket() *mt.MeshPacket }).GetPacket()
	if p == nil {
		fields := flatten(nil, "", m.ProtoReflect())
		for i := range fields {
			fields[i].Name = strings.TrimPrefix(fields[i].Name, name+".")
		}
		return nodes.FrameInfo{Name: name, Fields: fields}
	}
	data := p.GetDecoded()
	info := nodes.PacketInfo{Fields: []nodes.Field{{Name: "type", Value: typeOf(data)}}}
	if p.From != 0 {
		info.Fields = append(info.Fields, nodes.Field{Name: "from", Value: d.name(p.From)})
	}
	if p.To != wire.Broadcast {
		info.Fields = append(info.Fields, nodes.Field{Name: "to", Value: d.name(p.To)})
	}
	p.From, p.To, p.Body = 0, 0, nil
	info.Fields = flatten(info.Fields, "", p.ProtoReflect())
	d.describe(&info, data)
	return nodes.FrameInfo{Name: name, Text: info.Text, Fields: info.Fields}
}
