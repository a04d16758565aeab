package model_test

import (
	"strings"
	"sync"
	"testing"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ability is something that firmware on a board has, and some host builds lack. A script that needs it is
// skipped on those builds. Its transcript is from an image, or else from builds that have them all.
type ability struct {
	lack  string
	role  pb.Role
	probe func(*bench) bool
}

// Faults of the host builds, which `meshctl firmware check` finds.
var (
	listsContacts = ability{"leave contacts out of their list", companion, func(b *bench) bool {
		b.add(alice, mc.NodeCompanion)
		b.do(mc.CmdGetContacts)
		return len(b.frames) == 3
	}}
	keepsRadio = ability{"forget a companion's radio settings", companion, func(b *bench) bool {
		b.cycle()
		info, _ := mc.ParseSelfInfo(b.appStart())
		return info.Radio == fast
	}}
	keepsDecimals = ability{"store settings to two decimals", repeater, func(b *bench) bool {
		b.lines("set freq 869.125")
		b.cycle()
		b.lines("get freq")
		return strings.Contains(b.printed, "869.125")
	}}
	// The same fault makes a companion forget its radio settings.
	limitsNumbers = ability{"give nonsense for the lesser of two numbers", companion, func(b *bench) bool {
		b.do(mc.CmdSetAutoAddConfig, []byte{0, 200})
		return b.do(mc.CmdGetAutoAddConfig)[2] == mc.MaxPath
	}}
	listensFirst = ability{"never see a busy channel, or read phantom packets from one", repeater, func(b *bench) bool {
		b.rig.Node().Detect(b.rig.Now())
		b.wait(beat)
		b.lines("discover.neighbors")
		return !b.sentWithin(beat / 10)
	}}
)

// What boards have and the published host builds leave out.
var (
	movesKeys = ability{"have key export and import turned off", companion, func(b *bench) bool {
		return mc.Code(b.do(mc.CmdExportPrivateKey)[0]) == mc.RespPrivateKey
	}}
	hasNeighbours = ability{"have no table of neighbours", repeater, func(b *bench) bool {
		b.hear(b.advert(alice, mc.NodeRepeater, "Alice"))
		b.lines("neighbors")
		return !strings.Contains(b.printed, "-none-")
	}}
	appendsToFiles = ability{"empty a file when they add to it", repeater, func(b *bench) bool {
		b.lines("log start")
		b.hear(direct(mc.TypeAck, u32(1)), direct(mc.TypeAck, u32(2)))
		b.lines("log")
		return strings.Count(b.printed, "RX") == 2
	}}
	erases = ability{"cannot erase their flash", repeater, func(b *bench) bool {
		b.lines("set name kept", "erase")
		b.cycle()
		b.lines("get name")
		return !strings.Contains(b.printed, "kept")
	}}
)

var probed sync.Map

func (a ability) present(t *testing.T) bool {
	found, known := probed.Load(a.lack)
	if !known {
		found = a.probe(nativeBench(t, a.role))
		probed.Store(a.lack, found)
	}
	return found.(bool)
}

// A probe that no node could pass would skip its scripts for ever.
func TestBuiltInNodesHaveEveryAbility(t *testing.T) {
	for _, s := range scripts(1) {
		for _, a := range s.needs {
			if !a.probe(builtinBench(t, specOf(a.role, memory()))) {
				t.Errorf("built-in nodes %s", a.lack)
			}
		}
	}
}
