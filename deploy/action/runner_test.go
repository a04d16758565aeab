package action

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

type values = map[string]string

type step struct {
	ID        string `yaml:",omitempty"`
	If        string `yaml:",omitempty"`
	Uses      string `yaml:",omitempty"`
	Shell     string `yaml:",omitempty"`
	Run       string `yaml:",omitempty"`
	Directory string `yaml:"working-directory,omitempty"`
	With      values `yaml:",omitempty"`
	Env       values `yaml:",omitempty"`
}

type metadata struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readYAML[T any](t testing.TB, path string) (document T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	must(t, err)
	must(t, yaml.Unmarshal(data, &document))
	return document
}

// job stands in for GitHub's runner, as far as the action needs one.
type job struct {
	*testing.T
	workspace, temp string
	env             []string
	// cache has a directory for each key. Jobs may share it.
	cache string

	context  values
	path     string
	failed   bool
	log      string
	artifact string
}

func newJob(t *testing.T, releases string) *job {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for the runner is Linux's")
	}
	testenv.Tool(t, "curl")
	j := &job{T: t, workspace: t.TempDir(), temp: t.TempDir(), cache: t.TempDir(), path: "/usr/bin:/bin"}
	j.env = []string{
		"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + j.temp, "HOME=" + j.temp, "GITHUB_JOB=test",
		"GITHUB_ACTION_PATH=" + testenv.Root(), "MESHBENCH_RELEASES_URL=" + releases + "/firmware",
	}
	j.context = values{"github.token": "the-token-of-the-job", "github.action_ref": "main", "releases": releases}
	return j
}

// use runs the action's steps, and reports whether they passed.
func (j *job) use(with values) bool {
	action := readYAML[metadata](j, "action.yml")
	maps.DeleteFunc(j.context, func(name, _ string) bool { return strings.HasPrefix(name, "steps.") })
	for name, input := range action.Inputs {
		j.context["inputs."+name] = j.expand(input.Default)
	}
	j.context["inputs.releases-url"] = j.context["releases"]
	for name, value := range with {
		if _, known := action.Inputs[name]; !known {
			j.Fatalf("the action has no input %s", name)
		}
		j.context["inputs."+name] = value
	}
	j.failed, j.log, j.artifact = false, "", ""
	for _, s := range action.Runs.Steps {
		switch {
		case !j.holds(s.If):
		case s.Uses != "":
			j.useOther(s)
		default:
			j.shell(s)
		}
	}
	return !j.failed
}

var (
	expression = regexp.MustCompile(`\$\{\{ (\S+) }}`)
	comparison = regexp.MustCompile(`^(\S+) ([=!])= '(.*)'$`)
)

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string { return j.context[strings.Fields(match)[1]] })
}

func (j *job) holds(condition string) bool {
	condition, onFailure := strings.CutPrefix(condition, "failure() && ")
	holds := j.failed == onFailure
	for term := range strings.SplitSeq(condition, " && ") {
		if parts := comparison.FindStringSubmatch(term); parts != nil {
			holds = holds && (j.context[parts[1]] == parts[3]) == (parts[2] == "=")
		} else if term != "" {
			j.Fatalf("the stand-in for the runner cannot read %q", term)
		}
	}
	return holds
}

func (j *job) useOther(s step) {
	path, cached := j.expand(s.With["path"]), filepath.Join(j.cache, j.expand(s.With["key"]))
	switch name, _, _ := strings.Cut(s.Uses, "@"); name {
	case "actions/cache/restore":
		if _, err := os.Stat(cached); err == nil {
			must(j, os.CopyFS(path, os.DirFS(cached)))
			j.context["steps."+s.ID+".outputs.cache-hit"] = "true"
		}
	case "actions/cache/save":
		must(j, os.CopyFS(cached, os.DirFS(path)))
	case "actions/upload-artifact":
		j.artifact = path
	default:
		j.Fatalf("the stand-in for the runner has no %s", s.Uses)
	}
}

// shell puts expressions into the script as GitHub does, so that an input there would run as code.
func (j *job) shell(s step) {
	files := j.TempDir()
	outputs, paths := filepath.Join(files, "output"), filepath.Join(files, "path")
	cmd := exec.CommandContext(j.Context(), s.Shell, "-eo", "pipefail", "-c", j.expand(s.Run))
	cmd.Dir = filepath.Join(j.workspace, j.expand(s.Directory))
	cmd.Env = append([]string{"PATH=" + j.path, "GITHUB_OUTPUT=" + outputs, "GITHUB_PATH=" + paths}, j.env...)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	out, err := cmd.CombinedOutput()
	j.log += string(out)
	if err != nil {
		j.failed, j.context["steps."+s.ID+".outcome"] = true, "failure"
	}
	for _, line := range linesOf(outputs) {
		name, value, _ := strings.Cut(line, "=")
		j.context["steps."+s.ID+".outputs."+name] = value
	}
	for _, dir := range linesOf(paths) {
		j.path = dir + ":" + j.path
	}
}

// linesOf returns nothing for a file that a step did not write.
func linesOf(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}
