package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// effect is the worst that a tool can do. Whether it changes anything at all is in the proto.
type effect bool

const (
	harmless    effect = false
	destructive effect = true // it can end, lose or overwrite something
)

// offered is the methods that are tools. A new method is none until it is listed here.
var offered = map[string]effect{
	"bench.status":      harmless,
	"bench.fixtures":    harmless,
	"bench.open":        harmless,
	"bench.describe":    harmless,
	"bench.end":         destructive,
	"bench.nodes":       harmless,
	"bench.links":       harmless,
	"bench.budget":      harmless,
	"bench.add_node":    harmless,
	"bench.move_node":   destructive,
	"bench.remove_node": destructive,
	"bench.power":       destructive,
	"bench.serve":       destructive,
	"bench.drop":        destructive,
	"bench.stray":       harmless,
	"bench.fault":       destructive,
	"bench.faults":      harmless,
	"bench.lift":        harmless,
	"bench.advance":     harmless,
	"bench.pace":        harmless,
	"bench.check":       destructive, // an assertion can run a console command

	"console.type":     destructive,
	"console.send":     harmless,
	"console.messages": harmless,

	"coverage.map": harmless,

	"firmware.list": harmless,

	"fixtures.read":      harmless,
	"fixtures.check":     harmless,
	"fixtures.generate":  harmless,
	"fixtures.import":    harmless,
	"fixtures.calibrate": harmless,
	"fixtures.budget":    harmless,

	"recorder.list":      harmless,
	"recorder.packets":   harmless,
	"recorder.frames":    harmless,
	"recorder.logs":      harmless,
	"recorder.events":    harmless,
	"recorder.messages":  harmless,
	"recorder.telemetry": harmless,
	"recorder.timeline":  harmless,
	"recorder.wait":      harmless,
	"recorder.mark":      harmless,
	"recorder.trace":     harmless,

	"host.doctor":            harmless,
	"host.ble_check":         destructive,
	"host.ble_adapters":      harmless,
	"host.ble_set_adapter":   destructive,
	"host.ble_scan":          harmless,
	"host.ble_known":         harmless,
	"host.ble_connect":       harmless,
	"host.ble_disconnect":    destructive,
	"host.ble_pair":          harmless,
	"host.ble_set_device":    destructive,
	"host.ble_forget":        destructive,
	"host.ble_services":      harmless,
	"host.ble_read":          destructive,
	"host.ble_write":         destructive,
	"host.ble_battery":       harmless,
	"host.ble_subscribe":     harmless,
	"host.ble_notifications": harmless,
	"host.ble_unsubscribe":   harmless,
}

// reworded replaces the comments that do not hold over MCP.
var reworded = map[protoreflect.FullName]string{
	"meshbench.v1.Bench.Open":           "Starts a session, which ends with `bench.end` or with this MCP server.",
	"meshbench.v1.SessionSpec.firmware": "Replaces the firmware of every node: `native`, `builtin`, or a version or label from `firmware.list`.",
	"meshbench.v1.SessionSpec.fixture":  "The name of a shipped fixture, from `bench.fixtures`; `fife-strict` where there is no `text` either.",
	"meshbench.v1.SessionSpec.text": "A fixture of your own, in YAML or JSON. Its `nodes` and `links` are as in `bench.add_node`, its `faults` as in `bench.fault`, " +
		"and its `assertions` as in `bench.check`. With neither links nor positions, all nodes hear each other. For example: " +
		"{nodes: [{name: A, role: companion}, {name: B, role: companion}], links: [{from: A, to: B, snr_db: 5}], traffic: [{from: A, to: B, text: hi, at: 5s, every: 1m}]}",
	"meshbench.v1.Coverage.Map": "Works out the area in which a handheld both hears a repeater and is heard by it, " +
		"and the chance of that at given places. It needs no session.",
	"meshbench.v1.Ground.pulled":       "The tiles that the user has downloaded with `meshctl terrain pull`.",
	"meshbench.v1.Replay.recording":    "Its id, from `recorder.list`.",
	"meshbench.v1.ServeRequest.listen": "For TCP, ws and http: a loopback address and port, such as 127.0.0.1:5000; a free port by default.",
	"meshbench.v1.Query.max":           "The most records in a page: 20 by default, and fewer if they would not fit in a result.",
}

// toolName avoids the dot, which some clients refuse.
func toolName(method string) string { return strings.Replace(method, ".", "_", 1) }

var methodMention = regexp.MustCompile("`[a-z]+\\.[a-z_]+`")

// withToolNames has a comment call other tools by their names.
func withToolNames(text string) string {
	return methodMention.ReplaceAllStringFunc(text, func(mention string) string {
		if _, ok := offered[strings.Trim(mention, "`")]; ok {
			return toolName(mention)
		}
		return mention
	})
}

func describe(method protoreflect.MethodDescriptor, worst effect) *sdk.Tool {
	name, description := codec.Name(method), codec.Comment(method)
	if text, ok := reworded[method.FullName()]; ok {
		description = text
	}
	schema, _ := json.Marshal(inputSchema(method.Input())) // maps of strings and numbers
	return &sdk.Tool{
		Name: toolName(
			name,
		),
		Description: withToolNames(description),
		InputSchema: json.RawMessage(withToolNames(string(schema))),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint:    invoke.ReadOnly(method) && name != "console.messages", // a wait takes its message
			DestructiveHint: new(bool(worst)),
			OpenWorldHint:   new(strings.HasPrefix(name, "host.ble_")),
		},
	}
}

// inputSchema is a request's schema, less the fields that are withheld.
func inputSchema(input protoreflect.MessageDescriptor) map[string]any {
	root := codec.Schema(input)
	defs, _ := root["$defs"].(map[string]any)
	propertiesOf := func(field protoreflect.FullName) map[string]any {
		schema, _ := defs[strings.TrimPrefix(string(field.Parent()), string(input.ParentFile().Package())+".")].(map[string]any)
		if field.Parent() == input.FullName() {
			schema = root
		}
		properties, _ := schema["properties"].(map[string]any)
		return properties
	}
	for field := range withheld {
		delete(propertiesOf(field), string(field.Name()))
	}
	for field, text := range reworded {
		if property, ok := propertiesOf(field)[string(field.Name())].(map[string]any); ok {
			property["description"] = text
		}
	}
	return withoutUnused(root, defs)
}

// withoutUnused deletes the definitions that only withheld fields referred to.
func withoutUnused(root, defs map[string]any) map[string]any {
	for before := -1; len(defs) != before; {
		before = len(defs)
		data, _ := json.Marshal(root) // maps of strings and numbers
		maps.DeleteFunc(defs, func(name string, _ any) bool { return !bytes.Contains(data, []byte(`"#/$defs/`+name+`"`)) })
	}
	return root
}
