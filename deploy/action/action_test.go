package action

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// hub serves release 0.1.0 of meshbench as .goreleaser.yaml lays it out, a damaged 0.6.6, and a companion's build.
type hub struct {
	url       string
	downloads atomic.Int32 // of the build
}

func newHub(t *testing.T) *hub {
	const name = "meshbench_0.1.0_linux_amd64.tar.gz"
	h, mux := &hub{}, http.NewServeMux()
	serve := func(path string, data []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	}
	archive := archiveOfPrograms(t)
	releases := map[string][]byte{"/latest/download/": archive, "/download/v0.1.0/": archive, "/download/v0.6.6/": nil}
	for dir, data := range releases {
		serve(dir+"checksums.txt", fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive), name))
		serve(dir+name, data)
	}
	build := nativetest.StandIn{Role: pb.Role_ROLE_COMPANION}.Program(t)
	mux.HandleFunc("/build", func(w http.ResponseWriter, _ *http.Request) {
		h.downloads.Add(1)
		_, _ = w.Write(build)
	})
	mux.HandleFunc("/firmware", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `[{"tag_name":"companion-v1.2.3","assets":[
			{"name":%q,"size":%d,"digest":"sha256:%x","browser_download_url":"http://%s/build"}]}]`,
			probe.FileName(pb.Role_ROLE_COMPANION), len(build), sha256.Sum256(build), r.Host)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// archiveOfPrograms holds scripts that start this checkout's programs, which would be slow to pack.
