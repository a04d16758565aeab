package decode

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// FrameName returns the name of a companion's frame, or "" if the token is not one.
func FrameName(token []byte, toNode bool) string {
	switch frame, ok := wire.Unframe(token, toNode); {
	case !ok:
		return ""
	case len(frame) == 0:
		return "empty"
	case toNode:
		return wire.Command(frame[0]).String()
	default:
		return wire.Code(frame[0]).String()
	}
}

// Frame implements nodes.Decoder. Passwords, PINs, and the keys of nodes and channels are left out of the fields.
func (d *Decoder) Frame(node string, token []byte, toNode bool) nodes.FrameInfo {
	frame, ok := wire.Unframe(token, toNode)
	if m := d.byName[node]; !ok || m != nil && m.kind != wire.NodeCompanion {
		return nodes.FrameInfo{Name: "text", Text: wire.Readable(string(token))}
	}
	f := frameReading{Decoder: d, in: wire.NewReader(frame)}
	f.Name = FrameName(token, toNode)
	if code := f.in.U8(); toNode {
		f.read(commandLayouts[wire.Command(code)])
	} else {
		f.read(codeLayouts[wire.Code(code)])
	}
	f.read("extra:hex")
	return f.FrameInfo
}

// frameReading is a frame while it is decoded.
type frameReading struct {
	*Decoder
	nodes.FrameInfo
	in *wire.Reader
}

func (f *frameReading) read(layout string) {
	for field := range strings.FieldsSeq(layout) {
		if f.in.Len() == 0 {
			return
		}
		name, format, _ := strings.Cut(field, ":")
		if f.compound(name, format) {
			continue
		}
		if value := f.value(format); f.in.OK() {
			f.add(name, value)
		} else {
			f.add("error", "the frame is cut short")
		}
	}
}

func (f *frameReading) add(name string, value any) {
	if name != "" {
		f.Fields = append(f.Fields, nodes.Field{Name: name, Value: wire.Readable(fmt.Sprint(value))})
	}
}

// value reads a format that gives one field.
func (f *frameReading) value(format string) any {
	in := f.in
	switch format {
	case "u8":
		return in.U8()
	case "i8":
		return int8(in.U8())
	case "u16":
		return in.U16()
	case "i16":
		return int16(in.U16())
	case "u32":
		return in.U32()
	case "bool":
		return in.U8() != 0
	case "doubled":
		return 2 * int(in.U8())
	case "code":
		return fmt.Sprintf("%08x", in.U32())
	case "time":
		return date(in.U32())
	case "snr":
		return snrList(in.Bytes(1))
	case "position":
		return in.Position()
	case "role":
		return wire.NodeType(in.U8())
	case "text_type":
		return wire.TextType(in.U8())
	case "request":
		return wire.RequestType(in.U8())
	case "error":
		return wire.ErrCode(in.U8())
	case "key":
		return in.Key()
	case "node":
		return f.nameOf(in.Bytes(32)[:6], false)
	case "prefix":
		return f.nameOf(in.Bytes(6), false)
	case "hex":
		return hex.EncodeToString(in.Rest())
	case "text":
		return wire.CString(in.Rest())
	case "hops", "path", "route":
		return f.way(format)
	}
	size, _ := strconv.Atoi(format[4:]) // textN and skipN
	return in.Text(size)
}

// way reads a path's length byte: alone for hops, with its hashes for path, and with a field of full size for route.
func (f *frameReading) way(format string) any {
	length := f.in.U8()
	size, known := wire.PathSize(length)
	var hashes []byte
	switch {
	case format == "hops" && known:
		return length & 63
	case format == "hops":
		return "direct"
	case format == "route":
		hashes = f.in.Bytes(wire.MaxPath)
	case known:
		hashes = f.in.Bytes(size)
	}
	if !known {
		return "flood"
	}
	return strings.Join(f.hops(hashes[:size], int(length>>6)+1), ", ")
}

// compound reads a format that gives several fields or the text, and reports whether it was one.
func (f *frameReading) compound(name, format string) bool {
	switch format {
	case "message":
		f.Text = wire.Readable(wire.CString(f.in.Rest()))
	case "signed":
		kind := wire.TextType(f.in.U8())
		f.add(name, kind)
		f.read("timestamp:time")
		if kind == wire.TextSigned {
			f.add("author", f.nameOf(f.in.Bytes(4), false))
		}
	case "packet":
		f.packet(name)
	case "status":
		if status, ok := wire.ParseStatus(f.in.Rest()); ok {
			f.readings(status)
		}
	case "telemetry":
		f.readings(wire.ParseLPP(f.in.Rest()))
	case "stats":
		if kind := int(f.in.U8()); kind < len(statsLayouts) {
			f.add(name, statsLayouts[kind][0])
			f.read(statsLayouts[kind][1])
		}
	case "ranges":
		for f.in.Len() >= 8 {
			f.add(name, fmt.Sprint(f.in.U32(), "-", f.in.U32()))
		}
	case "trace":
		size, width := int(f.in.U8()), wire.Trace{Flags: f.in.U8()}.Width()
		f.read("tag:u32 auth:u32")
		f.add(name, strings.Join(f.hops(f.in.Bytes(size), width), ", "))
		f.add("snr_db", snrList(f.in.Rest()))
	default:
		return false
	}
	return true
}

func (f *frameReading) readings(readings []wire.Reading) {
	for _, reading := range named(readings) {
		f.add(reading.Name, number(reading.Value))
	}
}

func (f *frameReading) packet(name string) {
	p := f.Packet("", f.in.Rest())
	f.Text = p.Text
	f.add(name, p.Type)
	for _, field := range [][2]string{{"route", p.Route}, {"from", p.From}, {"to", p.To}, {"channel", p.Channel}, {"path", strings.Join(p.Path, ", ")}} {
		if field[1] != "" {
			f.add(field[0], field[1])
		}
	}
}
