package model_test

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

var adminChannel = wire.NewChannel("admin", keyOf("admin"))

var appScripts = []script{
	{"factory", blank, factory},
	{"handshake", client, handshakes},
	{"texts", client, texts},
	{"refusals", client, refusals},
	{"limits", client, rateLimits},
	{"absence", client, absence},
	{"announcements", client, announcements},
	{"positions", client, ownPositions},
	{"reading", client, reading},
	{"settings", client, settings},
	{"roles", client, everyRole},
	{"database", client, database},
	{"remote-admin", client, remoteAdmin},
	{"duty-cycle", client, dutyCycle},
}

func factory(b *bench) {
	b.write(heartbeat(0))
	b.end()
	b.look()
	b.send(wire.Broadcast, text("no region"))
	b.end()
	b.step(alice.info(wire.Broadcast))
	b.each(setConfig(&mt.SecurityConfig{PrivateKey: selfKey}))
	b.look()
	b.each(setConfig(&mt.LoRaConfig{UsePreset: true, Region: mt.Region_REGION_EU_868, HopLimit: 3}))
	b.look()
	b.wait(3 * time.Minute)
	for _, reset := range []protoreflect.Name{"factory_reset_config", "factory_reset_device"} {
		b.send(self, wire.Carry(mt.Port_PORT_ADMIN, verb(reset, int32(1))))
		b.end()
		b.cutPower() // the firmware fills in the modulation only from its second start on
		b.look()
	}
}

func handshakes(b *bench) {
	b.lookInTwo()
	b.end()
	b.look()
	b.write(disconnect)
	b.end()
	b.connect()
	b.cutPower()
	b.lookInTwo()
	b.end()
}

func texts(b *bench) {
	b.send(wire.Broadcast, text("unheard"), acked)
	b.end()
	b.send(wire.Broadcast, text("relayed"), acked, onClub)
	b.echo(b.awaitPacket(), mast)
	b.end()
	b.send(alice.num, text("unheard"), acked, func(p *mt.MeshPacket) { p.HopLimit = 0 })
	b.end()
	id := b.send(alice.num, text("delivered"), acked)
	b.echo(b.awaitPacket(), mast)
	b.step(alice.acks(self, id).via(mast).acked())
	b.send(alice.num, text("by the route, and then by flood"), acked)
	b.end()
	id = b.send(bob.num, text("to a neighbour"), acked)
	b.awaitPacket()
	b.step(bob.acks(self, id).acked())
	b.send(bob.num, text("by the route, with no ACK wanted"))
	b.end()
	id = b.send(bob.num, text("that Bob cannot read"), acked)
	b.awaitPacket()
	b.step(bob.says(self, wire.Verdict(id, mt.Reason_REASON_PKI_UNKNOWN_PUBKEY)))
	b.send(wire.Broadcast, &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte("👍"), ReplyId: id, Emoji: 1})
	b.end()
	b.send(wire.Broadcast, text("without an id"), func(p *mt.MeshPacket) { p.Id, p.HopLimit = 0, 9 })
	b.end()
	b.send(self, text("to itself"), acked)
	b.end()
	b.send(wire.Broadcast, asking(text("anyone?")))
	b.end()
}

func refusals(b *bench) {
	for _, to := range []uint32{0, carol.num} {
		b.send(to, text("no key"), acked)
		b.end()
	}
	for _, size := range []int{220, 221, 232, 233, 234, 235} {
		for _, to := range []uint32{wire.Broadcast, alice.num} {
			b.send(to, text(strings.Repeat("x", size)))
			b.end()
		}
	}
	for _, change := range []func(*mt.MeshPacket){
		func(p *mt.MeshPacket) { p.Channel, p.To = 5, wire.Broadcast },
		func(p *mt.MeshPacket) { p.PkiEncrypted, p.To = true, wire.Broadcast },
		func(p *mt.MeshPacket) { p.PkiEncrypted, p.PublicKey = true, bob.identity.Public() },
		func(p *mt.MeshPacket) { p.Body = nil },
		func(p *mt.MeshPacket) { p.Channel, p.Body = 77, &mt.MeshPacket_Encrypted{Encrypted: []byte("sealed")} },
	} {
		b.send(alice.num, text("odd"), change)
		b.end()
	}
	off := lora(mt.Region_REGION_US)
	off.TxEnabled = false
	b.each(setConfig(off))
	b.send(wire.Broadcast, text("with the transmitter off"), acked)
	b.end()
}

