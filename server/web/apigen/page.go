package main

import (
	"cmp"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/codec"
)

// pageModule has the client's types, and what the page's form for faults needs.
func pageModule() string {
	return header + "export type * from \"../../../clients/typescript/src/api.gen\";\n\n" +
		"export const faultKinds = " + literal(faultKinds()) + ";\n\n" +
		"export const faultFields = " + literal(formFields(fault)) + ";\n"
}

type formField struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	About   string   `json:"about"`
	Choices []string `json:"choices,omitempty"`
}

func formFields(md protoreflect.MessageDescriptor) []formField {
	fields := []formField{}
	for _, fd := range ownFields(md) {
		f := formField{Name: string(fd.Name()), Type: scalar(fd), About: codec.Comment(fd)}
		switch {
		case fd.IsList():
			f.Type = "list"
		case fd.Enum() != nil:
			f.Type, f.Choices = "choice", words(fd.Enum())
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
		kinds = append(kinds, map[string]any{
			"name": fd.Name(), "group": group, "about": codec.Comment(fd.Message()), "fields": formFields(fd.Message()),
		})
	}
	return kinds
}

func literal(v any) string {
	data, _ := json.MarshalIndent(v, "", "  ") // strings, and lists and maps of them
	return string(data)
}
