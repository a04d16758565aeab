// Package nativetest gives tests stand-ins for native builds, so that the process, bridge and library code
// runs where there is no real firmware. A stand-in is a built-in node behind the bridge. It is not MeshCore.
//
// Nothing is compiled: each stand-in is a shell script that runs the test binary again, which this
// package's init turns into the node.
package nativetest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	builtin "github.com/meshbenchd/meshbench/nodes/builtin/meshcore"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/native/bridge"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Roles are those that have builds.
var Roles = []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER, pb.Role_ROLE_ROOM, pb.Role_ROLE_SENSOR}

// StandIn describes one stand-in. Those that differ have different hashes.
type StandIn struct {
	Role pb.Role
	// Quirks are the faults that it imitates.
	Quirks nodes.Quirks
	// BrokenMin has it imitate a min() that gives zero.
	BrokenMin bool
	// Version, if set, is what a role with a console gives as its version.
	Version string
}

// Builds returns a new directory with a sound stand-in for each role, as `--firmware` takes it.
func Builds(t testing.TB) string { return Faulty(t, nodes.Quirks{}) }

// Faulty is Builds for stand-ins with faults.
func Faulty(t testing.TB, quirks nodes.Quirks) string {
	t.Helper()
	dir := t.TempDir()
	for _, role := range Roles {
		StandIn{Role: role, Quirks: quirks}.Write(t, dir)
	}
	return dir
}

const marker = "--meshbench-stand-in"

// Program returns the stand-in's file.
func (s StandIn) Program(t testing.TB) []byte {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("stand-in builds are shell scripts")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := json.Marshal(s)
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	return fmt.Appendf(nil, "#!/bin/sh\nGOMAXPROCS=1 GORACE=atexit_sleep_ms=0 exec %s %s %s \"$@\"\n", quote(self), marker, quote(string(settings)))
}

// Write puts the stand-in in a directory under its role's name, and returns its path.
func (s StandIn) Write(t testing.TB, dir string) string {
	t.Helper()
	path := filepath.Join(dir, library.FileName(s.Role))
	syscall.ForkLock.RLock() // a process that starts meanwhile would keep the file from being run
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, s.Program(t), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func init() {
	if len(os.Args) < 3 || os.Args[1] != marker {
		return
	}
	var s StandIn
	if err := json.Unmarshal([]byte(os.Args[2]), &s); err != nil {
		panic(err)
	}
	os.Exit(bridge.Main(os.Args[3:], s.node))
}

func (s StandIn) node(seed uint32) engine.Node {
	if s.Quirks.SharedRandom {
		seed = 0
	}
	node, err := builtin.New(&nodes.Spec{Node: &pb.Node{Role: s.Role}, Seed: uint64(seed), Flash: nodes.Disk(".")})
	if err != nil {
		panic(err)
	}
	return &imitation{Node: node, StandIn: s}
}
