package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPSpeaksOnStandardInputAndOutputAndEndsWithItsClient(t *testing.T) {
	cmd := exec.Command("meshctl", "mcp")
	cmd.Env, cmd.Stderr = append(os.Environ(), "MESHBENCH_HOME="+t.TempDir(), "MESHBENCH_ADDR=", "MESHBENCH_SESSION="), t.Output()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range [][3]string{
		{"bench_open", `{"spec":{"fixture":"pair"}}`, `"firmware":"builtin"`},
		{"console_send", `{"node":"Alice","text":"marker-1"}`, `"id":`},
		{"recorder_wait", `{"contains":"marker-1","type":"delivered"}`, `"node":"Bob"`},
		{"bench_fault", `{"kind":"power_cut","node":"Bob"}`, `power_cut-1`},
		{"bench_nodes", `{"node":"Bob"}`, `"powered":false`},
	} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: step[0], Arguments: json.RawMessage(step[1])})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*sdk.TextContent).Text; result.IsError || !strings.Contains(text, step[2]) {
			t.Errorf("%s gave %s, want %s", step[0], text, step[2])
		}
	}
	if err := session.Close(); err != nil {
		t.Errorf("meshctl mcp did not end well: %v", err)
	}
}
