package model

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// The files in flash, and the version of their formats.
const (
	settingsFile   = "settings.pb"
	nodesFile      = "nodes.pb"
	broadcastsFile = "broadcasts.pb"
	flashVersion   = 1
)

// Where the groups that the model reads are in Settings.
const (
	deviceGroup   = 0
	positionGroup = 1
	loraGroup     = 5
	securityGroup = 7

	// Of the modules.
	mqttGroup      = 0
	telemetryGroup = 5
	neighbourGroup = 9
	statusGroup    = 13
)

func (n *node) device() *mt.DeviceConfig     { return n.settings.Configs[deviceGroup].GetDevice() }
func (n *node) position() *mt.PositionConfig { return n.settings.Configs[positionGroup].GetPosition() }
func (n *node) lora() *mt.LoRaConfig         { return n.settings.Configs[loraGroup].GetLora() }
func (n *node) security() *mt.SecurityConfig { return n.settings.Configs[securityGroup].GetSecurity() }
func (n *node) telemetry() *mt.TelemetryConfig {
	return n.settings.Modules[telemetryGroup].GetTelemetry()
}

func (n *node) neighbours() *mt.NeighborInfoConfig {
	return n.settings.Modules[neighbourGroup].GetNeighborInfo()
}

// load fills RAM from flash, or as the factory does where that is blank.
func (n *node) load() error {
	settings, known, sent := &mt.Settings{}, &mt.NodeDatabase{}, &mt.Broadcasts{}
	err := cmp.Or(n.readFile(settingsFile, settings), n.readFile(nodesFile, known), n.readFile(broadcastsFile, sent))
	if err != nil {
		return err
	}
	n.seed(settings.RebootCount)
	if settings.Version == 0 {
		settings, n.newcomer = n.factorySettings(), true
	}
	if settings.Owner == nil || len(settings.Channels) != wire.MaxChannels ||
		!inOrder(settings.Configs) || !inOrder(settings.Modules) {
		return fmt.Errorf("its %s is damaged; wipe its flash", settingsFile)
	}
	n.settings = settings
	n.settings.RebootCount++
	n.db.load(known)
	if settings.FixedPosition != nil {
		n.db.own.Position = settings.FixedPosition
	}
	n.forgetBroadcasts()
	maps.Copy(n.stored.SentAt, sent.SentAt)
	n.ui = cmp.Or(settings.Ui, &mt.DeviceUIConfig{ScreenBrightness: 153, ScreenTimeout: 30})
	settings.Owner.Role = n.device().Role
	if lora := n.lora(); lora.UsePreset {
		// Apps show these even where a preset decides them.
		modem := wire.ModemOf(lora)
		lora.Bandwidth, lora.SpreadFactor = uint32(modem.Bandwidth/1000), uint32(modem.SF)
	}
	n.adopt()
	n.spareDefaultChannel()
	n.write(settingsFile, wire.Marshal(n.settings))
	return n.failure
}

type versioned interface {
	proto.Message
	GetVersion() uint32
}

func (n *node) readFile(name string, m versioned) error {
	data, err := n.spec.Flash.Read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("reading its flash: %w", err)
	case proto.Unmarshal(data, m) != nil || m.GetVersion() != flashVersion:
		return fmt.Errorf("its %s is damaged, or not in format %d; wipe its flash", name, flashVersion)
	}
	n.fileSizes[name] = len(data)
	return nil
}

func (n *node) write(name string, data []byte) {
	n.fileSizes[name] = len(data)
	if err := n.spec.Flash.Write(name, data); err != nil {
		n.failure = fmt.Errorf("writing its flash: %w", err)
	}
}

func (n *node) saveNodes() { n.write(nodesFile, n.db.encode()) }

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

// adopt works out what follows from the settings in RAM. A node that has a region and no key makes one.
func (n *node) adopt() {
	n.channels = wire.NewChannels(n.settings.Channels, n.lora())
	security := n.security()
	if n.lora().Region != mt.Region_REGION_UNSET {
		if len(security.PrivateKey) != wire.KeySize {
			security.PrivateKey = wire.Clamp(n.randomBytes(wire.KeySize))
		}
		n.identity = n.identity.For(security.PrivateKey)
		security.PublicKey = n.identity.Public()
	}
	if security.PublicKey != nil {
		n.settings.Owner.PublicKey = security.PublicKey
	}
}
