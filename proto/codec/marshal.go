package codec

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Marshal returns a message as JSON on one line. A number that is not finite is null.
func Marshal(m proto.Message) ([]byte, error) { return (&encoder{}).encode(m) }

// MarshalIndent is Marshal for people to read. It adds no final newline.
func MarshalIndent(m proto.Message) ([]byte, error) {
	data, err := Marshal(m)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, data, "", "  ")
	return out.Bytes(), err
}

// MarshalBrief is Marshal without the zero values, as people write fixtures.
func MarshalBrief(m proto.Message) ([]byte, error) { return (&encoder{brief: true}).encode(m) }

type encoder struct {
	out   []byte
	brief bool
	err   error
}

func (e *encoder) encode(m proto.Message) ([]byte, error) {
	e.message(m.ProtoReflect())
	return e.out, e.err
}

func (e *encoder) message(m protoreflect.Message) {
	switch m.Descriptor().FullName() {
	case durationType:
		seconds, nanos := secondsAndNanos(m)
		e.text(FormatDuration((&durationpb.Duration{Seconds: seconds, Nanos: int32(nanos)}).AsDuration()))
	case timestampType:
		e.text(time.Unix(secondsAndNanos(m)).UTC().Format(time.RFC3339Nano))
	case structType, valueType:
		e.freeForm(m)
	default:
		e.out = append(e.out, '{')
		e.fields(m)
		e.out = append(e.out, '}')
	}
}

func secondsAndNanos(m protoreflect.Message) (seconds, nanos int64) {
	fields := m.Descriptor().Fields()
	return m.Get(fields.Get(0)).Int(), m.Get(fields.Get(1)).Int()
}

func (e *encoder) freeForm(m protoreflect.Message) {
	data, err := protojson.Marshal(m.Interface())
	out := bytes.NewBuffer(e.out)
	if err == nil {
		err = json.Compact(out, data)
	}
	if err != nil {
		e.err = err
	}
	e.out = out.Bytes()
}

func (e *encoder) fields(m protoreflect.Message) {
	var member protoreflect.FieldDescriptor
	if kind := flattened(m.Descriptor()); kind != nil {
		member = m.WhichOneof(kind)
	}
	if member != nil {
		e.key(kindKey)
		e.text(string(member.Name()))
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		fd := fields.Get(i)
		if fd != member && (!e.brief && !fd.HasPresence() || m.Has(fd)) {
			e.key(string(fd.Name()))
			e.field(fd, m.Get(fd))
		}
	}
	if member != nil {
		e.fields(m.Get(member).Message())
	}
}

func (e *encoder) field(fd protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch {
	case fd.IsList():
		e.out = append(e.out, '[')
		for item := range each(v.List()) {
			e.comma()
			e.single(fd, item)
		}
		e.out = append(e.out, ']')
	case fd.IsMap():
		entries := map[string]protoreflect.Value{}
		for key, item := range v.Map().Range {
			entries[key.String()] = item
		}
		e.out = append(e.out, '{')
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			e.key(key)
			e.single(fd.MapValue(), entries[key])
		}
		e.out = append(e.out, '}')
	default:
		e.single(fd, v)
	}
}

func (e *encoder) single(fd protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch fd.Kind() {
	case protoreflect.MessageKind:
		e.message(v.Message())
	case protoreflect.StringKind:
		e.text(v.String())
	case protoreflect.BytesKind:
		e.text(hex.EncodeToString(v.Bytes()))
	case protoreflect.EnumKind:
		e.text(word(fd.Enum(), v.Enum()))
	case protoreflect.BoolKind:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case protoreflect.FloatKind:
		e.float(v.Float(), 32)
	case protoreflect.DoubleKind:
		e.float(v.Float(), 64)
	default:
		if _, signed := integerSize(fd.Kind()); signed {
			e.out = strconv.AppendInt(e.out, v.Int(), 10)
		} else {
			e.out = strconv.AppendUint(e.out, v.Uint(), 10)
		}
	}
}

func integerSize(kind protoreflect.Kind) (bits int, signed bool) {
	switch kind {
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return 32, false
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return 64, false
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return 32, true
	}
	return 64, true
}

func (e *encoder) float(f float64, bits int) {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		e.out = append(e.out, "null"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		e.out = strconv.AppendFloat(e.out, f, 'e', -1, bits)
	default:
		e.out = strconv.AppendFloat(e.out, f, 'f', -1, bits)
	}
}

func (e *encoder) comma() {
	if last := e.out[len(e.out)-1]; last != '{' && last != '[' {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) key(name string) {
	e.comma()
	e.text(name)
	e.out = append(e.out, ':')
}

// text escapes control characters, so that what a node sent cannot drive the terminal that shows it.
func (e *encoder) text(s string) {
	e.out = append(e.out, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			e.out = append(e.out, '\\', byte(r))
		case r == '\n':
			e.out = append(e.out, `\n`...)
		case r < ' ' || r >= 0x7f && r < 0xa0 || r == '\u2028' || r == '\u2029':
			e.out = fmt.Appendf(e.out, `\u%04x`, r)
		default:
			e.out = utf8.AppendRune(e.out, r)
		}
	}
	e.out = append(e.out, '"')
}