func archiveOfPrograms(t *testing.T) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"meshctl", "meshbenchd"} {
		script := fmt.Appendf(nil, "#!/bin/sh\nexec %q \"$@\"\n", testenv.Program(t, name))
		must(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(script))}))
		_, err := files.Write(script)
		must(t, err)
	}
	must(t, files.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

func (j *job) wantPass(with values) {
	j.Helper()
	if !j.use(with) || j.artifact != "" {
		j.Fatalf("%v failed:\n%s", with, j.log)
	}
}

func (j *job) wantFailure(with values, reason string) {
	j.Helper()
	if j.use(with) || !strings.Contains(j.log, reason) {
		j.Fatalf("%v did not fail with %q:\n%s", with, reason, j.log)
	}
}

func TestAFailureKeepsItsRecordingAndNoEarlierOne(t *testing.T) {
	t.Parallel()
	j := newJob(t, newHub(t).url)
	j.wantPass(values{"fixture": "pair", "version": "0.1.0", "run": `test -z "$GITHUB_TOKEN"`})
	j.wantFailure(values{"fixture": "pair", "run": "false | cat\ntrue"}, "exit status 1")
	recordings, _ := filepath.Glob(filepath.Join(j.artifact, "recordings", "*", "000000000000.pb"))
	report := strings.Join(linesOf(filepath.Join(j.artifact, "junit.xml")), "")
	if len(recordings) != 1 || !strings.Contains(report, `failures="1"`) {
		t.Errorf("the artifact has the recordings %q and the report %s", recordings, report)
	}
}

func TestChaosKeepsTheFixtureThatBreaksAnApp(t *testing.T) {
	t.Parallel()
	j := newJob(t, newHub(t).url)
	const fragileApp = `exec 3<>/dev/tcp/${MESHBENCH_ENDPOINT/://}
		for _ in $(seq 20); do printf '<\x01\x00\x05' >&3; test "$(head -c 8 <&3 | wc -c)" = 8; sleep 0.02; done`
	with := values{"mode": "chaos", "fixture": "pair", "seeds": "1..8", "arguments": "--survive=unplug\n--jobs=1\n"}
	with["run"] = fragileApp
	j.wantFailure(with, "unplug")
	if found := strings.Join(linesOf(filepath.Join(j.artifact, "chaos.yaml")), ""); !strings.Contains(found, "unplug") {
		t.Errorf("the artifact's fixture is %q after:\n%s", found, j.log)
	}
}

func TestFirmwareIsDownloadedOnceForAllJobs(t *testing.T) {
	t.Parallel()
	for _, firmware := range []string{"1.2.3", "native"} {
		h, cache := newHub(t), t.TempDir()
		for range 2 {
			j := newJob(t, h.url)
			j.cache = cache
			j.wantPass(values{"fixture": "pair", "firmware": firmware, "run": "meshctl nodes --json | grep -q 1.2.3"})
		}
		if got := h.downloads.Load(); got != 1 {
			t.Errorf("%s was downloaded %d times", firmware, got)
		}
	}
}

func TestInputsStayTextAndWrongOnesAreRefused(t *testing.T) {
	t.Parallel()
	j := newJob(t, newHub(t).url)
	j.wantFailure(values{"version": "0.6.6"}, "does not match its checksum")
	j.wantFailure(values{"version": "9.9.9"}, "cannot be downloaded")
	const odd = `it's "$(touch ran)" * ;` + "`touch ran`"
	for _, input := range []string{"mode", "fixture", "firmware", "seeds", "arguments", "version"} {
		j.wantFailure(values{input: odd}, "touch")
	}
	if left, _ := os.ReadDir(j.workspace); len(left) > 0 {
		t.Fatalf("an input ran as code, and left %v", left)
	}
	must(t, os.WriteFile(filepath.Join(j.workspace, odd), []byte("nodes: [{name: A $B, role: companion}]"), 0o600))
	j.wantPass(values{"fixture": odd, "arguments": "--endpoint\ntcp:A $B", "run": `test "$MESHBENCH_NODE" = 'A $B'`})
}

type workflow struct {
	Jobs map[string]struct{ Steps []step }
}

// The step that installs the bot's packages is clients/python/tests/test_install.py's to check.
func TestTheExampleWorkflowPasses(t *testing.T) {
	t.Parallel()
	j := newJob(t, newHub(t).url)
	j.path = filepath.Dir(testenv.Tool(t, "pytest")) + ":" + j.path
	j.env = append(j.env, "PYTHONPATH="+filepath.Join(testenv.Root(), "clients", "python", "src"),
		"PYTEST_PLUGINS=meshbench.pytest_plugin", "PYTHONDONTWRITEBYTECODE=1")
	must(t, os.CopyFS(filepath.Join(j.workspace, "examples", "bot"), os.DirFS("../../examples/bot")))
	for _, s := range readYAML[workflow](t, "examples/ci/github-actions.yaml").Jobs["test"].Steps {
		action, ref, _ := strings.Cut(s.Uses, "@")
		switch {
		case action == "meshbenchd/meshbench":
			j.context["github.action_ref"] = ref
			j.wantPass(s.With)
		case strings.HasPrefix(s.Run, "pytest"):
			s.Shell = "bash"
			j.shell(s)
			if j.failed || strings.Contains(j.log, "skipped") {
				t.Fatalf("the bot's suite has not passed:\n%s", j.log)
			}
		}
	}
	if !strings.Contains(j.log, "converse.py` succeeds") {
		t.Errorf("the workflow has not talked to the bot:\n%s", j.log)
	}
}

// actionlint reads only workflows. So it gets the example, using this checkout's action, and the action's steps as one.
func TestActionlintFindsNothing(t *testing.T) {
	t.Parallel()
	actionlint, dir := testenv.Tool(t, "actionlint"), t.TempDir()
	read := func(path string) string {
		data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
		must(t, err)
		return string(data)
	}
	action, inputs := readYAML[metadata](t, "action.yml"), map[string]values{}
	for name := range action.Inputs {
		inputs[name] = values{"type": "string"}
	}
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	must(t, err)
	example := strings.ReplaceAll(read("examples/ci/github-actions.yaml"), "meshbenchd/meshbench@v0.1.0", "./")
	for path, text := range map[string]string{
		".git/HEAD": "", "action.yml": read("action.yml"),
		".github/workflows/example.yaml": example, ".github/workflows/steps.yaml": string(steps),
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), actionlint)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
