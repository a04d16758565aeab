//go:build unix

// Package deploy_test runs the commands of the files in deploy/ on this machine's loopback, without
// Docker, Grafana, systemd or Kubernetes.
package deploy_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

const token = "a-token-for-this-test"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func freeAddr() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// machine stands in for the containers of one file: each of their ports is a free one on loopback.
type machine struct {
	*testing.T
	bin   string
	addrs map[string]string // by port
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	return &machine{t, filepath.Dir(testenv.Program(t, "meshctl")), map[string]string{}}
}

var address = regexp.MustCompile(`(0\.0\.0\.0|127\.0\.0\.1|meshbench):\d+`)

func (m *machine) local(text string) string {
	return address.ReplaceAllStringFunc(text, func(addr string) string {
		_, port, _ := strings.Cut(addr, ":")
		if m.addrs[port] == "" {
			m.addrs[port] = freeAddr()
		}
		return m.addrs[port]
	})
}

// command returns a command as it runs in a container with that home and environment. It ends with the test.
func (m *machine) command(home string, env map[string]string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), "/usr/bin/env")
	cmd.Env = []string{"PATH=" + m.bin + ":" + os.Getenv("PATH"), "MESHBENCH_HOME=" + home}
	for name, value := range env {
		if strings.HasPrefix(value, "${MESHBENCH_TOKEN:?") {
			value = token
		}
		cmd.Env = append(cmd.Env, name+"="+m.local(value))
	}
	for _, arg := range args {
		cmd.Args = append(cmd.Args, m.local(arg))
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func (m *machine) output(cmd *exec.Cmd) string {
	m.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// start runs a server, which must exit with 0 on the SIGTERM that the test's end sends it.
func (m *machine) start(cmd *exec.Cmd) {
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() {
		if _ = cmd.Wait(); !cmd.ProcessState.Success() || m.Failed() {
			m.Errorf("%v: %v\n%s", cmd, cmd.ProcessState, &log)
		}
	})
}

// get returns the status of a request to a URL as a container writes it, with that Host.
func (m *machine) get(url string, reply any) int {
	req := must(http.NewRequestWithContext(m.Context(), http.MethodGet, m.local(url), nil))
	req.Host = address.FindString(url)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer res.Body.Close()
	if reply != nil {
		_ = json.NewDecoder(res.Body).Decode(reply) // the caller finds it empty
	}
	return res.StatusCode
}

type service struct {
	Command, Ports, Volumes []string
	Environment             map[string]string
	Healthcheck             struct{ Test []string }
}

// services reads a compose file, and checks what running its commands on loopback cannot show.
func services(t *testing.T, path string) map[string]service {
	all := parse[struct{ Services map[string]service }](t, read(path)).Services
	for name, s := range all {
		for _, port := range s.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s beyond loopback", name, port)
			}
		}
		for _, volume := range s.Volumes {
			if source, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(source, ".") {
				must(os.Stat(filepath.Join(filepath.Dir(path), source)))
			}
		}
	}
	if !slices.Contains(all["meshbench"].Command, "--insecure-no-tls") {
		t.Error("the daemon would refuse to listen beyond loopback")
	}
	return all
}

func TestTheAppsJobIsHealthyOnceBothCompanionsAnswer(t *testing.T) {
	m, all, home := newMachine(t), services(t, "app/compose.yaml"), t.TempDir()
	bench, app := all["meshbench"], all["app"]
	healthy := func() bool {
		return m.command(home, bench.Environment, "sh", "-c", strings.ReplaceAll(bench.Healthcheck.Test[1], "$$", "$")).Run() == nil
	}
	if healthy() {
		t.Fatal("it is healthy before it has started")
	}
	m.start(m.command(home, bench.Environment, bench.Command...))
	testenv.Eventually(t, "the health check", healthy)

	script := strings.Replace(app.Command[1], "/app/", "app/", 1)
	if out := m.output(m.command(t.TempDir(), app.Environment, testenv.Tool(t, "python"), script)); out != "attached to Alice and Bob\n" {
		t.Errorf("the app printed %q", out)
	}
	if status := m.get(app.Environment["MESHBENCH_HTTP"]+"/healthz", nil); status != http.StatusOK {
		t.Errorf("the service's name as Host gives status %d", status)
	}
	m.output(m.command(t.TempDir(), app.Environment, "meshctl", "drop", "Bob"))
	if healthy() {
		t.Error("it is healthy with one endpoint")
	}
}

