package model_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// masked is the fields that cannot agree. docs/fidelity.md sums them up.
var masked = map[protoreflect.Name][]protoreflect.Name{
	// What the node is, and what its board has.
	"MyNodeInfo":     {"pio_env", "device_id", "reboot_count"},
	"DeviceMetadata": {"firmware_version", "hw_model", "has_wifi", "has_bluetooth"},
	// Random bytes.
	"AdminMessage": {"session_passkey"},
}

// ownMasked is those that cannot agree where they describe the node itself, and not a peer.
var ownMasked = map[protoreflect.Name][]protoreflect.Name{
	"User": {"hw_model"},
	// meshtasticd has no battery.
	"DeviceMetrics": {"battery_level", "voltage"},
}

// unread is the messages in which the firmware has fields that the model lacks: the board's features, and the noise.
var unread = []protoreflect.Name{"DeviceMetadata", "LocalStats"}

// tolerances is by how much numbers may differ, as the firmware is a moment late. Those of floats are in hundredths.
var tolerances = map[protoreflect.Name]int64{
	"rx_time": 2, "time": 2, "last_heard": 2, "uptime_seconds": 2, "air_util_tx": 2, "channel_utilization": 10,
	// The firmware counts them only now and then, and itself only if it has lately given out its position.
	"num_online_nodes": 1,
}

var payloads = map[mt.Port]proto.Message{
	mt.Port_PORT_POSITION: &mt.Position{}, mt.Port_PORT_NODEINFO: &mt.User{}, mt.Port_PORT_ROUTING: &mt.Routing{},
	mt.Port_PORT_ADMIN: &mt.AdminMessage{}, mt.Port_PORT_TELEMETRY: &mt.Telemetry{},
	mt.Port_PORT_TRACEROUTE: &mt.RouteDiscovery{},
}

// describer words what a node did in one step.
type describer struct {
	*bench
	// randomIDs stand for the ids that the node has made up, by their place here.
	randomIDs []uint32
	// own says that the message at hand describes the node itself.
	own bool
}

// describe returns a note for each frame and packet of a step. Waits are random, so the order holds only among the
// queue statuses, among the other frames, and among the packets on the air.
func (b *bench) describe() []string {
	d := &describer{bench: b}
	var frames, nodeInfos, statuses, air []string
	(&wire.Stream{}).Feed(b.rig.Output, func(token []byte) {
		m := &mt.FromRadio{}
		if !wire.Unframe(token, m) {
			b.t.Fatalf("after %s the node printed %q, which is no frame", b.inputs, token)
		}
		d.own = m.GetPacket().GetFrom() == self || m.GetNodeInfo().GetNum() == self
		switch {
		case m.GetRebooted():
			// Only a serial port gets this, and meshtasticd has none.
		case m.GetFileInfo() != nil:
			frames = slices.Compact(append(frames, "files")) // the two keep different ones
		case m.GetNodeInfo() != nil && !d.own:
			nodeInfos = append(nodeInfos, d.message(m.ProtoReflect()))
			frames = append(frames, "a node")
		case m.GetQueueStatus() != nil:
			statuses = append(statuses, d.message(m.ProtoReflect()))
		default:
			frames = append(frames, d.message(m.ProtoReflect()))
		}
	})
	slices.Sort(nodeInfos) // the firmware sorts them only now and then
	for _, sent := range b.rig.Transmitted {
		air = append(air, d.transmission(wire.Parse(sent.Data)))
	}
	return slices.Concat(frames, nodeInfos, statuses, air)
}

func (d *describer) transmission(p *wire.Packet) string {
	d.own = p.From == self
	h, body := p.Header, fmt.Sprintf("%x", p.Body)
	h.ID = 0
	for _, channel := range []*wire.Channel{longFast, club, adminChannel} {
		if data := p.Open(channel); data != nil {
			body = d.message(data.ProtoReflect())
		}
	}
	for _, peer := range peers {
		if p.To != peer.num || !d.own {
			continue
		}
		if data := peer.identity.Open(selfPublic, p); data != nil {
			body = "private " + d.message(data.ProtoReflect())
		}
	}
	return fmt.Sprintf("air %s %x %s", d.id(p.ID), h.Encode(nil), body)
}

func (d *describer) id(id uint32) string {
	if id <= lastScriptID {
		return fmt.Sprint(id)
	}
	if !slices.Contains(d.randomIDs, id) {
		d.randomIDs = append(d.randomIDs, id)
	}
	return fmt.Sprint("#", slices.Index(d.randomIDs, id))
}

func (d *describer) message(m protoreflect.Message) string {
	var words []string
	name, fields := m.Descriptor().Name(), m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		_, near := tolerances[field.Name()] // these may be 0 on one side only
		hidden := slices.Contains(masked[name], field.Name()) || d.own && slices.Contains(ownMasked[name], field.Name())
		if !hidden && (m.Has(field) || near && name == "LocalStats") {
			words = append(words, fmt.Sprint(field.Name(), ":", d.field(m, field)))
		}
	}
	if admin, ok := m.Interface().(*mt.AdminMessage); ok && len(admin.SessionPasskey) > 0 {
		words = append(words, fmt.Sprint("new passkey:", !bytes.Equal(d.passkey, admin.SessionPasskey)))
		d.passkey = admin.SessionPasskey
	}
	if len(m.GetUnknown()) > 0 && !slices.Contains(unread, name) {
		words = append(words, fmt.Sprintf("unknown:%x", m.GetUnknown()))
	}
	return "{" + strings.Join(words, " ") + "}"
}

func (d *describer) field(m protoreflect.Message, field protoreflect.FieldDescriptor) string {
	value, name := m.Get(field), field.Name()
	tolerance, near := tolerances[name]
	switch {
	case field.IsList():
		var items []any
		for i := range value.List().Len() {
			items = append(items, value.List().Get(i))
		}
		return fmt.Sprint(items)
	case field.Message() != nil:
		return d.message(value.Message())
	case name == "channel_utilization" && !d.steadyUse:
		return "any" // a random wait decides in which ten seconds a packet counts
	case name == "free" && m.Interface().(*mt.QueueStatus).MeshPacketId > lastScriptID:
		return transcript.Near(int64(value.Uint()), 1) // a regular broadcast may come before a random wait ends, or after
	case near && field.Kind() == protoreflect.FloatKind:
		return transcript.Near(int64(100*value.Float()), tolerance)
	case near:
		return transcript.Near(int64(value.Uint()), tolerance)
	case name == "payload":
		return d.payload(m.Interface().(*mt.Data))
	case field.Kind() == protoreflect.BytesKind:
		return fmt.Sprintf("%x", value.Bytes())
	case field.Kind() == protoreflect.StringKind:
		return strconv.Quote(value.String())
	case slices.Contains([]protoreflect.Name{"id", "request_id", "mesh_packet_id", "reply_id"}, name):
		return d.id(uint32(value.Uint()))
	}
	return fmt.Sprint(value)
}

func (d *describer) payload(data *mt.Data) string {
	if kind := payloads[data.Portnum]; kind != nil {
		if m := kind.ProtoReflect().New(); proto.Unmarshal(data.Payload, m.Interface()) == nil {
			return d.message(m)
		}
	}
	return strconv.Quote(string(data.Payload))
}
