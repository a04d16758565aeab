package codec

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// object is a part of a JSON Schema.
type object = map[string]any

// Schema returns the JSON Schema (2020-12) of a message, ready for encoding/json.
// The messages within it are under `$defs`.
func Schema(md protoreflect.MessageDescriptor) map[string]any {
	s := schemas{prefix: "#/$defs/", defined: object{}}
	root := s.message(md)
	if len(s.defined) > 0 {
		root["$defs"] = s.defined
	}
	return root
}

// Schemas returns the schemas of some messages and of all those within them, by SchemaName.
// They refer to each other as prefix plus name, as in OpenAPI's "#/components/schemas/".
func Schemas(prefix string, messages ...protoreflect.MessageDescriptor) map[string]any {
	s := schemas{prefix: prefix, defined: object{}}
	for _, md := range messages {
		s.reference(md)
	}
	return s.defined
}

// SchemaName returns a message's name without the API's package, such as LinkBudget.Term.
func SchemaName(md protoreflect.MessageDescriptor) string {
	return strings.TrimPrefix(string(md.FullName()), apiPackage+".")
}

type schemas struct {
	prefix  string
	defined object
}

func (s schemas) reference(md protoreflect.MessageDescriptor) object {
	name := SchemaName(md)
	if _, ok := s.defined[name]; !ok {
		s.defined[name] = nil // a message may hold itself
		s.defined[name] = s.message(md)
	}
	return object{"$ref": s.prefix + name}
}

func (s schemas) message(md protoreflect.MessageDescriptor) object {
	schema := described(closed(s.properties(md)), md)
	if md.FullName() == channelType {
		schema["type"] = []string{"string", "object"}
	}
	if kind := flattened(md); kind != nil {
		s.flatten(schema, md, kind)
	}
	return schema
}

func closed(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func (s schemas) properties(md protoreflect.MessageDescriptor) object {
	properties := object{}
	for fd := range ownFields(md) {
		properties[string(fd.Name())] = described(s.field(fd), fd)
	}
	return properties
}

// flatten lists every kind's fields in one object, and not as alternatives, which many readers of
// tool schemas refuse at the top level. Each field's description says which kinds take it.
func (s schemas) flatten(schema object, md protoreflect.MessageDescriptor, kind protoreflect.OneofDescriptor) {
	var names, meanings []string
	added := object{}
	for member := range each(kind.Fields()) {
		name := string(member.Name())
		names = append(names, name)
		meanings = append(meanings, "`"+name+"`: "+Comment(member.Message()))
		for fd := range ownFields(member.Message()) {
			field := s.field(fd)
			field["description"] = strings.TrimSpace("For `" + name + "`. " + Comment(fd))
			if earlier, ok := added[string(fd.Name())].(object); ok {
				field = either(earlier, field)
			}
			added[string(fd.Name())] = field
		}
	}
	added[kindKey] = object{"type": "string", "enum": names, "description": strings.Join(meanings, " ")}
	maps.Copy(added, s.properties(md))
	schema["properties"] = added
}

// either joins the schemas of two fields of one name.
func either(a, b object) object {
	description := a["description"].(string) + " " + b["description"].(string)
	delete(a, "description")
	delete(b, "description")
	if !reflect.DeepEqual(a, b) {
		a = object{"anyOf": []any{a, b}}
	}
	a["description"] = description
	return a
}

func (s schemas) field(fd protoreflect.FieldDescriptor) object {
	switch {
	case fd.IsList():
		return object{"type": "array", "items": s.single(fd)}
	case fd.IsMap():
		return object{"type": "object", "additionalProperties": s.single(fd.MapValue())}
	}
	return s.single(fd)
}

func (s schemas) single(fd protoreflect.FieldDescriptor) object {
	switch fd.Kind() {
	case protoreflect.MessageKind:
		return s.nested(fd.Message())
	case protoreflect.StringKind:
		return object{"type": "string"}
	case protoreflect.BytesKind:
		return object{"type": "string", "pattern": "^([0-9a-fA-F]{2} ?)*$"}
	case protoreflect.EnumKind:
		return enumSchema(fd.Enum())
	case protoreflect.BoolKind:
		return object{"type": "boolean"}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return object{"type": "number"}
	}
	if _, signed := integerSize(fd.Kind()); signed {
		return object{"type": "integer"}
	}
	return object{"type": "integer", "minimum": 0}
}

func (s schemas) nested(md protoreflect.MessageDescriptor) object {
	switch md.FullName() {
	case durationType:
		return object{
			"type":     "string",
			"pattern":  `^-?(0|([0-9.]+(ns|us|ms|s|m|h|d))+)$`,
			"examples": []string{"90s", "1h30m"},
		}
	case timestampType:
		return object{"type": "string", "format": "date-time"}
	case structType:
		return object{"type": "object"}
	case valueType:
		return object{}
	}
	return s.reference(md)
}

func enumSchema(ed protoreflect.EnumDescriptor) object {
	meanings := []string{Comment(ed)}
	for v := range each(ed.Values()) {
		if comment := Comment(v); comment != "" {
			meanings = append(meanings, "`"+word(ed, v.Number())+"`: "+comment)
		}
	}
	return object{"type": "string", "enum": slices.Clone(words(ed)), "description": strings.Join(meanings, " ")}
}

// described puts a descriptor's comment before what the schema says already.
func described(schema object, d protoreflect.Descriptor) object {
	earlier, _ := schema["description"].(string)
	if text := strings.TrimSpace(Comment(d) + " " + earlier); text != "" {
		schema["description"] = text
	}
	return schema
}
