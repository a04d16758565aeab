package model

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// The files in flash, and the version of their formats.
const (
	settingsFile = "settings.pb"
	nodesFile    = "nodes.pb"
	flashVersion = 1
)

// Where the groups that the model reads are in Settings.
const (
	deviceGroup    = 0
	positionGroup  = 1
	loraGroup      = 5
	bluetoothGroup = 6
	securityGroup  = 7
	telemetryGroup = 5 // of the modules
)

func (n *node) device() *mt.DeviceConfig     { return n.settings.Configs[deviceGroup].GetDevice() }
func (n *node) position() *mt.PositionConfig { return n.settings.Configs[positionGroup].GetPosition() }
func (n *node) lora() *mt.LoRaConfig         { return n.settings.Configs[loraGroup].GetLora() }
func (n *node) security() *mt.SecurityConfig { return n.settings.Configs[securityGroup].GetSecurity() }
func (n *node) telemetry() *mt.TelemetryConfig {
	return n.settings.Modules[telemetryGroup].GetTelemetry()
}

// load fills RAM from flash, or as the factory does where that is blank.
func (n *node) load() error {
	settings, known := &mt.Settings{}, &mt.NodeDatabase{}
	if err := cmp.Or(n.read(settingsFile, settings), n.read(nodesFile, known)); err != nil {
		return err
	}
	n.seed(settings.RebootCount)
	if settings.Version == 0 {
		settings = n.factorySettings()
	}
	if settings.Owner == nil || len(settings.Channels) != wire.MaxChannels || !inOrder(settings.Configs) || !inOrder(settings.Modules) {
		return fmt.Errorf("its %s is damaged; wipe its flash", settingsFile)
	}
	n.settings = settings
	n.settings.RebootCount++
	for _, info := range known.Nodes {
		n.db.restore(info)
	}
	n.adopt()
	n.write(settingsFile, wire.Marshal(n.settings))
	return n.failure
}

type versioned interface {
	proto.Message
	GetVersion() uint32
}

func (n *node) read(name string, m versioned) error {
	data, err := n.spec.Flash.Read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("reading its flash: %w", err)
	case proto.Unmarshal(data, m) != nil || m.GetVersion() != flashVersion:
		return fmt.Errorf("its %s is damaged, or not in format %d; wipe its flash", name, flashVersion)
	}
	return nil
}

func (n *node) write(name string, data []byte) {
	if err := n.spec.Flash.Write(name, data); err != nil {
		n.failure = fmt.Errorf("writing its flash: %w", err)
	}
}

func (n *node) saveNodes() {
	n.due[saveNodes] = engine.Never
	n.write(nodesFile, n.db.encode())
}

// factorySettings has no region, so the node cannot transmit until it is given one.
func (n *node) factorySettings() *mt.Settings {
	tail := wire.ID(n.num)[5:]
	s := &mt.Settings{
		Version: flashVersion,
		Owner: &mt.User{
			Id: wire.ID(n.num), LongName: "Meshtastic " + tail, ShortName: tail, HwModel: wire.Hardware,
			Macaddr: binary.BigEndian.AppendUint32([]byte{0x02, 0x00}, n.num),
		},
		Configs: emptyGroups[mt.Config](),
		Modules: emptyGroups[mt.ModuleConfig](),
	}
	proto.Merge(s.Configs[deviceGroup].GetDevice(), &mt.DeviceConfig{NodeInfoBroadcastSecs: 3 * 3600})
	proto.Merge(s.Configs[positionGroup].GetPosition(), &mt.PositionConfig{GpsMode: 2})
	proto.Merge(s.Configs[loraGroup].GetLora(), &mt.LoRaConfig{UsePreset: true, HopLimit: wire.DefaultHopLimit, TxEnabled: true})
	proto.Merge(s.Configs[bluetoothGroup].GetBluetooth(), &mt.BluetoothConfig{Enabled: true, FixedPin: 123456})
	proto.Merge(s.Configs[securityGroup].GetSecurity(), &mt.SecurityConfig{SerialEnabled: true})
	for slot := range int32(wire.MaxChannels) {
		s.Channels = append(s.Channels, &mt.Channel{Index: slot, Settings: &mt.ChannelSettings{}})
	}
	s.Channels[0].Role = mt.ChannelRole_CHANNEL_ROLE_PRIMARY
	s.Channels[0].Settings = &mt.ChannelSettings{Psk: []byte{1}, ModuleSettings: &mt.ModuleSettings{PositionPrecision: 13}}
	return s
}

// emptyGroups returns one message for each of M's fields, with that field present and empty.
func emptyGroups[M any, P interface {
	*M
	proto.Message
}]() (groups []P) {
	fields := P(nil).ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		group := P(new(M))
		group.ProtoReflect().Mutable(fields.Get(i))
		groups = append(groups, group)
	}
	return groups
}

// groupOf returns the place of a group in Settings, or -1 for one that the model does not have.
func groupOf(group proto.Message) int {
	if field := wire.Which(group); field != nil {
		return field.Index()
	}
	return -1
}

// inOrder reports whether every group is there, and in its place.
func inOrder[P proto.Message](groups []P) bool {
	for i, group := range groups {
		if groupOf(group) != i {
			return false
		}
	}
	return len(groups) > 0 && len(groups) == groups[0].ProtoReflect().Descriptor().Fields().Len()
}

// adopt works out what follows from the settings in RAM. A node without a key makes one.
func (n *node) adopt() {
	n.channels = wire.NewChannels(n.settings.Channels, n.lora())
	security := n.security()
	if len(security.PrivateKey) != wire.KeySize {
		security.PrivateKey = n.randomBytes(wire.KeySize)
	}
	n.identity = n.identity.For(security.PrivateKey)
	security.PublicKey = n.identity.Public()
	n.settings.Owner.PublicKey, n.settings.Owner.Role = security.PublicKey, n.device().Role
}
