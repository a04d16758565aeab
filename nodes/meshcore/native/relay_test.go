//go:build unix

package native_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
)

func needsRelay(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("the preload library is built for Linux on amd64 and arm64")
	}
}

// relays counts the nodes that this process shares memory with.
func relays() int {
	maps, _ := os.ReadFile("/proc/self/maps")
	return bytes.Count(maps, []byte("meshbench-page"))
}

// script writes a shell script into a directory, and returns its path.
func script(t *testing.T, dir, name, body string) string {
	path := filepath.Join(dir, name)
	syscall.ForkLock.RLock() // a process that starts meanwhile would keep the file from being run
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

// throughLibc returns a shell command that runs a Go program as a build that can load the library.
func throughLibc(t *testing.T, program string) string {
	needsRelay(t)
	source, err := filepath.Abs("testdata/libc_build.py")
	must(t, err)
	return fmt.Sprintf(`'%s' -I -S '%s' '%s' "$@"`, testenv.Tool(t, "python"), source, program)
}

// relayedConfig is puppetConfig for a build that loads the library.
func relayedConfig(t *testing.T) native.Config {
	c := puppetConfig(t)
	c.Path = script(t, t.TempDir(), "build", "exec "+throughLibc(t, c.Path))
	return c
}

// eachBridge runs a test on the socket and on the relay.
func eachBridge(t *testing.T, test func(t *testing.T, c native.Config)) {
	t.Run("socket", func(t *testing.T) { test(t, puppetConfig(t)) })
	t.Run("relay", func(t *testing.T) { test(t, relayedConfig(t)) })
}

func TestTheRelayAndThePlainBridgeGiveOneDigest(t *testing.T) {
	t.Run("stand-ins", func(t *testing.T) {
		standIns, dir := nativetest.Builds(t), t.TempDir()
		files, err := os.ReadDir(standIns)
		must(t, err)
		for _, file := range files {
			script(t, dir, file.Name(), "exec "+throughLibc(t, filepath.Join(standIns, file.Name())))
		}
		compareBridges(t, dir)
	})
	t.Run("real", func(t *testing.T) {
		needsRelay(t)
		compareBridges(t, testenv.Firmware(t))
	})
}

func compareBridges(t *testing.T, firmware string) {
	daemon := benchtest.DaemonIn(t, t.TempDir())
	run := func(plain string) (digest string, relayed int) {
		t.Setenv("MESHBENCH_PLAIN_BRIDGE", plain)
		wb, err := daemon.Open(t.Context(), meshbench.Fixture("line"), meshbench.Firmware(firmware))
		must(t, err)
		defer wb.Close()
		must(t, wb.Advance(t.Context(), time.Minute))
		session, err := wb.Describe(t.Context())
		must(t, err)
		if session.GetCounts().GetMessagesDelivered() == 0 || len(session.GetFailedNodes()) > 0 {
			t.Fatalf("the run has nothing to compare: %v", session)
		}
		return session.GetDigest(), relays()
	}
	plain, relayed := run("1")
	equal(t, "the count of relays on the plain bridge", relayed, 0)
	digest, relayed := run("")
	equal(t, "there being relays", relayed > 0, true)
	equal(t, "the digest", digest, plain)
}

func TestTheRelayCarriesMoreThanItsBuffersHold(t *testing.T) {
	rig := boot(t, relayedConfig(t))
	equal(t, "the count of relays", relays(), 1)
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "%05d", i)
	}
	// Some of these answers end exactly where the buffer does.
	for size := 14_280; size < 14_340; size++ {
		equal(t, "the length of the echo", len(ask(t, rig, "echo "+text.String()[:size])), size)
	}
	equal(t, "the echo being whole", ask(t, rig, "echo "+text.String()) == text.String(), true)
}

func TestABuildThatReadsOnWithoutAnsweringHangs(t *testing.T) {
	t.Parallel()
	rig := boot(t, relayedConfig(t))
	rig.Write([]byte("ignore"))
	failsWith(t, rig.Run(time.Minute), "hangs: it gave no answer")
}

func TestABuildThatCannotUseTheRelayRunsOnTheSocket(t *testing.T) {
	build := throughLibc(t, puppetConfig(t).Path)
	for name, body := range map[string]string{
		"it ends if a library is preloaded": "case $LD_PRELOAD in */fd/*) exit 1;; esac; exec " + build,
		"it would outlive the daemon":       build + "; exit",
	} {
		t.Run(name, func(t *testing.T) {
			before := relays()
			rig := boot(t, config(script(t, t.TempDir(), "build", body), t.TempDir()))
			equal(t, "the answer", ask(t, rig, "echo hello"), "hello")
			equal(t, "the count of relays", relays(), before)
		})
	}
}