func rateLimits(b *bench) {
	twice := func(to uint32, data func() *mt.Data, changes ...func(*mt.MeshPacket)) {
		b.holding(func() {
			b.send(to, data(), changes...)
			b.send(to, data(), changes...)
		})
		b.end()
	}
	hello := func() *mt.Data { return text("hello") }
	twice(wire.Broadcast, hello)
	twice(wire.Broadcast, hello, func(p *mt.MeshPacket) { p.From = self })
	twice(wire.Broadcast, func() *mt.Data { return raw(256, "same id") }, func(p *mt.MeshPacket) { p.Id = 999 })
	twice(wire.Broadcast, func() *mt.Data { return raw(mt.Port_PORT_WAYPOINT, "") })
	twice(wire.Broadcast, func() *mt.Data { return raw(mt.Port_PORT_ALERT, "fire") })
	twice(alice.num, func() *mt.Data { return asking(battery()) })
	twice(alice.num, func() *mt.Data { return asking(trace(nil)) })
	twice(wire.Broadcast, func() *mt.Data { return asking(trace(nil)) })
	b.holding(func() {
		for i := range uint32(wire.TxQueue + 3) {
			b.send(wire.Broadcast, raw(256, "a"), func(p *mt.MeshPacket) { p.Priority = 60 + i%3*5 })
		}
	})
	b.end()
}

// absence leaves the node without an app for more packets than it keeps.
func absence(b *bench) {
	b.write(disconnect)
	b.end()
	for i := range wire.DefaultBacklog + 4 {
		b.step(alice.says(wire.Broadcast, raw([]mt.Port{mt.Port_PORT_TEXT, 256}[i%2], fmt.Sprint(i))).hops(0, 3))
	}
	for range 3 {
		b.step(bob.says(self, asking(battery())))
	}
	b.look()
	b.wait(2 * time.Minute)
}

func announcements(b *bench) {
	for range 4 {
		b.write(heartbeat(wire.AnnounceNonce))
		b.end()
	}
	b.cutPower()
	b.connect()
	b.step(alice.asksInfo(self))
	b.wait(11 * time.Minute)
	b.step(alice.asksInfo(self))
	b.step(bob.asksInfo(wire.Broadcast).acked())
	b.wait(11 * time.Minute)
	b.step(carol.says(wire.Broadcast, text("a stranger")).on(club))
	b.cutPower()
	b.look()
	b.cutPower()
	b.look()
	b.each(setConfig(&mt.DeviceConfig{NodeInfoBroadcastSecs: 60}))
	b.each(setConfig(&mt.TelemetryConfig{DeviceTelemetryEnabled: true, DeviceUpdateInterval: 60}))
	b.connect()
	b.wait(65 * time.Minute)
}

func ownPositions(b *bench) {
	b.step(alice.says(self, asking(position(nil))))
	b.send(self, position(place(56.3, -2.8)))
	b.end()
	b.step(alice.says(self, asking(position(nil))).on(club))
	b.step(bob.says(self, asking(position(nil))))
	b.send(self, position(place(57.3, -2.8)))
	b.wait(6 * time.Minute)
	b.send(wire.Broadcast, position(place(57.3001, -2.8)))
	b.end()
	b.send(alice.num, position(place(1, 2)), onClub)
	b.end()
	b.each(verb("set_fixed_position", place(-33.9, 18.4)))
	b.send(self, position(place(10, 10)))
	b.look()
	b.cutPower()
	b.connect()
	b.wait(2 * time.Minute)
	b.each(verb("remove_fixed_position", true))
	b.look()
	b.cutPower()
	dated := place(56, -3)
	dated.Time, dated.LocationSource = b.date(), 2
	b.write(wantConfig(4))
	b.step(alice.says(wire.Broadcast, position(dated)).hops(0, 3))
	b.look()
}

func reading(b *bench) {
	for i := range uint32(18) {
		b.admin(verb("get_config_request", i))
		b.admin(verb("get_module_config_request", i))
		b.admin(verb("get_channel_request", i))
		b.end()
	}
	b.each(verb("get_owner_request", true), verb("get_device_metadata_request", true), verb("get_ui_config_request", true))
	b.each(verb("set_ringtone_message", "a:d=4:c"), verb("get_ringtone_request", true))
	b.admin(verb("get_owner_request", true), acked, func(p *mt.MeshPacket) { p.PkiEncrypted = true })
	b.send(self, wire.Carry(mt.Port_PORT_ADMIN, verb("get_owner_request", true)), acked)
	b.send(self, asking(raw(mt.Port_PORT_ADMIN, "\xff")))
	b.send(self, asking(battery()))
	b.end()
	b.steadyUse = true
	b.hear(alice.says(wire.Broadcast, text("to be counted")).hops(0, 3))
	b.hearBytes([]byte("short"))
	b.pause(moment)
	b.send(self, asking(stats()))
	b.end()
}

