// Package docs_test runs what the README and these pages show.
//
// A page's sh blocks run in order, in a directory and a MESHBENCH_HOME of its own. A block that is one
// `meshctl serve` line is left running for the rest of the page. A python block is run by pytest or, if it
// has no test, as a program. A yaml block with nodes must load as a fixture. A go block must stand in examples/go.
package docs_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/web"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link   = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)

	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func pages(t *testing.T) map[string]string {
	top, _ := filepath.Glob("../*.md")
	here, _ := filepath.Glob("*.md")
	texts := map[string]string{}
	for _, path := range append(top, here...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(data)
	}
	return texts
}

// reader is someone who follows one page.
type reader struct {
	*testing.T
	dir string
	env []string
}

func TestEveryPageWorksAsWritten(t *testing.T) {
	for path, text := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			r := reader{t, t.TempDir(), testenv.UserEnv(t)}
			for _, name := range []string{"fixtures", "examples"} {
				if err := os.CopyFS(filepath.Join(r.dir, name), os.DirFS(filepath.Join("..", name))); err != nil {
					t.Fatal(err)
				}
			}
			for i, block := range fenced.FindAllStringSubmatch(text, -1) {
				r.follow(i, block[1], block[2])
			}
		})
	}
}

func (r reader) follow(i int, language, code string) {
	switch language {
	case "sh":
		if strings.Contains(code, "./images") {
			r.withImages(code)
		} else {
			r.shell(code)
		}
	case "python":
		file, runner := fmt.Sprintf("test_block_%d.py", i), "python"
		if strings.Contains(code, "def test_") {
			runner = "pytest"
		}
		if err := os.WriteFile(filepath.Join(r.dir, file), []byte(code), 0o600); err != nil {
			r.Fatal(err)
		}
		r.shell(runner + " " + file)
	case "yaml":
		if err := r.readYAML(code); err != nil {
			r.Errorf("%v\n%s", err, code)
		}
	case "go":
		if example, _ := os.ReadFile("../examples/go/mesh_test.go"); !strings.Contains(string(example), code) {
			r.Errorf("this is not in examples/go/mesh_test.go:\n%s", code)
		}
	}
}

// withImages runs a script that needs boards' images, or skips just that script.
func (r reader) withImages(script string) {
	r.Run("images", func(t *testing.T) {
		if err := os.Symlink(testenv.Images(t), filepath.Join(r.dir, "images")); err != nil {
			t.Fatal(err)
		}
		reader{t, r.dir, r.env}.shell(script)
	})
}

// readYAML reads a block that is a web app's steps, or a whole fixture.
func (r reader) readYAML(code string) (err error) {
	switch has := func(key string) bool { return strings.Contains("\n"+code, "\n"+key+":") }; {
	case has("connect"):
		path := filepath.Join(r.dir, "steps.yaml")
		if err = os.WriteFile(path, []byte(code), 0o600); err == nil {
			_, err = web.LoadSteps(path)
		}
	case has("nodes"):
		_, err = fixtures.Parse("the block", []byte(code))
	}
	return err
}

func (r reader) shell(script string) {
	script = strings.ReplaceAll(script, "go run ./cmd/meshctl", "meshctl")
	script = strings.ReplaceAll(script, "make test", "") // that is what is running
	for _, tool := range []string{"python", "pytest", "curl", "jq", "tshark"} {
		if regexp.MustCompile(`(?m)(^|[ |(])` + tool + ` `).MatchString(script) {
			testenv.Tool(r, tool)
		}
	}
	serves := strings.HasPrefix(script, "meshctl serve") && strings.Count(script, "\n") == 1
	if serves {
		script = "exec " + script
	}
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	var sweep func()
	output, input, err := os.Pipe()
	if cmd.Stdout, cmd.Stderr = input, input; err == nil {
		sweep, err = child.StartTree(cmd)
	}
	if _ = input.Close(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() {
		stop()
		_ = cmd.Wait()
		sweep()
		_ = output.Close()
	})
	var said strings.Builder
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if said.WriteString(line); err != nil {
			break
		}
		if serves && strings.Contains(line, "Ctrl-C") {
			go io.Copy(io.Discard, lines) //nolint:errcheck // until the page ends
			return
		}
	}
	if err := cmd.Wait(); err != nil || serves {
		r.Fatalf("%s%v\n%s", script, err, &said)
	}
}

func TestEveryLinkLeadsSomewhereAndTheREADMEListsEveryPage(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if match[2] != "" && !slices.Contains(anchors(t, target), match[2]) {
				t.Errorf("%s: %s has no heading %s", path, target, match[2])
			}
		}
		if filepath.Dir(path) == "." && !strings.Contains(all["../README.md"], "(docs/"+path+")") {
			t.Errorf("the README does not list %s", path)
		}
	}
}

// anchors returns the fragments that GitHub makes of a page's headings.
func anchors(t *testing.T, path string) (fragments []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range heading.FindAllStringSubmatch(string(text), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		fragments = append(fragments, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return fragments
}

func TestTheManualStaysShort(t *testing.T) {
	const limit = 30_000
	words := 0
	for path, text := range pages(t) {
		if path == "../README.md" || filepath.Dir(path) == "." && !strings.HasSuffix(path, "-reference.md") {
			words += len(strings.Fields(text))
		}
	}
	if words >= limit {
		t.Errorf("the manual has %d words without its generated references, and must stay under %d", words, limit)
	}
}
