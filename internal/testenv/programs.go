package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var buildPrograms = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Root(), "bin")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, ".lock")) // the tests of several packages run at once
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.Command("go", "build", "-o", dir+string(filepath.Separator), "./cmd/...")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
})

// Program returns the path of meshctl or meshbenchd, built from this checkout.
func Program(t testing.TB, name string) string {
	t.Helper()
	dir, err := buildPrograms()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// UserEnv returns the environment of a user who has installed this checkout's commands and Python client,
// with a MESHBENCH_HOME that ends with the test.
func UserEnv(t testing.TB) []string {
	t.Helper()
	path := []string{
		filepath.Dir(Program(t, "meshctl")),
		filepath.Join(Root(), ".tools", "venv", "bin"),
		os.Getenv("PATH"),
	}
	return append(os.Environ(),
		"PATH="+strings.Join(path, string(filepath.ListSeparator)),
		"MESHBENCH_HOME="+t.TempDir(), "MESHBENCH_ADDR=", "MESHBENCH_SESSION=", "MESHBENCH_HTTP=", "MESHBENCH_NODEFS=",
		"PYTHONPATH="+filepath.Join(Root(), "clients", "python", "src"), "PYTEST_PLUGINS=meshbench.pytest_plugin",
		"PYTHONDONTWRITEBYTECODE=1", "PYTEST_ADDOPTS=-p no:cacheprovider",
	)
}
