package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/codec"
)

// This file makes flags of a request's fields, and a request of those flags.

// fieldsOf returns the fields of a message, or of one of its oneofs.
func fieldsOf(fields protoreflect.FieldDescriptors) (list []protoreflect.FieldDescriptor) {
	for i := range fields.Len() {
		list = append(list, fields.Get(i))
	}
	return list
}

// kindsOf returns the members of a request's oneof named kind.
func kindsOf(request proto.Message) []protoreflect.FieldDescriptor {
	return fieldsOf(request.ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields())
}

func flagName(field protoreflect.FieldDescriptor) string {
	return strings.ReplaceAll(string(field.Name()), "_", "-")
}

// nested reports whether a field is a message whose own fields become flags.
func nested(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName().Parent() != "google.protobuf"
}

// flaggedFields returns the fields of a message that flags can set.
func flaggedFields(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	return slices.DeleteFunc(fieldsOf(message.Fields()), func(field protoreflect.FieldDescriptor) bool {
		hasOwnFlag := field.Name() == "session" || field.Name() == "dictionary"
		return hasOwnFlag || nested(field) && (field.IsList() || field.ContainingOneof() != nil)
	})
}

type flagOptions struct{ hidden, local bool }

// fieldFlag returns the flag of a field that is not nested, described by the field's comment.
func fieldFlag(field protoreflect.FieldDescriptor, o flagOptions) cli.Flag {
	name, usage := flagName(field), strings.ReplaceAll(codec.Comment(field), "`", "")
	switch {
	case field.IsList():
		return &cli.StringSliceFlag{Name: name, Usage: usage, Hidden: o.hidden, Local: o.local}
	case field.Kind() == protoreflect.BoolKind:
		return &cli.BoolFlag{Name: name, Usage: usage, Hidden: o.hidden, Local: o.local}
	}
	return &cli.StringFlag{Name: name, Usage: usage, Hidden: o.hidden, Local: o.local}
}

func fieldFlags(fields []protoreflect.FieldDescriptor) (flags []cli.Flag) {
	for _, field := range fields {
		if nested(field) {
			flags = append(flags, fieldFlags(flaggedFields(field.Message()))...)
		} else {
			flags = append(flags, fieldFlag(field, flagOptions{}))
		}
	}
	return flags
}

// requestFlags returns a flag for each field of a request, for fromFlags.
func requestFlags(request proto.Message) []cli.Flag {
	return fieldFlags(flaggedFields(request.ProtoReflect().Descriptor()))
}

// flagValues returns the fields whose flags are set, as the codec takes them.
func flagValues(cmd *cli.Command, fields []protoreflect.FieldDescriptor) map[string]any {
	params := map[string]any{}
	for _, field := range fields {
		switch name, flag := string(field.Name()), flagName(field); {
		case nested(field):
			params[name] = flagValues(cmd, flaggedFields(field.Message()))
		case !cmd.IsSet(flag):
		case field.IsList() && field.Enum() != nil: // unlike names, words hold no commas
			params[name] = strings.Split(strings.Join(cmd.StringSlice(flag), ","), ",")
		default:
			params[name] = cmd.Value(flag)
		}
	}
	return params
}

// fromFlags fills a request from its requestFlags.
func fromFlags(cmd *cli.Command, request proto.Message) error {
	return fromParams(flagValues(cmd, flaggedFields(request.ProtoReflect().Descriptor())), request)
}

func fromParams(params map[string]any, request proto.Message) error {
	data, err := json.Marshal(params)
	if err != nil {
		return err
	}
	return codec.Unmarshal(data, request)
}
