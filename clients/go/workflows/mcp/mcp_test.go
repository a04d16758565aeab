package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/mcp"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

const token = "the-token-of-these-tests"

// client is the SDK's client, with the daemon behind its server.
type client struct {
	*sdk.ClientSession
	t      *testing.T
	daemon *meshbench.Workbench
	// hangUp returns once the server has stopped.
	hangUp func()
}

func connect(t *testing.T) client {
	t.Helper()
	s, err := server.Start(server.Config{Home: home.Dir(t.TempDir()), Private: true, HTTP: "127.0.0.1:0", Token: token})
	must(t, err)
	daemon, err := meshbench.Dial(s.Addr())
	must(t, err)
	near, far := sdk.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- mcp.Serve(t.Context(), daemon, far) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	must(t, err)
	c := client{session, t, daemon, sync.OnceFunc(func() {
		_ = session.Close()
		must(t, <-served)
	})}
	t.Cleanup(func() {
		defer s.Close()
		defer daemon.Close()
		c.hangUp()
	})
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c client) try(tool, arguments string, args ...any) (texts []string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, args...))})
	must(c.t, err)
	for _, content := range result.Content {
		texts = append(texts, content.(*sdk.TextContent).Text)
	}
	return texts, result.IsError
}

// call reads the result into reply unless that is nil, and returns all of its text.
func (c client) call(reply proto.Message, tool, arguments string, args ...any) string {
	c.t.Helper()
	texts, failed := c.try(tool, arguments, args...)
	if failed {
		c.t.Fatalf("%s: %s", tool, texts)
	}
	if reply != nil {
		must(c.t, codec.Unmarshal([]byte(texts[0]), reply))
	}
	return strings.Join(texts, "\n")
}

func (c client) tools() map[string]*sdk.Tool {
	tools := map[string]*sdk.Tool{}
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		tools[tool.Name] = tool
	}
	return tools
}

func TestAClientStartsAMeshFindsItsMarkerAndCausesAFault(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		c := connect(t)
		if firmware != "builtin" {
			_, err := c.daemon.Firmware.Import(t.Context(), &pb.FirmwareImportRequest{Path: firmware})
			must(t, err)
			firmware = "native"
		}
		c.call(nil, "bench_open", `{"spec":{"fixture":"line","firmware":%q}}`, firmware)
		c.call(nil, "bench_advance", `{"duration":"15s"}`)
		marker := meshbench.Marker()
		c.call(nil, "console_send", `{"node":"Alice","to":"Bob","text":%q}`, marker)
		c.call(nil, "bench_advance", `{"duration":"10s"}`)
		var found pb.PacketsResponse
		if text := c.call(&found, "recorder_packets", `{"contains":%q}`, marker); len(found.GetPackets()) != 3 || found.GetPackets()[2].GetNode() != "West Hill" {
			t.Fatalf("want the marker from Alice and both repeaters, got %s", text)
		}

		c.call(nil, "bench_fault", `{"kind":"cut_link","node":"East Hill","to":"West Hill"}`)
		c.call(nil, "console_send", `{"node":"Alice","to":"Bob","text":"after the cut"}`)
		c.call(nil, "bench_advance", `{"duration":"20s"}`)
		var trace pb.TraceResponse
		if text := c.call(&trace, "recorder_trace", `{"text":"after the cut","node":"Bob"}`); !strings.Contains(trace.GetText(), "did not reach Bob") {
			t.Errorf("the fault has not stopped the message: %s", text)
		}
	})
}

func TestSessionsEndWithTheClientAndCallsStayOutOfOthers(t *testing.T) {
	c := connect(t)
	users := benchtest.Open(t, c.daemon, meshbench.Fixture("pair"))
	c.call(nil, "bench_open", `{"spec":{"fixture":"line"},"stay":false}`)
	c.call(nil, "bench_end", `{}`)
	if texts, failed := c.try("bench_end", `{}`); !failed {
		t.Errorf("a second bench_end has ended another session: %s", texts)
	}
	c.call(nil, "bench_open", `{"spec":{"fixture":"line"}}`)
	c.hangUp()
	status, err := c.daemon.Bench.Status(t.Context(), &pb.StatusRequest{})
	must(t, err)
	if left := status.GetSessions(); len(left) != 1 || left[0].GetId() != users.ID() {
		t.Errorf("want only the user's session left, got %v", left)
	}
}

