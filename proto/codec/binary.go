package codec

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// binary is a message in protobuf's binary form, as it is being written.
type binary []byte

// scalar is a value as the binary form has it: the bits of a number, or else some bytes.
type scalar struct {
	bits  uint64
	bytes string
}

func (b *binary) tag(fd protoreflect.FieldDescriptor, t protowire.Type) []byte {
	return protowire.AppendTag(*b, fd.Number(), t)
}

func (b *binary) putScalar(fd protoreflect.FieldDescriptor, s scalar) {
	switch fd.Kind() {
	case protoreflect.StringKind, protoreflect.BytesKind:
		*b = protowire.AppendString(b.tag(fd, protowire.BytesType), s.bytes)
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		*b = protowire.AppendFixed32(b.tag(fd, protowire.Fixed32Type), uint32(s.bits))
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		*b = protowire.AppendFixed64(b.tag(fd, protowire.Fixed64Type), s.bits)
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		*b = protowire.AppendVarint(b.tag(fd, protowire.VarintType), protowire.EncodeZigZag(int64(s.bits)))
	default:
		*b = protowire.AppendVarint(b.tag(fd, protowire.VarintType), s.bits)
	}
}

// putFields adds all that a message has, or nothing after an error.
func (b *binary) putFields(m proto.Message) error {
	more, err := proto.MarshalOptions{}.MarshalAppend(*b, m)
	if err == nil {
		*b = more
	}
	return err
}

// lengthRoom holds any length, as a varint that is padded.
const lengthRoom = 5

// open starts a field that holds a message. The caller adds its fields, and then gives the result to close.
// Where a field that is not a list comes again, a reader merges the two.
func (b *binary) open(fd protoreflect.FieldDescriptor) (start int) {
	*b = append(b.tag(fd, protowire.BytesType), make([]byte, lengthRoom)...)
	return len(*b)
}

func (b *binary) close(start int) {
	const more = 0x80
	room, length := (*b)[start-lengthRoom:start], len(*b)-start
	for i := range room {
		room[i] = byte(length>>(7*i)) | more
	}
	room[lengthRoom-1] &^= more
}
