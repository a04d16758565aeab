package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestNothingIsDownloadedUnlessAskedForAndMissing(t *testing.T) {
	program := nativetest.StandIn{Role: pb.Role_ROLE_COMPANION}.Program(t)
	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/file" {
			_, _ = w.Write(program)
			return
		}
		fmt.Fprintf(w, `[{"tag_name":"companion-v1.2.3","assets":[{"name":%q,"size":%d,"digest":"sha256:%x","browser_download_url":"http://%s/file"}]},
			{"tag_name":"room-server-v1.2.3","assets":[{"name":%q}]}]`,
			probe.FileName(pb.Role_ROLE_COMPANION), len(program), sha256.Sum256(program), r.Host,
			probe.FileName(pb.Role_ROLE_ROOM))
	}))
	defer hub.Close()
	home := t.TempDir()
	for _, step := range []struct {
		command, says string
		requests      int32
	}{
		{"test --fixture pair", "firmware builtin", 0},
		{"test --fixture pair --pull --firmware builtin", "firmware builtin", 0},
		{"test --fixture pair --pull", "firmware native v1.2.3", 2},
		{"test --fixture pair --pull --firmware 1.2.3", "firmware native v1.2.3", 0},
		{"firmware pull companion-v1.2.3", "v1.2.3  companion", 1},
		{"firmware pull", "cannot pull the room of v1.2.3: its release gives no sha256", 1},
		{"firmware pull 4.5", "the newest are v1.2.3", 1},
	} {
		cmd := exec.CommandContext(t.Context(), "meshctl", strings.Fields(step.command)...)
		cmd.Env = append(os.Environ(), "MESHBENCH_HOME="+home, "MESHBENCH_ADDR=", "MESHBENCH_RELEASES_URL="+hub.URL)
		out, _ := cmd.CombinedOutput()
		if made := requests.Swap(0); made != step.requests || !strings.Contains(string(out), step.says) {
			t.Errorf("`%s` made %d requests, want %d, and should say %q:\n%s", step.command, made, step.requests, step.says, out)
		}
	}
}
