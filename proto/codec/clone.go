package codec

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// CloneSharing is proto.CloneOf, but for one large field, whose contents the copy shares with m.
func CloneSharing[M proto.Message](m M, field protoreflect.Name) M {
	original := m.ProtoReflect()
	shared, rest := original.Descriptor().Fields().ByName(field), original.New()
	for fd, value := range original.Range {
		if fd != shared {
			rest.Set(fd, value)
		}
	}
	rest.SetUnknown(original.GetUnknown())
	clone := proto.Clone(rest.Interface())
	if original.Has(shared) {
		clone.ProtoReflect().Set(shared, original.Get(shared))
	}
	return clone.(M)
}
