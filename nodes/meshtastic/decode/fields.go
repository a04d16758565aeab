package decode

import (
	"encoding/hex"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// Show writes a field that is not a message, for people.
func Show(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch v := value.Interface().(type) {
	case protoreflect.List:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = Show(field, v.Get(i))
		}
		return strings.Join(items, " ")
	case protoreflect.EnumNumber:
		return codec.Word(dynamicpb.NewEnumType(field.Enum()).New(v))
	case []byte:
		return hex.EncodeToString(v)
	}
	return value.String()
}

// flatten lists the fields that are set in a message, by their paths. It leaves out keys that are secret.
func flatten(fields []nodes.Field, prefix string, m protoreflect.Message) []nodes.Field {
	for i, all := 0, m.Descriptor().Fields(); i < all.Len(); i++ {
		field := all.Get(i)
		switch name := string(field.Name()); {
		case !m.Has(field) || name == "private_key" || name == "psk":
		case field.Message() != nil:
			fields = flatten(fields, prefix+name+".", m.Get(field).Message())
		default:
			fields = append(fields, nodes.Field{Name: prefix + name, Value: Show(field, m.Get(field))})
		}
	}
	return fields
}
