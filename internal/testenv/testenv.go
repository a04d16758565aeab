// Package testenv finds what tests need of the machine: tools, clients by others, and real firmware.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

// Root returns the top of the checkout.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "buf.yaml")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
})

// Missing skips the test with the reason, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Tool returns the path of a program that `make tools` installs, such as `python`, or of one on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{".tools/venv/bin", ".tools/bin"} {
		if path, err := exec.LookPath(filepath.Join(Root(), dir, name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil || name == "python" {
		Missing(t, name+" is not installed; see `make tools` and .ci/run")
	}
	return path
}

// Python returns a command that runs Python with the packages of .ci/requirements.txt, and ends with the test.
func Python(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), Tool(t, "python"), args...)
}

// Node returns a command that runs an ES module with the packages of .ci/package.json, and ends with
// the test. The module finds args from process.argv[1] on.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	node, dir := Tool(t, "node"), filepath.Join(Root(), ".tools", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		Missing(t, "the npm clients are not installed; run `make tools`")
	}
	source, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(
		t.Context(),
		node,
		append([]string{"--input-type=module", "--eval", string(source), "--"}, args...)...)
	cmd.Dir = dir
	return cmd
}

// Firmware returns the directory of real builds that MESHBENCH_TEST_FIRMWARE names, or skips the test, in CI too.
func Firmware(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("MESHBENCH_TEST_FIRMWARE")
	if dir == "" {
		t.Skip("MESHBENCH_TEST_FIRMWARE does not name a directory of real builds")
	}
	return dir
}

// Images returns the directory of boards' images that MESHBENCH_TEST_IMAGES names, or skips the test, in CI too.
func Images(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("MESHBENCH_TEST_IMAGES")
	if dir == "" {
		t.Skip("MESHBENCH_TEST_IMAGES does not name a directory of .uf2 images")
	}
	return dir
}

// Image returns the path of the first of those images whose name fits a pattern, or skips the test.
func Image(t testing.TB, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Images(t), pattern+".uf2"))
	if paths == nil {
		t.Skipf("MESHBENCH_TEST_IMAGES has no %s.uf2", pattern)
	}
	return paths[0]
}

// Build returns the path of the real build for a role such as `simple_repeater`, or skips the test.
func Build(t testing.TB, role string) string {
	t.Helper()
	return filepath.Join(Firmware(t), "meshcore-"+role+"-"+runtime.GOOS+"-"+runtime.GOARCH)
}

// EachFirmware runs a test on built-in nodes and on real builds. It gives what `--firmware` takes.
func EachFirmware(t *testing.T, test func(t *testing.T, firmware string)) {
	t.Helper()
	t.Run("builtin", func(t *testing.T) { test(t, "builtin") })
	t.Run("native", func(t *testing.T) { test(t, Firmware(t)) })
}

// Eventually polls a condition that nothing signals, and fails the test if it does not come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	began, deadline := time.Now(), time.After(time.Minute)
	for !holds() {
		select {
		case <-time.After(min(5*time.Millisecond+time.Since(began)/4, 100*time.Millisecond)): // asking takes from what it waits for
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
