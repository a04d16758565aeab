package codec

import "google.golang.org/protobuf/reflect/protoreflect"

// form is the fields that one object may have.
type form struct {
	md protoreflect.MessageDescriptor
	// kind is the message's flattened oneof, and member is the one that the object names. Either may be nil.
	kind   protoreflect.OneofDescriptor
	member protoreflect.FieldDescriptor
}

// find returns the field with that key, or nil. If it is one of the member's, within is the member.
func (f form) find(key string) (fd, within protoreflect.FieldDescriptor) {
	for _, search := range searches {
		if fd := search(f.md, key); fd != nil {
			return fd, nil
		}
		if f.member == nil {
			continue
		}
		if fd := search(f.member.Message(), key); fd != nil {
			return fd, f.member
		}
	}
	return nil, nil
}

var searches = [...]func(protoreflect.MessageDescriptor, string) protoreflect.FieldDescriptor{fieldNamed, fieldAlike}

func fieldNamed(md protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	fd := md.Fields().ByName(protoreflect.Name(key))
	if fd != nil && fd.ContainingOneof() != nil && fd.ContainingOneof() == flattened(md) {
		return nil
	}
	return fd
}

func fieldAlike(md protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	for fd := range ownFields(md) {
		if alike(key, string(fd.Name())) {
			return fd
		}
	}
	return nil
}

func (f form) names() (names []string) {
	for fd := range ownFields(f.md) {
		names = append(names, string(fd.Name()))
	}
	if f.member != nil {
		names = append(names, form{md: f.member.Message()}.names()...)
	}
	return names
}
