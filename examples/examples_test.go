// Package examples_test runs the examples as a user would.
package examples_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestTheCurlWalkThroughSendsAMessageAndEndsItsSession(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	testenv.Tool(t, "jq")
	env := testenv.UserEnv(t)
	daemon := exec.CommandContext(t.Context(), testenv.Program(t, "meshbenchd"), "--http", "127.0.0.1:0")
	daemon.Env = env
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	testenv.Eventually(t, "the daemon", func() bool { return shell(t, ".", env, "meshctl status >/dev/null 2>&1 && echo up || true") != "" })

	out := shell(t, ".", env, "curl/walkthrough.sh; meshctl status")
	for _, want := range []string{"West Hill\n", "hello from curl after 2 hops", `"reply":"> on"`, "East Hill sent it", "digest ", "No session is running"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}
