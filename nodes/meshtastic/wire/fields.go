package wire

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Inside returns the message that a Config or a ModuleConfig holds.
func Inside(group proto.Message) protoreflect.Message {
	return group.ProtoReflect().Get(Which(group)).Message()
}

// FieldNames lists the names of some fields.
func FieldNames(fields protoreflect.FieldDescriptors) (names []string) {
	for i := range fields.Len() {
		names = append(names, string(fields.Get(i).Name()))
	}
	return names
}
