package rest

import (
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/proto/codec"
)

type object = map[string]any

const schemaPrefix = "#/components/schemas/"

// OpenAPI returns the OpenAPI 3.1 document of the REST API, ready for encoding/json. No one may change it.
var OpenAPI = sync.OnceValue(func() map[string]any {
	var messages []protoreflect.MessageDescriptor
	for _, method := range codec.Methods() {
		messages = append(messages, method.Input(), method.Output())
	}
	schemas := codec.Schemas(schemaPrefix, messages...)
	schemas["Error"] = record(
		object{"error": record(object{"code": object{"type": "string"}, "message": object{"type": "string"}})},
	)

	paths := object{"/v1/call": object{"post": callOperation()}}
	for _, method := range codec.Methods() {
		post := operation(method, "")
		post["requestBody"] = object{"content": content("application/json", ref(codec.SchemaName(method.Input())))}
		item := object{"post": post}
		if invoke.ReadOnly(method) {
			get := operation(method, ".get")
			get["parameters"] = parameters(method.Input(), schemas)
			item["get"] = get
		}
		paths[Path(method)] = item
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "meshbench", "version": version.String()},
		"paths":    paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"schemas":         schemas,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
})

func ref(name string) object                    { return object{"$ref": schemaPrefix + name} }
func content(kind string, schema object) object { return object{kind: object{"schema": schema}} }
func record(properties object) object           { return object{"type": "object", "properties": properties} }

func responses(reply object) object {
	return object{
		"200":     object{"description": "The reply.", "content": reply},
		"default": object{"description": "An error.", "content": content("application/json", ref("Error"))},
	}
}

func operation(method protoreflect.MethodDescriptor, suffix string) object {
	output := ref(codec.SchemaName(method.Output()))
	reply := content("application/json", output)
	if method.IsStreamingServer() {
		reply = content("application/x-ndjson", record(object{"result": output}))
	}
	return object{
		"operationId": codec.Name(method) + suffix,
		"description": codec.Comment(method),
		"tags":        []string{string(method.Parent().Name())},
		"responses":   responses(reply),
	}
}

// parameters lists the fields that fit in a query: all but messages of the API's own.
func parameters(input protoreflect.MessageDescriptor, schemas object) []object {
	properties, _ := schemas[codec.SchemaName(input)].(object)["properties"].(object)
	list := []object{}
	for i := range input.Fields().Len() {
		field := input.Fields().Get(i)
		if m := field.Message(); m == nil || m.ParentFile().Package() != input.ParentFile().Package() {
			list = append(list, object{"name": field.Name(), "in": "query", "schema": properties[string(field.Name())]})
		}
	}
	return list
}

func callOperation() object {
	var names []string
	for _, method := range codec.Methods() {
		if !method.IsStreamingServer() {
			names = append(names, codec.Name(method))
		}
	}
	request := record(object{"id": object{}, "method": object{"enum": names}, "params": object{"type": "object"}})
	return object{
		"operationId": "call",
		"description": "Calls any method that does not stream, by name. The reply has the request's id.",
		"requestBody": object{"content": content("application/json", request)},
		"responses": responses(
			content("application/json", record(object{"id": object{}, "result": object{"type": "object"}})),
		),
	}
}
