package server_test

import (
	"os"
	"sync"
	"syscall"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/protocols"
)

// probed is a library that lists nothing, and has the reports of the sound stand-ins once a test has asked for those.
// Probing them takes a hundred processes, so each daemon starts with a copy.
var probed struct {
	sync.Mutex
	dir string
}

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(probed.dir)
}

// standIns is nativetest.Builds for a test that is not about probing.
func standIns(t testing.TB) string {
	t.Helper()
	builds := nativetest.Builds(t)
	probed.Lock()
	defer probed.Unlock()
	if probed.dir == "" {
		probed.dir = answer(os.MkdirTemp("", "probed"))(t)
		library := answer(backends.OpenLibrary(probed.dir))(t)
		defer library.Close()
		for _, role := range nativetest.Roles {
			answer(library.Resolve(t.Context(), builds, protocols.Default, role))(t)
		}
	}
	return builds
}

func newDaemon(t testing.TB) *meshbench.Workbench {
	t.Helper()
	dir := t.TempDir()
	ok(t, copyProbed(home.Dir(dir).Library()))
	return benchtest.DaemonIn(t, dir)
}

func copyProbed(to string) error {
	probed.Lock()
	defer probed.Unlock()
	if probed.dir == "" {
		return nil
	}
	syscall.ForkLock.RLock() // a process that starts meanwhile would keep a copy from being run
	defer syscall.ForkLock.RUnlock()
	return os.CopyFS(to, os.DirFS(probed.dir))
}
