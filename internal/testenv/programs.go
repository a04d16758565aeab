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

// builds has a func() error for each pattern of packages, which builds them once in this process.
var builds sync.Map

// build puts the programs of some packages in a directory.
func build(t testing.TB, pattern, dir string) {
	t.Helper()
	once, _ := builds.LoadOrStore(pattern, sync.OnceValue(func() error { return goBuild(pattern, dir) }))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
}

func goBuild(pattern, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock")) // the tests of several packages run at once
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-o", dir+string(filepath.Separator), "./"+pattern)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Program returns the path of meshctl or meshbenchd, built from this checkout.
func Program(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(), "bin")
	build(t, "cmd/...", dir)
	return filepath.Join(dir, name)
}

// Helper returns the path of a program that only tests run, built from that folder of this checkout.
func Helper(t testing.TB, folder string) string {
	t.Helper()
	dir := filepath.Join(Root(), ".tools", "helpers")
	build(t, folder, dir)
	return filepath.Join(dir, filepath.Base(folder))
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
