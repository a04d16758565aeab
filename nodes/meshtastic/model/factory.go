package model

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

const day = 24 * 3600

// factorySettings has no region, so the node cannot transmit until it is given one.
func (n *node) factorySettings() *mt.Settings {
	tail := wire.ID(n.num)[5:]
	s := &mt.Settings{
		Version: flashVersion,
		Owner: &mt.User{
			Id: wire.ID(n.num), LongName: "Meshtastic " + tail, ShortName: tail, HwModel: wire.Hardware,
			Macaddr: wire.MAC(n.num), IsUnmessagable: new(false),
		},
		Configs: emptyGroups[mt.Config](),
		Modules: emptyGroups[mt.ModuleConfig](),
	}
	fill(s.Configs,
		&mt.DeviceConfig{NodeInfoBroadcastSecs: 3 * 3600},
		&mt.PositionConfig{
			PositionBroadcastSecs: 3600, GpsUpdateInterval: 120, GpsMode: 2,
			PositionFlags:                 withAltitude | withSeaLevel | withDOP | withSats | withHeading | withSpeed,
			PositionBroadcastSmartEnabled: true, BroadcastSmartMinimumDistance: 100, BroadcastSmartMinimumIntervalSecs: 300,
		},
		sleepTimes(mt.Role_ROLE_CLIENT),
		&mt.NetworkConfig{NtpServer: "meshtastic.pool.ntp.org"},
		&mt.DisplayConfig{ScreenOnSecs: 600},
		&mt.LoRaConfig{
			UsePreset: true, HopLimit: wire.DefaultHopLimit, TxEnabled: true, Sx126XRxBoostedGain: true, FemLnaMode: 2,
		},
		&mt.BluetoothConfig{Enabled: true, Mode: 1, FixedPin: 123456},
		&mt.SecurityConfig{SerialEnabled: true},
	)
	fill(s.Modules,
		// The project's public broker, as every node has it from the factory. The model never calls it.
		&mt.MQTTConfig{
			Address: "mqtt.meshtastic.org", Username: "meshdev", Password: "large4cats", EncryptionEnabled: true,
			Root: mqttRoot,
		},
		&mt.TelemetryConfig{DeviceUpdateInterval: math.MaxInt32},
		&mt.AmbientLightingConfig{Current: 10, Red: n.num >> 16 & 0xFF, Green: n.num >> 8 & 0xFF, Blue: n.num & 0xFF},
		&mt.DetectionSensorConfig{MinimumBroadcastSecs: 45, DetectionTriggerType: 1},
	)
	for slot := range int32(wire.MaxChannels) {
		s.Channels = append(s.Channels, &mt.Channel{Index: slot, Settings: &mt.ChannelSettings{}})
	}
	s.Channels[0].Role = mt.ChannelRole_CHANNEL_ROLE_PRIMARY
	s.Channels[0].Settings = &mt.ChannelSettings{Psk: []byte{1}, ModuleSettings: &mt.ModuleSettings{PositionPrecision: 13}}
	return s
}

const mqttRoot = "msh"

// fill merges each of some values into the group of its type.
func fill[P proto.Message](groups []P, values ...proto.Message) {
	for _, group := range groups {
		inside := wire.Inside(group)
		for _, value := range values {
			if value.ProtoReflect().Descriptor() == inside.Descriptor() {
				proto.Merge(inside.Interface(), value)
			}
		}
	}
}

func sleepTimes(role mt.Role) *mt.PowerConfig {
	if routes(role) {
		return &mt.PowerConfig{WaitBluetoothSecs: 1, SdsSecs: day, LsSecs: day, MinWakeSecs: 10}
	}
	return &mt.PowerConfig{WaitBluetoothSecs: 60, SdsSecs: math.MaxUint32, LsSecs: 300, MinWakeSecs: 10}
}

