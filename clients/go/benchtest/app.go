package benchtest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/app"
)

// lastLines is how much of an app's output a failed test logs.
const lastLines = 50

// Start serves a node, starts a command, and waits until that is ready. It ends with the test, and fails the test if
// it dies first. If the test has failed, it logs the end of the output, unless the command has an Output.
func Start(t testing.TB, wb *meshbench.Workbench, node string, command app.Command) *app.App {
	t.Helper()
	if command.Output == nil {
		command.Output = logged(t, node)
	}
	running, err := app.Start(t.Context(), wb, node, command)
	if err != nil {
		t.Fatalf("meshbench: %v", err)
	}
	closeWith(t, running.Stop)
	return running
}

// logged returns a file whose end is logged if the test fails.
func logged(t testing.TB, node string) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatalf("meshbench: %v", err)
	}
	closeWith(t, func() error {
		output, err := os.ReadFile(file.Name())
		if t.Failed() {
			lines := strings.Split(strings.TrimRight(string(output), "\n"), "\n")
			last := strings.Join(lines[max(len(lines)-lastLines, 0):], "\n")
			t.Logf("meshbench: the output of the app at %s:\n%s", node, last)
		}
		return errors.Join(err, file.Close())
	})
	return file
}