func settings(b *bench) {
	slow, custom := lora(mt.Region_REGION_ANZ), lora(mt.Region_REGION_US)
	slow.ModemPreset, slow.TxPower = mt.Preset_PRESET_LONG_MODERATE, 0
	custom.UsePreset, custom.Bandwidth, custom.SpreadFactor, custom.CodingRate, custom.ChannelNum = false, 125, 9, 6, 4
	for _, m := range []*mt.AdminMessage{
		verb("set_owner", &mt.User{LongName: "Renamed", ShortName: "RN"}),
		verb("set_owner", &mt.User{LongName: "Renamed", IsUnmessagable: new(false)}),
		verb("set_owner", &mt.User{LongName: "  "}),
		verb("set_owner", &mt.User{ShortName: "too long"}),
		setChannel(2, "third", []byte{2}, 0), setChannel(8, "ninth", nil, 0), setChannel(3, "a name too long", nil, 0),
		verb("set_channel", &mt.Channel{Index: 2}),
		setConfig(&mt.DisplayConfig{ScreenOnSecs: 600}), setConfig(&mt.DisplayConfig{ScreenOnSecs: 5}),
		setConfig(&mt.PowerConfig{LsSecs: 7}), setConfig(&mt.NetworkConfig{}), setConfig(&mt.BluetoothConfig{}),
		setConfig(&mt.PositionConfig{PositionBroadcastSecs: 60, GpsMode: 2}),
		setConfig(&mt.NeighborInfoConfig{UpdateInterval: 5}),
		setConfig(&mt.SecurityConfig{PrivateKey: selfKey, IsManaged: true}),
		verb("store_ui_config", &mt.DeviceUIConfig{ScreenTimeout: 9}),
		verb("reboot_seconds", int32(3)), verb("reboot_seconds", int32(60)), verb("reboot_seconds", int32(-1)),
		beginEdit, verb("set_owner", &mt.User{LongName: "Edited"}), commitEdit,
		setConfig(custom), setConfig(slow),
	} {
		b.admin(m)
		b.end()
		b.write(wantConfig(wire.OnlyConfig))
		b.end(fmt.Sprintf("%+v", b.rig.Radio()))
	}
	b.each(beginEdit, verb("set_owner", &mt.User{LongName: "Never committed"}))
	b.cutPower()
	b.write(wantConfig(5))
	b.admin(setConfig(&mt.SecurityConfig{PrivateKey: selfKey, IsManaged: true, AdminKey: [][]byte{alice.identity.Public()}}))
	b.admin(verb("get_owner_request", true))
	b.end()
}

func everyRole(b *bench) {
	for role := range mt.Role(13) {
		b.each(setConfig(&mt.DeviceConfig{Role: 12 - role, RebroadcastMode: mt.Rebroadcast_REBROADCAST_NONE}))
		b.look()
	}
}

func database(b *bench) {
	impostor, twin := *alice, *carol
	impostor.identity, twin.identity = carol.identity, wire.NewIdentity(selfKey)
	b.step(impostor.info(wire.Broadcast), twin.info(wire.Broadcast))
	b.step(alice.says(wire.Broadcast, position(place(56, -3))), bob.says(wire.Broadcast, battery()))
	b.step(mast.info(alice.num).on(club))
	b.look()
	for _, m := range []*mt.AdminMessage{
		verb("set_favorite_node", alice.num), verb("toggle_muted_node", alice.num), verb("set_ignored_node", bob.num),
		verb("add_contact", &mt.SharedContact{NodeNum: carol.num, User: carol.user(), ManuallyVerified: true}),
		verb("add_contact", &mt.SharedContact{NodeNum: carol.num, User: mast.user()}),
		verb("remove_ignored_node", bob.num), verb("remove_favorite_node", alice.num),
		verb("remove_by_nodenum", mast.num), verb("nodedb_reset", true),
		verb("remove_favorite_node", carol.num), verb("nodedb_reset", false),
	} {
		b.each(m)
		b.hear(bob.says(wire.Broadcast, text("still here")).hops(0, 3))
		b.pause(moment)
		b.lookInTwo()
		b.end()
	}
}

func remoteAdmin(b *bench) {
	from := func(p *peer, m *mt.AdminMessage) packet {
		return p.says(self, asking(wire.Carry(mt.Port_PORT_ADMIN, m)))
	}
	ask := verb("get_owner_request", true)
	change := func() *mt.AdminMessage {
		m := verb("set_favorite_node", bob.num)
		m.SessionPasskey = b.passkey
		return m
	}
	b.step(from(alice, ask))
	b.step(from(alice, ask).on(longFast))
	b.step(from(carol, ask).acked())
	security := &mt.SecurityConfig{PrivateKey: selfKey, AdminKey: [][]byte{alice.identity.Public()}}
	b.each(setConfig(security), setChannel(2, adminChannel.Name, adminChannel.Key, 0))
	b.step(from(alice, change()))
	b.step(from(alice, ask).acked())
	b.step(from(alice, change()))
	b.step(from(bob, ask).on(adminChannel))
	security.AdminChannelEnabled = true
	b.each(setConfig(security))
	b.step(from(bob, ask).on(adminChannel))
	b.step(from(bob, change()).on(adminChannel))
	b.wait(6 * time.Minute)
	b.step(from(alice, change()))
	b.admin(ask, func(p *mt.MeshPacket) { p.To = alice.num })
	b.awaitPacket()
	answer := wire.Carry(mt.Port_PORT_ADMIN, verb("get_owner_response", alice.user()))
	answer.RequestId = b.ids
	b.step(alice.says(self, answer))
	b.look()
}

// dutyCycle sends until the 1% of a region is spent.
func dutyCycle(b *bench) {
	b.each(setConfig(lora(mt.Region_REGION_UA_868)))
	b.connect()
	for range 22 {
		b.send(wire.Broadcast, text(strings.Repeat("x", 200)))
		b.end()
	}
	b.step(alice.says(wire.Broadcast, text("not relayed")))
}
