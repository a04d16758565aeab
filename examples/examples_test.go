// Package examples_test runs the examples as a user would.
package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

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

// The workflow's steps include the bot's own suite. Its Install step is clients/python/tests/test_install.py's to check.
func TestTheWorkflowsStepsPassAndWriteReports(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "pytest")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	data, err := os.ReadFile("ci/github-actions.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	dir, env := t.TempDir(), testenv.UserEnv(t)
	if err == nil {
		err = os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("."))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range workflow.Jobs["test"].Steps {
		if step.Run != "" && step.Name != "Install" {
			shell(t, dir, env, step.Run)
		}
	}
	for _, report := range []string{"mesh.xml", "bot.xml"} {
		if data, _ := os.ReadFile(filepath.Join(dir, "results", report)); !strings.Contains(string(data), `failures="0"`) || strings.Contains(string(data), "<skipped") {
			t.Errorf("%s does not report that all passed:\n%s", report, data)
		}
	}
}