// takeRole changes the settings that go with a new role.
func (n *node) takeRole(role mt.Role) {
	const never, takFlags = math.MaxInt32, withAltitude | withDOP | withHeading | withSpeed
	device, position, telemetry := n.device(), n.position(), n.telemetry()
	neighbours := n.neighbours()
	if !n.editing {
		// The firmware saves the modules' part only with an edit, so otherwise the restart undoes it.
		telemetry, neighbours = &mt.TelemetryConfig{}, &mt.NeighborInfoConfig{}
	}
	if reports(role) || tracks(role) {
		n.settings.Owner.IsUnmessagable = new(true)
	}
	switch role {
	case mt.Role_ROLE_ROUTER:
		fill(n.settings.Configs, sleepTimes(role), &mt.DisplayConfig{ScreenOnSecs: 1})
		device.RebroadcastMode = mt.Rebroadcast_REBROADCAST_CORE_PORTNUMS_ONLY
		position.PositionBroadcastSecs, position.GpsUpdateInterval = usualSeconds(role), day
		telemetry.DeviceUpdateInterval, telemetry.EnvironmentUpdateInterval = usualSeconds(role), 0
		neighbours.UpdateInterval = 0
	case mt.Role_ROLE_ROUTER_LATE:
		telemetry.DeviceUpdateInterval = day
	case mt.Role_ROLE_SENSOR:
		telemetry.DeviceUpdateInterval = usualSeconds(role)
		telemetry.EnvironmentMeasurementEnabled, telemetry.EnvironmentUpdateInterval = true, 300
	case mt.Role_ROLE_TRACKER:
		telemetry.DeviceUpdateInterval = usualSeconds(role)
	case mt.Role_ROLE_LOST_AND_FOUND:
		position.PositionBroadcastSmartEnabled, position.PositionBroadcastSecs = false, 300
	case mt.Role_ROLE_TAK:
		device.NodeInfoBroadcastSecs, telemetry.DeviceUpdateInterval, position.PositionFlags = day, day, takFlags
		position.PositionBroadcastSmartEnabled, position.PositionBroadcastSecs = false, day
	case mt.Role_ROLE_TAK_TRACKER:
		device.NodeInfoBroadcastSecs, telemetry.DeviceUpdateInterval, position.PositionFlags = day, day, takFlags
		position.PositionBroadcastSmartEnabled, position.PositionBroadcastSecs = true, 180
		position.BroadcastSmartMinimumDistance, position.BroadcastSmartMinimumIntervalSecs = 20, 15
	case mt.Role_ROLE_CLIENT_HIDDEN:
		device.RebroadcastMode, device.NodeInfoBroadcastSecs = mt.Rebroadcast_REBROADCAST_LOCAL_ONLY, never
		position.PositionBroadcastSmartEnabled, position.PositionBroadcastSecs = false, never
		telemetry.DeviceUpdateInterval, telemetry.EnvironmentUpdateInterval = never, never
		neighbours.UpdateInterval = never
	}
}

// spareDefaultChannel lengthens the intervals that are too short for the channel which everyone shares.
func (n *node) spareDefaultChannel() {
	atLeast := func(seconds *uint32, least uint32) {
		if *seconds != 0 {
			*seconds = max(*seconds, least)
		}
	}
	role, lora := n.device().Role, n.lora()
	usual := wire.NewChannel(wire.PresetName(lora), []byte{1})
	isUsual := func(c *wire.Channel) bool { return c != nil && c.Equal(usual) }
	if lora.UsePreset && lora.OverrideFrequency == 0 && slices.ContainsFunc(n.channels[:], isUsual) {
		least := uint32(1800)
		if routes(role) {
			least = usualSeconds(role)
		}
		atLeast(&n.telemetry().DeviceUpdateInterval, least)
		atLeast(&n.telemetry().EnvironmentUpdateInterval, least)
	}
	if isUsual(n.channels.At(n.positionSlot())) {
		atLeast(&n.position().PositionBroadcastSecs, usualSeconds(role))
		atLeast(&n.position().BroadcastSmartMinimumIntervalSecs, 300)
	}
}
