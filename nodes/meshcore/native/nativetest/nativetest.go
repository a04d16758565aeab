// Package nativetest gives tests stand-ins for native builds, so that the process, bridge and library code
// runs where there is no real firmware. A stand-in is a built-in node behind the bridge. It is not MeshCore.
//
// Each stand-in is a shell script that gives its settings to the program in standin.
package nativetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Roles are those that have builds.
var Roles = []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER, pb.Role_ROLE_ROOM, pb.Role_ROLE_SENSOR}

// StandIn describes one stand-in. It has a switch for each fault that the probes know, but for the fixed
// signal, which is the bridge's own. Stand-ins that differ have different hashes.
type StandIn struct {
	Role pb.Role
	// Version, if set, is what a role with a console gives as its version.
	Version string
	// Features are those of its bridge.
	Features bridge.Features
	// CutStats makes it too old to run, as for a bridge.Board.
	CutStats int

	// Quirks are the faults that a driver is told of.
	Quirks wire.Quirks

	WrongAirtime    bool // its chip takes 20 ms longer for every packet
	Unrepeatable    bool // its random numbers do not follow from its seed
	StaysBusy       bool // its flags stay up after a lost packet, whatever it is told
	BrokenMin       bool // its min() gives zero
	RoundsFrequency bool // it stores the frequency to two decimals
	ForgetsClock    bool
	IgnoresReboot   bool
	HidesPower      bool // its amplifier's setting is not in dBm
	HidesKey        bool // a companion neither exports nor imports its key
}

// August stands in for MeshCore 1.17.1 as meshcore-native built it in August 2026. It has no role.
var August = StandIn{
	Quirks: wire.Quirks{
		SharedRandom: true, PhantomPackets: true, NeverBusy: true, NoContacts: true, ForgetsRadio: true,
	},
	BrokenMin: true, RoundsFrequency: true, ForgetsClock: true, IgnoresReboot: true, HidesPower: true, HidesKey: true,
}

// LaterBridge has the features of the builds of October 2026.
const LaterBridge = bridge.TakesDamaged | bridge.TakesNoLock

// Builds returns a new directory with a stand-in for each role that passes every check, as `--firmware` takes it.
func Builds(t testing.TB) string { return Faulty(t, wire.Quirks{}) }

// Faulty is Builds for stand-ins with faults.
func Faulty(t testing.TB, quirks wire.Quirks) string {
	t.Helper()
	return StandIn{Quirks: quirks, ForgetsClock: true, IgnoresReboot: true}.Dir(t)
}

// Dir returns a new directory with a stand-in like this one for each role.
func (s StandIn) Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for _, s.Role = range Roles {
		s.Write(t, dir)
	}
	return dir
}

// Program returns the stand-in's file.
func (s StandIn) Program(t testing.TB) []byte {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("stand-in builds are shell scripts")
	}
	program := testenv.Helper(t, "nodes/meshcore/native/nativetest/standin")
	settings, _ := json.Marshal(s)
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	return fmt.Appendf(nil, "#!/bin/sh\nGOMAXPROCS=1 exec %s %s \"$@\"\n", quote(program), quote(string(settings)))
}

// Write puts the stand-in in a directory under its role's name, and returns its path.
func (s StandIn) Write(t testing.TB, dir string) string {
	t.Helper()
	path, program := filepath.Join(dir, probe.FileName(s.Role)), s.Program(t)
	syscall.ForkLock.RLock() // a process that starts meanwhile would keep the file from being run
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, program, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// Main runs the stand-in with those settings, given a build's arguments, and returns its exit status.
func Main(settings string, args []string) int {
	var s StandIn
	if err := json.Unmarshal([]byte(settings), &s); err != nil {
		panic(err)
	}
	return bridge.Main(args, s.board(), s.node)
}

func (s StandIn) board() bridge.Board {
	board := bridge.Board{
		Features: s.Features, Reboots: !s.IgnoresReboot, IgnoresLosses: s.StaysBusy, CutStats: s.CutStats,
	}
	if s.WrongAirtime {
		board.AirtimeError = 20 * time.Millisecond
	}
	return board
}

func (s StandIn) node(seed uint32) engine.Node {
	spec := &nodes.Spec{Node: &pb.Node{Role: s.Role}, Seed: uint64(seed), Flash: nodes.Disk(".")}
	switch {
	case s.Unrepeatable:
		spec.Seed = rand.Uint64()
	case s.Quirks.SharedRandom:
		spec.Seed = 0
	}
	spec.MaxQueuedMessages = uint32(s.Quirks.QueueSize)
	if s.Quirks.NoContacts && s.Role == pb.Role_ROLE_COMPANION {
		spec.MaxContacts = contactSlots
	}
	node, err := model.New(spec)
	if err != nil {
		panic(err)
	}
	m := &imitation{Node: node, StandIn: s, flash: spec.Flash}
	m.uart = &console{imitation: m}
	if s.Role == pb.Role_ROLE_COMPANION {
		m.uart = &companion{imitation: m, input: wire.Splitter{ToNode: true}}
	}
	return m
}
