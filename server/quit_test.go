package server_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
)

func TestABuildThatEndsWithStatusZeroRestartsOnlyIfItWasToldTo(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	fixture := strings.Replace(quiet, "name: West,", "name: West, admin_password: secret, guest_password: guest,", 1)
	m := openIn(t, daemon, yaml(t, fixture), meshbench.Firmware(nativetest.StandIn{}.Dir(t)))
	m.ask("East", "reboot")
	m.ask("Alice", "reboot")
	orderReboot := func(login string) {
		m.ask("Bob", login)
		m.advance(20 * time.Second)
		m.ask("Bob", "cmd West reboot")
		m.advance(20 * time.Second)
	}
	orderReboot("login West secret")
	for _, node := range []string{"East", "Alice", "West"} {
		if state := m.state(node); !state.GetPowered() || state.GetRestarts() != 1 {
			t.Errorf("after an order to reboot: %v", state)
		}
	}

	orderReboot("login West guest")                                     // which it ignores
	_, _ = m.try("console.type", `{"node": "West", "command": "quit"}`) // it does not answer
	m.advance(time.Second)
	if state := m.state("West"); state.GetPowered() || !strings.Contains(state.GetFailure(), "nothing had told it") {
		t.Errorf("after it quit: %v", state)
	}
	recording := m.about().GetId()
	ok(t, m.Close())
	sameAgain(t, daemon, recording)
}

func TestARemovedNodeLeavesNoFlash(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	m := openIn(t, benchtest.DaemonIn(t, home), yaml(t, quiet), meshbench.Firmware(nativetest.StandIn{}.Dir(t)))
	flashes := func() int {
		found, err := filepath.Glob(filepath.Join(home, "nodefs", "*", "*", "*", "flash"))
		ok(t, err)
		return len(found)
	}
	before := flashes()
	ok(t, m.Node("West").Remove(t.Context()))
	if after := flashes(); before != 4 || after != 3 {
		t.Errorf("%d nodes had flash on disk, and now %d do", before, after)
	}
}