func TestTheSystemdUnitIsValidAndStartsTheDaemon(t *testing.T) {
	m, home := newMachine(t), t.TempDir()
	unit := strings.ReplaceAll(read("systemd/meshbenchd.service"), "/usr/local/bin", m.bin)
	m.start(m.command(home, nil, strings.Fields(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(unit)[1])...))
	testenv.Eventually(t, "the daemon", func() bool { return m.get("http://127.0.0.1:8737/healthz", nil) == http.StatusOK })
	user := map[string]string{"MESHBENCH_ADDR": "127.0.0.1:8738", "MESHBENCH_TOKEN": strings.TrimSpace(read(filepath.Join(home, "token")))}
	m.output(m.command(t.TempDir(), user, "meshctl", "status"))

	t.Run("systemd-analyze", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "meshbenchd.service")
		must(path, os.WriteFile(path, []byte(unit), 0o644))
		out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "systemd-analyze"), "verify", path).CombinedOutput()
		if err != nil || strings.Contains(string(out), "meshbenchd.service") {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func TestTheIndexedJobsLogsMergeIntoTheUnshardedResult(t *testing.T) {
	m, dir := newMachine(t), t.TempDir()
	job := parse[struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Command []string } }
			}
		}
	}](t, read("kubernetes/seeds-job.yaml")).Spec
	command := job.Template.Spec.Containers[0].Command
	command[2] = strings.NewReplacer("/fixture/fixture.yaml", "line", "1..1000", "1..25", "/dev/termination-log", filepath.Join(dir, "errors")).Replace(command[2])
	merge := []string{"meshctl", "merge", "--json"}
	for i := range job.Completions {
		log, path := m.output(m.command(dir, map[string]string{"JOB_COMPLETION_INDEX": fmt.Sprint(i)}, command...)), filepath.Join(dir, fmt.Sprint(i, ".json"))
		merge = append(merge, must(path, os.WriteFile(path, []byte(log), 0o600)))
	}
	digests := func(cmd *exec.Cmd) []string {
		return regexp.MustCompile(`"digest": "\w+"`).FindAllString(m.output(cmd), -1)
	}
	merged, whole := digests(m.command(dir, nil, merge...)), digests(m.command(dir, nil, "meshctl", "test", "--fixture=line", "--seeds=1..25", "--json"))
	if len(whole) < 25 || !slices.Equal(merged, whole) {
		t.Errorf("merged %v\nunsharded %v", merged, whole)
	}
}

func TestTheImageGetsTheSourceThatItBuildsAndDoesNotRunAsRoot(t *testing.T) {
	dockerfile := read("../Dockerfile")
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read("../go.mod"))[1]
	if !strings.Contains(dockerfile, "golang:"+version+"-") || !regexp.MustCompile(`(?m)^USER [1-9]`).MatchString(dockerfile) {
		t.Errorf("the Dockerfile needs Go %s, and a user other than root", version)
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{$dir := .Dir}}{{$dir}}/ {{range .EmbedFiles}}{{$dir}}/{{.}} {{end}}`)
	list.Args, list.Dir = append(list.Args, regexp.MustCompile(`\./cmd/\w+`).FindAllString(dockerfile, -1)...), ".."
	needed := string(must(list.Output()))
	for ignored := range strings.FieldsSeq(read("../.dockerignore")) {
		if strings.Contains(needed, filepath.Join(testenv.Root(), ignored)+"/") {
			t.Errorf(".dockerignore leaves out %s, which the build needs", ignored)
		}
	}
}
