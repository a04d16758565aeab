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
//
// It goes by way of the binary form, which takes half as long as to set each field through reflection.
func Decode(root *Value, m proto.Message) []*Mistake {
	var d decoder
	d.message(root, m.ProtoReflect().Descriptor())
	if err := proto.Unmarshal(d.out, m); err != nil {
		d.fail(root, "%w", err)
	}
	return d.mistakes
}

type decoder struct {
	out      binary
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

func (d *decoder) message(v *Value, md protoreflect.MessageDescriptor) {
	if v.Shape == Null {
		return
	}
	special, err := parseSpecial(v, md.FullName())
	switch {
	case err != nil:
	case special != nil:
		err = d.out.putFields(special)
	case v.Shape != Object:
		err = expected("an object with fields such as "+strings.Join(form{md: md}.names(), ", "), v)
	default:
		d.object(v, form{md: md, kind: flattened(md)})
	}
	if err != nil {
		d.fail(v, "%w", err)
	}
}

func (d *decoder) object(v *Value, f form) {
	if f.kind != nil && !d.chooseMember(v, &f) {
		return
	}
	seen, set := make([]protoreflect.FieldDescriptor, 0, 16), make([]protoreflect.FieldDescriptor, 0, 16)
	for i := 0; i < len(v.Items) && !d.full(); i++ {
		item := &v.Items[i]
		fd, within := f.find(item.Key)
		switch {
		case f.kind != nil && alike(item.Key, kindKey):
		case fd == nil:
			d.unknown(item, f.names())
		case slices.Contains(seen, fd):
			d.fail(item, "%s is given twice", fd.Name())
		case item.Shape != Null && rival(fd, set) != nil:
			d.fail(item, "%s and %s exclude each other; give one", rival(fd, set).Name(), fd.Name())
		default:
			seen = append(seen, fd)
			if d.field(item, fd, within) {
				set = append(set, fd)
			}
		}
	}
}

// rival returns the one of some fields that shares a oneof with fd, or nil.
func rival(fd protoreflect.FieldDescriptor, among []protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if oneof := fd.ContainingOneof(); oneof != nil {
		for _, other := range among {
			if other.ContainingOneof() == oneof {
				return other
			}
		}
	}
	return nil
}

// chooseMember sets the member of a flattened oneof that the object names, if it names one.
// It reports false after a mistake.
func (d *decoder) chooseMember(v *Value, f *form) bool {
	var choices []string
	named := v.Get(kindKey)
	for fd := range each(f.kind.Fields()) {
		if named != nil && alike(named.Text, string(fd.Name())) {
			f.member = fd
			d.out.close(d.out.open(fd))
			return true
		}
		choices = append(choices, string(fd.Name()))
	}
	if named != nil {
		d.fail(named, "kind %w", notOneOf(named.Text, choices))
		return false
	}
	for i := range v.Items {
		if fd, _ := f.find(v.Items[i].Key); fd == nil {
			d.fail(v, "kind is missing; it is one of %s", strings.Join(choices, ", "))
			return false
		}
	}
	return true
}

func (d *decoder) unknown(item *Value, names []string) {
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

// field reads a field, which may be within the member of a flattened oneof, and reports whether it is now set.
func (d *decoder) field(v *Value, fd, within protoreflect.FieldDescriptor) (set bool) {
	if within != nil {
		defer d.out.close(d.out.open(within))
	}
	d.enter(step{key: string(fd.Name())})
	defer d.leave()
	switch {
	case v.Shape == Null:
		return false
	case fd.IsList():
		d.list(v, fd)
	case fd.IsMap():
		d.entries(v, fd)
	default:
		return d.single(v, fd)
	}
	return true
}

// list takes a lone item for a list of one.
func (d *decoder) list(v *Value, fd protoreflect.FieldDescriptor) {
	items := v.Items
	if v.Shape != List {
		items = []Value{*v}
	}
	for i := 0; i < len(items) && !d.full(); i++ {
		d.enter(step{index: i})
		if !d.single(&items[i], fd) {
			d.out.putScalar(fd, scalar{})
		}
		d.leave()
	}
}

func (d *decoder) entries(v *Value, fd protoreflect.FieldDescriptor) {
	if v.Shape != Object {
		d.fail(v, "%w", expected("an object", v))
		return
	}
	for i := 0; i < len(v.Items) && !d.full(); i++ {
		item, before := &v.Items[i], len(d.out)
		d.enter(step{key: Quote(item.Key)})
		start := d.out.open(fd)
		if d.single(&Value{Shape: String, Text: item.Key, Line: item.Line}, fd.MapKey()) {
			d.single(item, fd.MapValue())
			d.out.close(start)
		} else {
			d.out = d.out[:before]
		}
		d.leave()
	}
}

// single reads one value. It reports false for a scalar with a mistake, which it leaves out.
func (d *decoder) single(v *Value, fd protoreflect.FieldDescriptor) bool {
	if md := fd.Message(); md != nil {
		start := d.out.open(fd)
		d.message(v, md)
		d.out.close(start)
		return true
	}
	value, err := parseScalar(v, fd)
	if err != nil {
		d.fail(v, "%w", err)
		return false
	}
	d.out.putScalar(fd, value)
	return true
}
