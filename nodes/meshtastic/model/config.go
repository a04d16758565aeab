package model

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// setConfig stores one group of settings. Most need a restart.
func (n *node) setConfig(c *mt.Config) {
	group := groupOf(c)
	if group < 0 || group > securityGroup {
		n.save(true)
		return
	}
	old := n.settings.Configs[group]
	n.settings.Configs[group] = c
	restart := true
	switch now := c.Group.(type) {
	case *mt.Config_Device:
		restart = n.changedDevice(old.GetDevice())
	case *mt.Config_Lora:
		restart = n.changedLoRa(old.GetLora())
	case *mt.Config_Power:
		restart = !proto.Equal(c, old)
	case *mt.Config_Display:
		was := old.GetDisplay()
		restart = now.Display.ScreenOnSecs != was.ScreenOnSecs || now.Display.FlipScreen != was.FlipScreen
	case *mt.Config_Security:
		restart = false
		if now.Security.IsManaged && len(now.Security.AdminKey) == 0 {
			// With no one to manage it, a managed node could never be changed again.
			now.Security.IsManaged = false
			n.warn(nil, "You must provide at least one admin public key to enable managed mode")
		}
	}
	n.save(restart)
}

// changedDevice follows up new device settings, and reports whether they need a restart.
func (n *node) changedDevice(was *mt.DeviceConfig) bool {
	const routerClient, repeater = 3, 4 // roles that the firmware has retired
	device := n.device()
	restart := device.Role != was.Role || device.RebroadcastMode != was.RebroadcastMode
	if routes(device.Role) && device.RebroadcastMode == mt.Rebroadcast_REBROADCAST_NONE {
		device.RebroadcastMode = mt.Rebroadcast_REBROADCAST_ALL
		n.warn(nil, "Rebroadcast mode can't be set to NONE for a router role")
	}
	if device.Role != was.Role {
		n.takeRole(device.Role)
		n.keepNodes()
	}
	if device.Role == routerClient || device.Role == repeater {
		device.Role = mt.Role_ROLE_CLIENT
	}
	device.NodeInfoBroadcastSecs = max(device.NodeInfoBroadcastSecs, 3600)
	return restart
}

// changedLoRa follows up new radio settings, and reports whether they need a restart.
func (n *node) changedLoRa(was *mt.LoRaConfig) bool {
	lora := n.lora()
	if lora.CodingRate < 5 || lora.CodingRate > 8 {
		lora.CodingRate = 5
	}
	if lora.SpreadFactor < 5 || lora.SpreadFactor > 12 {
		lora.SpreadFactor = 11
	}
	if was.Region == mt.Region_REGION_UNSET && lora.Region != was.Region {
		lora.TxEnabled = true
		lora.IgnoreMqtt = lora.IgnoreMqtt || wire.BandOf(lora.Region).DutyPercent < 100
	}
	if mqtt := n.settings.Modules[mqttGroup].GetMqtt(); lora.Region != was.Region &&
		strings.HasPrefix(mqtt.Root, mqttRoot) {
		mqtt.Root = mqttRoot + "/" + strings.TrimPrefix(lora.Region.String(), "REGION_")
	}
	return !proto.Equal(modulation(lora), modulation(was))
}

// modulation returns the radio settings that the chip is given.
func modulation(l *mt.LoRaConfig) *mt.LoRaConfig {
	return &mt.LoRaConfig{
		UsePreset: l.UsePreset, ModemPreset: l.ModemPreset, Region: l.Region, TxPower: l.TxPower,
		Bandwidth: l.Bandwidth, SpreadFactor: l.SpreadFactor, CodingRate: l.CodingRate, ChannelNum: l.ChannelNum,
		FrequencyOffset: l.FrequencyOffset, OverrideFrequency: l.OverrideFrequency,
		Sx126XRxBoostedGain: l.Sx126XRxBoostedGain,
	}
}

// setModule stores one module's settings. The firmware has nowhere to put those of the newest modules.
func (n *node) setModule(c *mt.ModuleConfig) {
	group := groupOf(c)
	if group >= 0 && group <= statusGroup {
		n.settings.Modules[group] = c
	}
	if neighbours := c.GetNeighborInfo(); neighbours != nil && neighbours.UpdateInterval < 4*3600 {
		neighbours.UpdateInterval = 6 * 3600
	}
	n.save(group != statusGroup)
}
