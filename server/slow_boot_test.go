//go:build unix

package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
)

// gatedBuilds returns stand-in builds that do not start while the file gate exists.
func gatedBuilds(t *testing.T) (dir, gate string) {
	dir, gate = t.TempDir(), filepath.Join(t.TempDir(), "gate")
	builds, err := filepath.Glob(filepath.Join(nativetest.Builds(t), "meshcore-*"))
	ok(t, err)
	for _, build := range builds {
		script := fmt.Sprintf("#!/bin/sh\nwhile [ -e %q ]; do sleep 0.01; done\nexec %q \"$@\"\n", gate, build)
		ok(t, os.WriteFile(filepath.Join(dir, filepath.Base(build)), []byte(script), 0o700))
	}
	return dir, gate
}

func TestASessionAnswersWhileANodeBootsAndTheRunDoesNotDependOnHowLongThatTakes(t *testing.T) {
	builds, gate := gatedBuilds(t)
	daemon := newDaemon(t)
	run := func(slow bool) string {
		m := openIn(t, daemon, meshbench.Fixture("line"), meshbench.Firmware(builds))
		m.advance(time.Second)
		if slow {
			ok(t, os.WriteFile(gate, nil, 0o600))
		}
		restarted := make(chan error)
		go func() { restarted <- m.Node("Bob").Restart(t.Context()) }()
		if slow {
			testenv.Eventually(t, "Bob to be booting", func() bool { return m.state("Bob").GetBooting() })
			if now := m.about().GetNow().AsDuration(); now != time.Second || m.state("Bob").GetPowered() {
				t.Errorf("while Bob boots it is %v, and Bob is %v", now, m.state("Bob"))
			}
			ok(t, os.Remove(gate))
		}
		ok(t, <-restarted)
		m.advance(time.Minute)
		return m.about().GetDigest()
	}
	if quick, slow := run(false), run(true); quick != slow {
		t.Errorf("the digest is %s after a quick boot, and %s after a slow one", quick, slow)
	}
}
