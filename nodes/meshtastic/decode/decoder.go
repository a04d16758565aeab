// Package decode reads Meshtastic packets and frames for people, with the keys that a session holds.
package decode

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The types of packet that no port decides alone.
const (
	ack       = "ack"
	nak       = "nak"
	reaction  = "reaction"
	encrypted = "encrypted"
	otherPort = "other"
	malformed = "malformed"
)

var portTypes = map[mt.Port]string{
	mt.Port_PORT_TEXT:       "text",
	mt.Port_PORT_POSITION:   "position",
	mt.Port_PORT_NODEINFO:   "node_info",
	mt.Port_PORT_ADMIN:      "admin",
	mt.Port_PORT_WAYPOINT:   "waypoint",
	mt.Port_PORT_ALERT:      "alert",
	mt.Port_PORT_TELEMETRY:  "telemetry",
	mt.Port_PORT_TRACEROUTE: "traceroute",
	mt.Port_PORT_ATAK:       "tak",
	mt.Port_PORT_ATAK_V2:    "tak",
}

func openAny(p *wire.Packet, channels []*wire.Channel) (*wire.Channel, *mt.Data) {
	for _, c := range channels {
		if data := p.Open(c); data != nil {
			return c, data
		}
	}
	return nil, nil
}

func typeOf(data *mt.Data) string {
	switch routing := wire.Payload[mt.Routing](data, mt.Port_PORT_ROUTING); {
	case data == nil:
		return encrypted
	case routing.GetErrorReason() != mt.Reason_REASON_NONE:
		return nak
	case routing != nil:
		return ack
	case data.Portnum == mt.Port_PORT_TEXT && data.Emoji != 0:
		return reaction
	}
	return cmp.Or(portTypes[data.Portnum], otherPort)
}

// PacketType reads the packets on a default channel, whose key is no secret.
func PacketType(data []byte) string {
	p := wire.Parse(data)
	if p == nil {
		return malformed
	}
	_, said := openAny(p, wire.DefaultChannels)
	return typeOf(said)
}

// PacketTypes returns every name that PacketType can give.
func PacketTypes() []string {
	return append(
		slices.Compact(slices.Sorted(maps.Values(portTypes))),
		ack,
		nak,
		reaction,
		encrypted,
		otherPort,
		malformed,
	)
}

type decoder struct {
	seed     uint64
	channels []*wire.Channel
	byName   map[string]*known
	byNum    map[uint32]*known
}

// known is a node of the session.
type known struct {
	*wire.Profile
	name    string
	passive bool // it has no firmware
	// identities are the keys that it has had. That of the profile is worked out when it is first needed.
	identities []*wire.Identity
}

func (k *known) keys() []*wire.Identity {
	if k.identities == nil {
		k.identities = []*wire.Identity{wire.NewIdentity(k.Key)}
	}
	return k.identities
}

// New returns a decoder for the traffic of one session.
func New(seed uint64) nodes.Decoder {
	return &decoder{
		seed:     seed,
		channels: slices.Clone(wire.DefaultChannels),
		byName:   map[string]*known{},
		byNum:    map[uint32]*known{},
	}
}

func (d *decoder) Add(n *pb.Node) {
	profile, _ := wire.NewProfile(d.seed, n) // it has passed Check
	k := &known{Profile: profile, name: n.GetName()}
	k.passive = n.GetRole() == pb.Role_ROLE_OBSERVER || n.GetRole() == pb.Role_ROLE_EMITTER
	d.byName[k.name], d.byNum[k.Num] = k, k
	for _, c := range profile.Channels {
		d.addChannel(c)
	}
}

func (d *decoder) addChannel(c *wire.Channel) {
	if !slices.ContainsFunc(d.channels, c.Equal) {
		d.channels = append(d.channels, c)
	}
}

func (d *decoder) Learn(s nodes.Secret) {
	if s.Kind == wire.SecretChannel {
		d.addChannel(wire.NewChannel(s.Name, s.Key))
	} else if k, identity := d.byName[s.Name], wire.NewIdentity(s.Key); k != nil && identity != nil {
		k.identities = append(k.keys(), identity)
	}
}

func (d *decoder) name(num uint32) string {
	if k := d.byNum[num]; k != nil {
		return k.name
	}
	return wire.ID(num)
}

func (d *decoder) Packet(_ string, data []byte) nodes.PacketInfo {
	p := wire.Parse(data)
	if p == nil {
		return nodes.PacketInfo{Type: malformed}
	}
	info := nodes.PacketInfo{Route: "flood", From: d.name(p.From), Fields: []nodes.Field{
		{Name: "id", Value: fmt.Sprint(p.ID)}, {Name: "hop_limit", Value: fmt.Sprint(p.HopLimit)},
		{Name: "hop_start", Value: fmt.Sprint(p.HopStart)}, {Name: "want_ack", Value: fmt.Sprint(p.WantAck)},
	}}
	info.Hops, _ = p.Hops()
	if p.To != wire.Broadcast {
		info.To = d.name(p.To)
	}
	if p.NextHop != 0 {
		info.Route, info.Fields = "direct", append(
			info.Fields,
			nodes.Field{Name: "next_hop", Value: fmt.Sprintf("%02x", p.NextHop)},
		)
	}
	said := d.openPrivate(p)
	if said != nil {
		info.Fields = append(info.Fields, nodes.Field{Name: "pki_encrypted", Value: "true"})
	} else if channel, data := openAny(p, d.channels); data != nil {
		said, info.Channel = data, channel.Name
	}
	d.describe(&info, said)
	if said.GetPortnum() == mt.Port_PORT_TEXT {
		info.Message = wire.MessageKey(p.From, p.ID)
	}
	if p.To != wire.Broadcast {
		info.Receipt = wire.MessageKey(p.From, p.ID)
	}
	if request := said.GetRequestId(); request != 0 {
		info.Answers = wire.MessageKey(p.To, request)
	}
	return info
}