func TestAModelCannotNameAPathOrListenBeyondLoopback(t *testing.T) {
	c, dir := connect(t), t.TempDir()
	// No session runs, so a listen address that got past the guard would still open nothing.
	for _, refused := range [][2]string{
		{"bench_open", `{"spec":{"firmware":"DIR"}}`},
		{"bench_open", `{"Spec":{"FIRMWARE":"DIR"}}`},
		{"bench_open", `{"spec":{"terrain":"DIR"}}`},
		{"bench_open", `{"spec":{"replay":{"recording":"DIR"}}}`},
		{"bench_open", `{"spec":{"definition":{"nodes":[{"name":"A","role":"companion","firmware":"DIR"}]}}}`},
		{"bench_open", `{"spec":{"keep_state":true,"fresh":true}}`},
		{"bench_open", `{"spec":{"state_key":"DIR"}}`},
		{"bench_open", `{"spec":{"replay":{"recording":"any"},"firmware":"DIR"}}`},
		{"bench_open", `{"stay":true}`},
		{"bench_add_node", `{"node":{"name":"A","role":"companion","firmware":"DIR"}}`},
		{"recorder_packets", `{"session":"DIR"}`},
		{"bench_serve", `{"listen":"0.0.0.0:0"}`},
		{"bench_serve", `{"listen":"[::]:0"}`},
		{"bench_serve", `{"kind":"ws","allow_origins":["https://app.example.org"]}`},
		{"bench_serve", `{"mdns":true}`},
	} {
		if texts, failed := c.try(refused[0], "%s", strings.Replace(refused[1], "DIR", dir, 1)); !failed || !strings.HasPrefix(texts[0], "permission_denied: ") {
			t.Errorf("%s %s: got %s", refused[0], refused[1], texts)
		}
	}
	for _, fixture := range []string{"firmware: DIR\nnodes: [{name: A, role: companion}]", "nodes: [{name: A, role: companion, firmware: DIR}]"} {
		if texts, failed := c.try("bench_open", `{"spec":{"text":%q}}`, strings.Replace(fixture, "DIR", dir, 1)); !failed || !strings.Contains(texts[0], "looks like a path") {
			t.Errorf("%s: got %s", fixture, texts)
		}
	}
	file := filepath.Join(dir, "mesh.yaml")
	must(t, os.WriteFile(file, []byte("nodes: [{name: A, role: companion}]"), 0o600))
	if texts, failed := c.try("bench_open", `{"spec":{"fixture":%q}}`, file); !failed {
		t.Errorf("a fixture's file was read: %s", texts)
	}
	c.call(nil, "bench_open", `{"spec":{"fixture":"pair"}}`)
	c.call(nil, "bench_serve", `{"listen":"127.0.0.1:0"}`)
	for _, tool := range []string{"bench_status", "host_doctor"} {
		if text := c.call(nil, tool, `{}`); strings.Contains(text, token) {
			t.Errorf("%s gives the token away: %s", tool, text)
		}
	}
}

// A field that is added to a request is offered at once, so a new one that takes text must be judged here.
func TestEveryTextThatAModelCanSendIsKnownToNameNothingOutsideTheBench(t *testing.T) {
	// The guard has the first line; a device is a Bluetooth one.
	known := strings.Fields(`session recording firmware listen terrain state_key allow_origins suite_plan
		adapter admin_password alias channel characteristic command commands contacts contains description device device_role end epoch
		field fixture frames from guest_password hex id key name names node nodes packet_id pairing pattern preset private_key protocol
		bbox near radius shape detail explanation timeline_entry key_prefix frame test task mobile
		region regions scope sender short_name start subscription text to type types warnings`)
	tools, seen := connect(t).tools(), map[protoreflect.FullName]bool{}
	var walk func(m protoreflect.MessageDescriptor)
	walk = func(m protoreflect.MessageDescriptor) {
		for i := range m.Fields().Len() {
			field := m.Fields().Get(i)
			switch {
			case seen[field.FullName()]:
			case field.Message() != nil:
				seen[field.FullName()] = true
				walk(field.Message())
			case field.Kind() == protoreflect.StringKind && !slices.Contains(known, string(field.Name())):
				t.Errorf("%s is new; withhold it if it can name a program, device, path or URL, and list it here", field.FullName())
			}
		}
	}
	for _, method := range codec.Methods() {
		if tools[strings.Replace(codec.Name(method), ".", "_", 1)] != nil {
			walk(method.Input())
		}
	}
}

