package meshbench_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/meshbenchd/meshbench/"

// listed returns the words that `go list` prints for each package, without the module's name.
func listed(t *testing.T, template, pattern string) (packages [][]string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", template, pattern).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		packages = append(packages, strings.Fields(line))
	}
	return packages
}

func TestTheClientCompilesNothingOfTheDaemon(t *testing.T) {
	// These two run a daemon inside a test.
	excepted := []string{"clients/go/benchtest", "clients/go/workflows/e2e/internal/looptest"}
	for _, words := range listed(t, `{{.ImportPath}} {{join .Deps " "}}`, "./...") {
		if slices.Contains(excepted, words[0]) {
			continue
		}
		for _, dependency := range words[1:] {
			top, _, _ := strings.Cut(dependency, "/")
			if slices.Contains([]string{"engine", "nodes", "server", "fixtures"}, top) {
				t.Errorf("%s compiles %s", words[0], dependency)
			}
		}
	}
}