func (d *decoder) openPrivate(p *wire.Packet) *mt.Data {
	from, to := d.byNum[p.From], d.byNum[p.To]
	if from == nil || to == nil || !p.MaybePrivate() {
		return nil
	}
	for _, sender := range from.keys() {
		for _, recipient := range to.keys() {
			if data := sender.Open(recipient.Public(), p); data != nil {
				return data
			}
		}
	}
	return nil
}

// describe adds what a packet holds, which is nil if it could not be opened.
func (d *decoder) describe(info *nodes.PacketInfo, data *mt.Data) {
	info.Type = typeOf(data)
	if data == nil {
		return
	}
	envelope, content := proto.CloneOf(data), contentOf(data)
	if content != nil || data.Portnum == mt.Port_PORT_TEXT || data.Portnum == mt.Port_PORT_ALERT {
		envelope.Payload = nil
	}
	envelope.Bitfield = nil
	info.Fields = flatten(info.Fields, "", envelope.ProtoReflect())
	switch m := content.(type) {
	case nil:
		if envelope.Payload == nil {
			info.Text = text.Valid(string(data.Payload))
		}
		return
	case *mt.User:
		info.Text = m.LongName
	case *mt.Waypoint:
		info.Text = m.Name
	case interface{ GetChat() *mt.GeoChat }:
		info.Text = m.GetChat().GetMessage()
	case *mt.Telemetry:
		info.Telemetry = readings(m)
	case *mt.RouteDiscovery:
		relays := m.Route
		if data.RequestId != 0 {
			relays = m.RouteBack
		}
		for _, num := range relays {
			info.Path = append(info.Path, d.name(num))
		}
	}
	info.Fields = flatten(info.Fields, info.Type+".", content.ProtoReflect())
}

// contentOf parses a payload, or returns nil if it is not a message that the schema has.
func contentOf(data *mt.Data) proto.Message {
	payload := data.Payload
	var m proto.Message
	switch data.Portnum {
	case mt.Port_PORT_POSITION:
		m = &mt.Position{}
	case mt.Port_PORT_NODEINFO:
		m = &mt.User{}
	case mt.Port_PORT_ROUTING:
		m = &mt.Routing{}
	case mt.Port_PORT_ADMIN:
		m = &mt.AdminMessage{}
	case mt.Port_PORT_WAYPOINT:
		m = &mt.Waypoint{}
	case mt.Port_PORT_TELEMETRY:
		m = &mt.Telemetry{}
	case mt.Port_PORT_TRACEROUTE:
		m = &mt.RouteDiscovery{}
	case mt.Port_PORT_ATAK:
		m = &mt.TAKPacket{}
	case mt.Port_PORT_ATAK_V2:
		if len(payload) > 0 && payload[0] == wire.Uncompressed {
			m, payload = &mt.TAKPacketV2{}, payload[1:]
		}
	}
	if m == nil || proto.Unmarshal(payload, m) != nil {
		return nil
	}
	return m
}

// readingNames are the names that the recorder has for readings of any protocol.
var readingNames = map[string]string{
	"voltage": "battery_v", "battery_level": "battery_percent", "uptime_seconds": "uptime_s",
	"channel_utilization": "channel_use_percent", "air_util_tx": "duty_percent",
	"temperature": "temperature_c", "relative_humidity": "humidity_percent", "barometric_pressure": "pressure_hpa",
}

func readings(t *mt.Telemetry) map[string]float64 {
	if wire.Which(t) == nil {
		return nil
	}
	values := map[string]float64{}
	for _, field := range flatten(nil, "", wire.Inside(t)) {
		if value, err := strconv.ParseFloat(field.Value, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			values[cmp.Or(readingNames[field.Name], field.Name)] = value
		}
	}
	return values
}

// WhyNotRelayed goes by the fixture's role only in a recording that does not follow the node's rules.
func (d *decoder) WhyNotRelayed(at nodes.Receiver, data []byte) nodes.Reason {
	k, p := d.byName[at.Name], wire.Parse(data)
	switch {
	case k == nil:
		return 0
	case k.passive:
		return nodes.NoFirmware
	case p == nil:
		return nodes.Malformed
	case at.Unfollowed:
		return wire.WhyNotRelayed(p.Header, k.Num, &mt.DeviceConfig{Role: k.Role})
	}
	return wire.Rules(at.Settings).WhyNotRelayed(p.Header, k.Num)
}

func (d *decoder) Explain(_ nodes.Receiver, _ []byte, why nodes.Reason) string {
	return nodes.Words(why)
}
