package model

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// listedModules is how many groups of module settings the handshake fills in. It sends the others empty.
const listedModules = 13

func (n *node) handshake(nonce uint32) {
	n.connected = true
	n.planMetrics(n.now + 1)
	if nonce == wire.OnlyNodes {
		n.printNode(n.ownInfo())
	} else {
		n.printConfig()
	}
	if nonce != wire.OnlyConfig {
		for _, p := range n.db.listed() {
			n.printNode(p.NodeInfo)
		}
	}
	if nonce != wire.OnlyNodes {
		n.printFiles()
	}
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_ConfigCompleteId{ConfigCompleteId: nonce}})
}

func (n *node) printNode(info *mt.NodeInfo) {
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_NodeInfo{NodeInfo: info}})
}

func (n *node) ownInfo() *mt.NodeInfo {
	position := storedPosition(n.db.own.Position)
	position.Time = n.date()
	return &mt.NodeInfo{
		Num: n.num, User: n.settings.Owner, Position: position, LastHeard: n.date(),
		DeviceMetrics: n.db.own.DeviceMetrics, IsFavorite: true,
	}
}

func (n *node) printConfig() {
	chip := engine.Derive(n.spec.Seed, "meshtastic chip", n.spec.Name)
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_MyInfo{MyInfo: &mt.MyNodeInfo{
		MyNodeNum: n.num, RebootCount: n.settings.RebootCount, MinAppVersion: 30200,
		DeviceId: chip[:16], PioEnv: wire.Board, NodedbCount: uint32(len(n.db.peers)) + 1,
	}}})
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_DeviceuiConfig{DeviceuiConfig: n.ui}})
	n.printNode(n.ownInfo())
	n.print(&mt.FromRadio{Frame: &mt.FromRadio_Metadata{Metadata: n.metadata()}})
	for _, channel := range n.settings.Channels {
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_Channel{Channel: channel}})
	}
	for _, config := range n.settings.Configs {
		if config.GetPower() != nil {
			// The handshake states the role's time of light sleep, whatever is set.
			config = proto.CloneOf(config)
			config.GetPower().LsSecs = sleepTimes(n.device().Role).LsSecs
		}
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_Config{Config: config}})
	}
	for group, module := range n.settings.Modules {
		if group >= listedModules {
			module = &mt.ModuleConfig{}
		}
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_ModuleConfig{ModuleConfig: module}})
	}
}

func (n *node) printFiles() {
	for _, name := range slices.Sorted(maps.Keys(n.fileSizes)) {
		file := &mt.FileInfo{FileName: "/prefs/" + name, SizeBytes: uint32(n.fileSizes[name])}
		n.print(&mt.FromRadio{Frame: &mt.FromRadio_FileInfo{FileInfo: file}})
	}
}

func (n *node) metadata() *mt.DeviceMetadata {
	return &mt.DeviceMetadata{
		FirmwareVersion: wire.Version, DeviceStateVersion: 24, HasWifi: true, HasBluetooth: true, HasPkc: true,
		Role: n.device().Role, PositionFlags: n.position().PositionFlags, HwModel: wire.Hardware,
	}
}
