package codec

import (
	"bytes"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Unmarshal replaces m with what the JSON holds. No input at all, like null, is the empty message.
// An error is the first *Mistake.
func Unmarshal(data []byte, m proto.Message) error {
	root := &Value{}
	if len(bytes.TrimSpace(data)) > 0 {
		var err error
		if root, err = ParseJSON(data); err != nil {
			return err
		}
	}
	if mistakes := Decode(root, m); len(mistakes) > 0 {
		return mistakes[0]
	}
	return nil
}

// MaxMistakes is where the search for more mistakes ends.
const MaxMistakes = 200

// Decode replaces m with as much of a document as is right, and returns what is wrong.
// An item of a list keeps its index even if it is wrong.
func Decode(root *Value, m proto.Message) []*Mistake {
	proto.Reset(m)
	var d decoder
	d.message(root, m.ProtoReflect())
	return d.mistakes
}

type decoder struct {
	path     []step
	mistakes []*Mistake
}

// step is a field, or an index if the key is empty.
type step struct {
	key   string
	index int
}

func (d *decoder) enter(s step) { d.path = append(d.path, s) }
func (d *decoder) leave()       { d.path = d.path[:len(d.path)-1] }
func (d *decoder) full() bool   { return len(d.mistakes) >= MaxMistakes }

func (d *decoder) fail(v *Value, format string, args ...any) {
	m := &Mistake{Line: int(v.Line), Err: apierr.Invalid.Errorf(format, args...)}
	for _, s := range d.path {
		if s.key == "" {
			m.Path = append(m.Path, s.index)
		} else {
			m.Path = append(m.Path, s.key)
		}
	}
	d.mistakes = append(d.mistakes, m)
}

func (d *decoder) message(v *Value, m protoreflect.Message) {
	if v.Shape == Null {
		return
	}
	special, err := parseSpecial(v, m.Descriptor().FullName())
	switch {
	case err != nil:
		d.fail(v, "%w", err)
	case special != nil:
		proto.Merge(m.Interface(), special)
	case v.Shape != Object:
		d.fail(v, "%w", expected("an object with fields such as "+strings.Join(fieldNames(m), ", "), v))
	default:
		d.object(v, m)
	}
}

func (d *decoder) object(v *Value, m protoreflect.Message) {
	owners := []protoreflect.Message{m}
	kind := flattened(m.Descriptor())
	if kind != nil {
		member, ok := d.member(v, m, kind)
		if !ok {
			return
		}
		owners = append(owners, member...)
	}
	seen := make([]protoreflect.FieldDescriptor, 0, 16)
	for i := 0; i < len(v.Items) && !d.full(); i++ {
		item := &v.Items[i]
		owner, fd := findField(owners, item.Key)
		switch {
		case kind != nil && alike(item.Key, kindKey):
		case fd == nil:
			d.unknown(item, owners)
		case slices.Contains(seen, fd):
			d.fail(item, "%s is given twice", fd.Name())
		case fd.ContainingOneof() != nil && owner.WhichOneof(fd.ContainingOneof()) != nil && item.Shape != Null:
			d.fail(item, "%s and %s exclude each other; give one", owner.WhichOneof(fd.ContainingOneof()).Name(), fd.Name())
		default:
			seen = append(seen, fd)
			d.enter(step{key: string(fd.Name())})
			d.field(item, owner, fd)
			d.leave()
		}
	}
}

// member sets the member of a flattened oneof that the object names, if it names one.
func (d *decoder) member(
	v *Value,
	m protoreflect.Message,
	kind protoreflect.OneofDescriptor,
) (_ []protoreflect.Message, ok bool) {
	var choices []string
	named := v.Get(kindKey)
	for fd := range each(kind.Fields()) {
		if named != nil && alike(named.Text, string(fd.Name())) {
			return []protoreflect.Message{m.Mutable(fd).Message()}, true
		}
		choices = append(choices, string(fd.Name()))
	}
	if named != nil {
		d.fail(named, "kind %w", notOneOf(named.Text, choices))
		return nil, false
	}
	for i := range v.Items {
		if _, fd := findField([]protoreflect.Message{m}, v.Items[i].Key); fd == nil {
			d.fail(v, "kind is missing; it is one of %s", strings.Join(choices, ", "))
			return nil, false
		}
	}
	return nil, true
}

func findField(owners []protoreflect.Message, key string) (protoreflect.Message, protoreflect.FieldDescriptor) {
	for _, m := range owners {
		fd := m.Descriptor().Fields().ByName(protoreflect.Name(key))
		if fd != nil && (fd.ContainingOneof() == nil || fd.ContainingOneof() != flattened(m.Descriptor())) {
			return m, fd
		}
	}
	for _, m := range owners {
		for fd := range ownFields(m.Descriptor()) {
			if alike(key, string(fd.Name())) {
				return m, fd
			}
		}
	}
	return nil, nil
}

func fieldNames(owners ...protoreflect.Message) (names []string) {
	for _, m := range owners {
		for fd := range ownFields(m.Descriptor()) {
			names = append(names, string(fd.Name()))
		}
	}
	return names
}

func (d *decoder) unknown(item *Value, owners []protoreflect.Message) {
	names := fieldNames(owners...)
	hint := apierr.Suggest(item.Key, slices.Values(names))
	// People leave out the unit: height for height_m.
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, item.Key+"_") }); i >= 0 {
		hint = apierr.Suggest(names[i], slices.Values(names))
	}
	switch {
	case len(names) == 0:
		hint = "; there are no fields here"
	case hint == "":
		hint = "; the fields are " + strings.Join(names, ", ")
	}
	d.fail(item, "unknown field %s%s", Quote(item.Key), hint)
}

func (d *decoder) field(v *Value, m protoreflect.Message, fd protoreflect.FieldDescriptor) {
	switch {
	case v.Shape == Null:
	case fd.IsList():
		d.list(v, m.Mutable(fd).List(), fd)
	case fd.IsMap():
		d.entries(v, m.Mutable(fd).Map(), fd)
	case fd.Message() != nil:
		d.message(v, m.Mutable(fd).Message())
	default:
		if value, ok := d.single(v, fd, m.NewField(fd)); ok {
			m.Set(fd, value)
		}
	}
}

func (d *decoder) entries(v *Value, out protoreflect.Map, fd protoreflect.FieldDescriptor) {
	if v.Shape != Object {
		d.fail(v, "%w", expected("an object", v))
		return
	}
	for i := 0; i < len(v.Items) && !d.full(); i++ {
		item := &v.Items[i]
		d.enter(step{key: Quote(item.Key)})
		if key, ok := d.single(
			&Value{Shape: String, Text: item.Key, Line: item.Line},
			fd.MapKey(),
			protoreflect.Value{},
		); ok {
			value, _ := d.single(item, fd.MapValue(), out.NewValue())
			out.Set(key.MapKey(), value)
		}
		d.leave()
	}
}

// single reads one value. It fills blank if that is a message, and returns blank after a mistake.
func (d *decoder) single(
	v *Value,
	fd protoreflect.FieldDescriptor,
	blank protoreflect.Value,
) (protoreflect.Value, bool) {
	if fd.Message() != nil {
		d.message(v, blank.Message())
		return blank, true
	}
	value, err := parseScalar(v, fd)
	if err != nil {
		d.fail(v, "%w", err)
		return blank, false
	}
	return value, true
}
