package wire

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/engine"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// What a model node says that it is. Apps take the version's last part for a commit.
const (
	Version  = "2.7.26.model"
	Board    = "meshbench-model"
	Hardware = 255 // a private board
)

// The firmware's limits, in bytes.
const (
	MaxLongName    = 39
	MaxShortName   = 4
	MaxChannelName = 11
)

// Defaults of the firmware.
const (
	DefaultNodes    = 100 // the size of the node database on most boards, the node itself included
	DefaultHopLimit = 3
	TxQueue         = 16
)

// OverLoRa is the transport_mechanism of a packet that came from the air.
const OverLoRa = 1

// NodeNum returns the number of a session's node. Like the address of a chip, it outlasts a wiped flash.
func NodeNum(seed uint64, name string) uint32 {
	key := engine.Derive(seed, "meshtastic number", name)
	const reserved = 4
	return min(max(binary.BigEndian.Uint32(key[:]), reserved), Broadcast-1)
}

// MAC returns the hardware address of a session's node.
func MAC(num uint32) []byte { return binary.BigEndian.AppendUint32([]byte{0x80, 0x00}, num) }

// ID returns a node number as people see it.
func ID(num uint32) string { return fmt.Sprintf("!%08x", num) }

// ParseID is the inverse of ID.
func ParseID(id string) (uint32, bool) {
	digits, ok := strings.CutPrefix(id, "!")
	num, err := strconv.ParseUint(digits, 16, 32)
	return uint32(num), ok && err == nil && len(digits) == 8
}

// ShortName returns the name that a node's fixture gives it, or else the firmware's default.
func ShortName(n *pb.Node, num uint32) string {
	return cmp.Or(n.GetMeshtastic().GetShortName(), ID(num)[5:])
}

// LastByte returns what stands for a node in a header's next hop and relay. It is never 0.
func LastByte(num uint32) byte { return cmp.Or(byte(num), 0xFF) }

// Clip cuts text to at most size bytes, between two characters.
func Clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// Degrees returns an angle in the unit of positions.
func Degrees(angle float64) *int32 { return new(int32(math.Round(angle * 1e7))) }

// Blur returns a position as a channel shares it: the middle of the cell that its leading bits name.
func Blur(p *mt.Position, bits uint32) *mt.Position {
	p = proto.CloneOf(p)
	p.PrecisionBits = min(bits, 32)
	for _, angle := range []*int32{p.LatitudeI, p.LongitudeI} {
		if angle != nil && bits > 0 && bits < 32 {
			*angle = *angle&(-1<<(32-bits)) + 1<<(31-bits)
		}
	}
	return p
}

// Battery returns the metrics of a lithium cell at a voltage. Apps read a level above 100 as mains power.
func Battery(millivolts uint32) *mt.DeviceMetrics {
	const empty, full = 3100, 4200
	level := uint32(101)
	if millivolts <= full {
		level = (max(millivolts, empty) - empty) * 100 / (full - empty)
	}
	return &mt.DeviceMetrics{BatteryLevel: &level, Voltage: new(float32(millivolts) / 1000)}
}

// BatteryData returns the telemetry that carries a node's metrics.
func BatteryData(date uint32, m *mt.DeviceMetrics) *mt.Data {
	return Carry(mt.Port_PORT_TELEMETRY, &mt.Telemetry{Time: date, Variant: &mt.Telemetry_DeviceMetrics{DeviceMetrics: m}})
}

// WeatherData returns the telemetry that carries the readings other than the battery's, or nil if there are none.
func WeatherData(date uint32, r *pb.Readings) *mt.Data {
	if r == nil || cmp.Or(r.TemperatureC, r.HumidityPercent, r.PressureHpa) == nil {
		return nil
	}
	narrow := func(f *float64) *float32 {
		if f == nil {
			return nil
		}
		return new(float32(*f))
	}
	weather := &mt.EnvironmentMetrics{
		Temperature: narrow(
			r.TemperatureC,
		),
		RelativeHumidity:   narrow(r.HumidityPercent),
		BarometricPressure: narrow(r.PressureHpa),
	}
	return Carry(
		mt.Port_PORT_TELEMETRY,
		&mt.Telemetry{Time: date, Variant: &mt.Telemetry_EnvironmentMetrics{EnvironmentMetrics: weather}},
	)
}

// Which returns the field that is set in a message's first oneof, or nil.
func Which(m proto.Message) protoreflect.FieldDescriptor {
	r := m.ProtoReflect()
	return r.WhichOneof(r.Descriptor().Oneofs().Get(0))
}

// Fits reports whether the firmware has room for a user, which may be nil. It cannot read a message with more.
func Fits(u *mt.User) bool {
	return len(u.GetLongName()) <= MaxLongName && len(u.GetShortName()) <= MaxShortName && len(u.GetPublicKey()) <= KeySize
}

// ChannelFits is Fits for a channel.
func ChannelFits(c *mt.Channel) bool {
	return len(c.GetSettings().GetName()) <= MaxChannelName && len(c.GetSettings().GetPsk()) <= KeySize
}

// SetChannel puts a channel in its slot, and reports whether the firmware has room for it.
// A new primary makes the old one secondary.
func SetChannel(slots []*mt.Channel, c *mt.Channel) bool {
	if c.Index < 0 || int(c.Index) >= len(slots) || !ChannelFits(c) {
		return false
	}
	for _, other := range slots {
		if c.Role == mt.ChannelRole_CHANNEL_ROLE_PRIMARY && other.GetRole() == c.Role {
			other.Role = mt.ChannelRole_CHANNEL_ROLE_SECONDARY
		}
	}
	slots[c.Index] = c
	return true
}

// Place returns a position that was typed in.
func Place(lat, lon float64) *mt.Position {
	return &mt.Position{LatitudeI: Degrees(lat), LongitudeI: Degrees(lon), LocationSource: 1, PrecisionBits: 32}
}

// OnEarth reports whether two angles are a latitude and a longitude.
func OnEarth(lat, lon float64) bool { return math.Abs(lat) <= 90 && math.Abs(lon) <= 180 }