func TestToolsAreDescribedMarkedAndTakeNoPath(t *testing.T) {
	tools := connect(t).tools()
	for name, tool := range tools {
		schema, err := json.Marshal(tool.InputSchema)
		must(t, err)
		if leak := regexp.MustCompile(`absolute path|"(path|port|addr|url|terrain)":`).Find(schema); leak != nil {
			t.Errorf("%s offers %s", name, leak)
		}
		if tool.Description == "" || tool.Annotations.ReadOnlyHint && *tool.Annotations.DestructiveHint {
			t.Errorf("%s has the description %q and the hints %+v", name, tool.Description, tool.Annotations)
		}
	}
	for name, readOnly := range map[string]bool{"recorder_trace": true, "host_doctor": true, "bench_fault": false, "console_type": false, "host_ble_write": false} {
		if hints := tools[name].Annotations; hints.ReadOnlyHint != readOnly || *hints.DestructiveHint == readOnly {
			t.Errorf("%s has the hints %+v", name, hints)
		}
	}
	for _, name := range []string{"bench_call", "bench_create", "firmware_import", "firmware_pull", "firmware_check", "host_attach", "host_ble_start_capture", "recorder_export"} {
		if tools[name] != nil {
			t.Errorf("%s is offered", name)
		}
	}
}

func TestTheFixtureInTheToolsDescriptionRuns(t *testing.T) {
	c := connect(t)
	schema, err := json.Marshal(c.tools()["bench_open"].InputSchema)
	must(t, err)
	c.call(nil, "bench_open", `{"spec":{"text":%q}}`, regexp.MustCompile(`\{nodes: [^"]*`).Find(schema))
	if text := c.call(nil, "console_messages", `{"node":"B","wait":"20s"}`); !strings.Contains(text, `"text":"hi"`) {
		t.Errorf("B has no message: %s", text)
	}
	if texts, failed := c.try("console_messages", `{"node":"B","wait":"20s"}`); !failed {
		t.Errorf("the message has met a second wait: %s", texts)
	}
}

func TestResultsFromALargeMeshStaySmallAndSayWhatIsMissing(t *testing.T) {
	const most = 21_000
	c := connect(t)
	fixture, err := generate.Fixture(generate.Options{Shape: "random", Nodes: 150})
	must(t, err)
	wb := benchtest.Open(t, c.daemon, meshbench.Definition(fixture))
	c.call(nil, "console_send", `{"node":"companion-1","text":"far and wide"}`)
	c.call(nil, "bench_advance", `{"duration":"50s"}`)

	var nodes pb.NodesResponse
	text := c.call(&nodes, "bench_nodes", `{}`)
	if note := fmt.Sprintf("nodes has the first %d of 150", len(nodes.GetNodes())); len(text) > most || len(nodes.GetNodes()) < 20 || !strings.Contains(text, note) {
		t.Errorf("want a short list and %q, got %d bytes: %s", note, len(text), text)
	}
	if text := c.call(nil, "recorder_trace", `{"text":"far and wide"}`); len(text) > most || !strings.Contains(text, "companion-1 sent it") {
		t.Errorf("the trace has %d bytes: %s", len(text), text)
	}

	var got, want []uint64
	for after, more := uint64(0), true; more; more = after != 0 {
		var page pb.PacketsResponse
		if text := c.call(&page, "recorder_packets", `{"after":%d,"max":10000}`, after); len(text) > most {
			t.Fatalf("a page has %d bytes", len(text))
		}
		for _, packet := range page.GetPackets() {
			got = append(got, packet.GetCursor())
		}
		after = page.GetWindow().GetNext()
	}
	all, err := wb.Recorder.Packets(t.Context(), &pb.Query{Max: 10_000, Brief: true})
	must(t, err)
	for _, packet := range all.GetPackets() {
		want = append(want, packet.GetCursor())
	}
	if len(want) < 100 || !slices.Equal(got, want) {
		t.Errorf("paging gave the packets %v, want %v", got, want)
	}
}
