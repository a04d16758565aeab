package model_test

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// peer is a node that the bench plays.
type peer struct {
	name     string
	num      uint32
	role     mt.Role
	identity *wire.Identity
}

func newPeer(name string, num uint32, role mt.Role) *peer {
	return &peer{name, num, role, wire.NewIdentity(keyOf(name))}
}

var (
	alice = newPeer("Alice", 0x1A0000A1, mt.Role_ROLE_CLIENT)
	bob   = newPeer("Bob", 0x1B0000B2, mt.Role_ROLE_CLIENT)
	carol = newPeer("Carol", 0x1C0000C3, mt.Role_ROLE_CLIENT)
	mast  = newPeer("Mast", 0x1D0000D4, mt.Role_ROLE_ROUTER)
	peers = []*peer{alice, bob, carol, mast}

	selfPublic = wire.NewIdentity(selfKey).Public()
)

// packet is one from a peer. Without a channel it is encrypted to the node's key.
type packet struct {
	wire.Header
	sender  *peer
	channel *wire.Channel
	data    *mt.Data
}

func (p *peer) user() *mt.User {
	return &mt.User{
		Id: wire.ID(p.num), LongName: p.name, ShortName: p.name[:1], Macaddr: wire.MAC(p.num), HwModel: 9,
		Role: p.role, PublicKey: p.identity.Public(),
	}
}

// says returns a packet as firmware would first send it.
func (p *peer) says(to uint32, data *mt.Data) packet {
	data.Bitfield = new(uint32(0))
	if data.WantResponse {
		data.Bitfield = new(uint32(2))
	}
	header := wire.Header{From: p.num, To: to, HopLimit: 3, HopStart: 3, Relay: wire.LastByte(p.num)}
	if to == self && wire.Private(data.Portnum) {
		return packet{header, p, nil, data}
	}
	return packet{header, p, longFast, data}
}

func (p *peer) info(to uint32) packet { return p.says(to, wire.Carry(mt.Port_PORT_NODEINFO, p.user())) }

func (p *peer) asksInfo(to uint32) packet { return p.says(to, asking(p.info(to).data)) }

func (p *peer) acks(to, id uint32) packet { return p.says(to, wire.Verdict(id, mt.Reason_REASON_NONE)) }

func (p packet) hops(left, start uint8) packet {
	p.HopLimit, p.HopStart = left, start
	return p
}

// via returns the packet as a relay passes it on.
func (p packet) via(relay *peer) packet {
	p.HopLimit, p.Relay = p.HopLimit-1, wire.LastByte(relay.num)
	return p
}

func (p packet) on(channel *wire.Channel) packet {
	p.channel = channel
	return p
}

func (p packet) id(id uint32) packet {
	p.ID = id
	return p
}

func (p packet) acked() packet {
	p.WantAck = true
	return p
}

func (p packet) through(nextHop uint32) packet {
	p.NextHop = wire.LastByte(nextHop)
	return p
}

func (p packet) encode() []byte {
	if p.channel == nil {
		return p.Encode(p.sender.identity.Seal(selfPublic, p.From, p.ID, p.ID, p.data))
	}
	p.Hash = p.channel.Hash
	return p.Encode(p.channel.Seal(p.From, p.ID, p.data))
}

// echo has a peer relay a packet that the node has sent.
func (b *bench) echo(sent engine.Transmitted, relay *peer) {
	p := wire.Parse(sent.Data)
	p.HopLimit, p.Relay = p.HopLimit-1, wire.LastByte(relay.num)
	b.inputs = append(b.inputs, relay.name+" relays it")
	b.hearBytes(p.Encode(p.Body))
}

func text(words string) *mt.Data { return raw(mt.Port_PORT_TEXT, words) }

func raw(port mt.Port, payload string) *mt.Data {
	return &mt.Data{Portnum: port, Payload: []byte(payload)}
}

func asking(data *mt.Data) *mt.Data {
	data.WantResponse = true
	return data
}

func place(lat, lon float64) *mt.Position {
	return &mt.Position{LatitudeI: wire.Degrees(lat), LongitudeI: wire.Degrees(lon), Altitude: new(int32(40))}
}

func position(p *mt.Position) *mt.Data { return wire.Carry(mt.Port_PORT_POSITION, p) }

func trace(route *mt.RouteDiscovery) *mt.Data { return wire.Carry(mt.Port_PORT_TRACEROUTE, route) }

func battery() *mt.Data { return wire.BatteryData(firstDate, wire.Battery(3900)) }

func stats() *mt.Data {
	return wire.Carry(mt.Port_PORT_TELEMETRY, &mt.Telemetry{Variant: &mt.Telemetry_LocalStats{LocalStats: &mt.LocalStats{}}})
}

func wantConfig(nonce uint32) *mt.ToRadio {
	return &mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: nonce}}
}

func heartbeat(nonce uint32) *mt.ToRadio {
	return &mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{Heartbeat: &mt.Heartbeat{Nonce: nonce}}}
}

var (
	disconnect = &mt.ToRadio{Frame: &mt.ToRadio_Disconnect{Disconnect: true}}
	beginEdit  = verb("begin_edit_settings", true)
	commitEdit = verb("commit_edit_settings", true)
)

// verb returns the admin message with one field set.
func verb(name protoreflect.Name, value any) *mt.AdminMessage {
	m := &mt.AdminMessage{}
	if message, ok := value.(proto.Message); ok {
		value = message.ProtoReflect()
	}
	m.ProtoReflect().Set(m.ProtoReflect().Descriptor().Fields().ByName(name), protoreflect.ValueOf(value))
	return m
}

// setConfig returns the admin message that stores a group of the node's or of a module's settings.
func setConfig(group proto.Message) *mt.AdminMessage {
	for name, holder := range map[protoreflect.Name]proto.Message{
		"set_config": &mt.Config{}, "set_module_config": &mt.ModuleConfig{},
	} {
		fields := holder.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			if fields.Get(i).Message() == group.ProtoReflect().Descriptor() {
				holder.ProtoReflect().Set(fields.Get(i), protoreflect.ValueOf(group.ProtoReflect()))
				return verb(name, holder)
			}
		}
	}
	panic(fmt.Sprintf("%T is no group of settings", group))
}

func setChannel(slot int32, name string, key []byte, precision uint32) *mt.AdminMessage {
	settings := &mt.ChannelSettings{Name: name, Psk: key, ModuleSettings: &mt.ModuleSettings{PositionPrecision: precision}}
	return verb("set_channel", &mt.Channel{Index: slot, Role: mt.ChannelRole_CHANNEL_ROLE_SECONDARY, Settings: settings})
}

func lora(region mt.Region) *mt.LoRaConfig {
	return &mt.LoRaConfig{UsePreset: true, Region: region, HopLimit: 3, TxEnabled: true, TxPower: 17, Bandwidth: 250}
}
