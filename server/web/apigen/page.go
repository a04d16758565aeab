package main

import (
	"cmp"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/codec"
	faults "github.com/meshbenchd/meshbench/server/fault"
)

// pageModule has the client's types, and what the page's form for faults needs.
func pageModule() string {
	return header + "export type * from \"../../../clients/typescript/src/api.gen\";\n\n" +
		"export const faultKinds = " + literal(faultKinds()) + ";\n"
}

type formField struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	About string `json:"about"`
}

func formFields(md protoreflect.MessageDescriptor) []formField {
	fields := []formField{}
	for _, fd := range ownFields(md) {
		f := formField{Name: string(fd.Name()), Type: scalar(fd), About: codec.Comment(fd)}
		switch {
		case fd.IsList():
			f.Type = "list"
		case fd.Message() != nil:
			f.Type = strings.ToLower(string(fd.Message().Name()))
		case fd.Kind() == protoreflect.BytesKind:
			f.Type = "hex"
		}
		fields = append(fields, f)
	}
	return fields
}

// faultKinds takes a comment within the oneof as the heading of the kinds that follow it.
func faultKinds() (kinds []map[string]any) {
	group := ""
	for _, fd := range all(faultKind.Fields()) {
		group = cmp.Or(strings.TrimSuffix(codec.Comment(fd), "."), group)
		traits := faults.TraitsOf(string(fd.Name()))
		kinds = append(kinds, map[string]any{
			"name": fd.Name(), "group": group, "about": codec.Comment(fd.Message()), "fields": formFields(fd.Message()),
			"lasts": traits.Lasts, "eitherWay": traits.EitherWay,
		})
	}
	return kinds
}

func literal(v any) string {
	data, _ := json.MarshalIndent(v, "", "  ") // strings, and lists and maps of them
	return string(data)
}
