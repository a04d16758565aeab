package model_test

import (
	"fmt"
	"slices"
	"time"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

var companionScripts = []script{
	{"device", companion, device, nil},
	{"settings", companion, settings, nil},
	{"auto-add", companion, autoAdd, []ability{limitsNumbers}},
	{"framing", companion, framing, nil},
	{"channels", companion, channels, nil},
	{"raw", companion, rawPackets, nil},
	{"relaying", companion, companionRelaying, nil},
	{"contacts", companion, contacts, []ability{listsContacts}},
	{"adverts", companion, adverts, []ability{listsContacts, limitsNumbers}},
	{"full-table", companion, fullTable, []ability{listsContacts}},
	{"messages", companion, messages, nil},
	{"queue", companion, offlineQueue, nil},
	{"requests", companion, requests, []ability{listsContacts}},
	{"telemetry", companion, companionTelemetry, nil},
	{"restart", companion, companionRestart, []ability{listsContacts, keepsRadio}},
	{"sharing", companion, sharing, []ability{appendsToFiles}},
	{"keys", companion, keys, []ability{movesKeys, keepsDecimals}},
	{"factory-reset", companion, factoryReset, []ability{erases}},
}

func (b *bench) appStart() []byte { return b.do(mc.CmdAppStart, make([]byte, 7), []byte("test")) }

func contactOf(peer *mc.Identity, t mc.NodeType) *mc.Contact {
	return &mc.Contact{Key: peer.Public, Type: t, PathLen: mc.NoPath, Name: peer.Public.String()[:6], Modified: 1754700000}
}

func (b *bench) put(c *mc.Contact) []byte { return b.frame(c.Encode(byte(mc.CmdAddUpdateContact))) }

func (b *bench) add(peer *mc.Identity, t mc.NodeType) { b.put(contactOf(peer, t)) }

// send returns the code of the ACK that the node awaits.
func (b *bench) send(to *mc.Identity, text mc.Text) []byte {
	text.Timestamp = b.stamp()
	return awaitedTag(b.frame((&mc.Outgoing{To: to.Public.Prefix(), Text: text}).Encode()))
}

func awaitedTag(frame []byte) []byte {
	sent, _ := mc.ParseSent(frame)
	return u32(sent.Tag)
}

func (b *bench) drain() {
	for mc.Code(b.do(mc.CmdSyncNextMessage)[0]) != mc.RespNoMoreMessages {
	}
}

func (b *bench) stats() {
	for kind := range byte(4) {
		b.do(mc.CmdGetStats, []byte{kind})
	}
}

// each gives the command once with each argument, and then the query that shows what it did.
func (b *bench) each(c mc.Command, query func() []byte, arguments ...[]byte) {
	for _, argument := range arguments {
		b.do(c, argument)
		query()
	}
}

func (b *bench) asking(c mc.Command, argument ...byte) func() []byte {
	return func() []byte { return b.do(c, argument) }
}

func device(b *bench) {
	b.do(mc.CmdDeviceQuery, []byte{3})
	b.appStart()
	b.each(mc.CmdSetDeviceTime, b.asking(mc.CmdGetDeviceTime), u32(1800000000), u32(1700000000), u32(1800000001))
	b.do(mc.CmdGetBattAndStorage)
	b.do(mc.CmdGetCustomVars)
	b.do(mc.CmdSetCustomVar, []byte("gps:1"))
	b.do(mc.CmdGetAllowedRepeatFreq)
	b.do(mc.CmdReboot, []byte("not now"))
	b.do(mc.CmdFactoryReset, []byte("not now"))
	b.stats()

	b.do(mc.CmdSignData, filler(5))
	b.do(mc.CmdSignFinish)
	for _, chunks := range []int{0, 2, 48} {
		b.do(mc.CmdSignStart)
		for range chunks {
			b.do(mc.CmdSignData, filler(175))
		}
		b.do(mc.CmdSignFinish)
	}
}

func params(freqKHz, bandwidthHz uint32, sf, cr byte) mc.RadioParams {
	return mc.RadioParams{FreqKHz: freqKHz, BandwidthHz: bandwidthHz, SF: sf, CR: cr}
}

func settings(b *bench) {
	query := b.asking(mc.CmdDeviceQuery, 3)
	b.each(mc.CmdSetAdvertName, b.appStart, []byte("Ann"), filler(40), []byte("cut\x00here"), append(filler(22), "\U0001F4E1\xff"...))
	south := mc.Position{Lat: -33868821, Lon: 151209297}
	b.each(mc.CmdSetAdvertLatLon, b.appStart, u32(90000001, 0), u32(0, 180000001), u32(56123457, 2000003, 9), south.Append(nil))
	b.each(mc.CmdSetRadioTXPower, b.appStart, []byte{23}, []byte{0xF6}, []byte{0xF7}, []byte{14})
	b.each(mc.CmdSetTuningParams, b.asking(mc.CmdGetTuningParams), u32(1234, 2345), u32(70001, 99999), u32(0, 1000))
	b.each(mc.CmdSetOtherParams, b.appStart, []byte{1}, []byte{0, 0xFF}, []byte{0, 0x16, 1}, []byte{0, 0, 1, 2, 9})
	b.each(mc.CmdSetDevicePIN, query, u32(99999), u32(123456), u32(1000000), u32(0))
	for _, r := range []mc.RadioParams{
		params(149999, 62500, 8, 5), params(910525, 6999, 8, 5), params(910525, 62500, 13, 5), params(910525, 62500, 8, 4), params(910525, 41700, 7, 8),
		params(2400000, 100000, 9, 6), params(433175, 7800, 5, 5), fast,
	} {
		for repeat := range byte(2) {
			b.tune(r, repeat)
			b.appStart()
			query()
			b.note("%v", b.rig.Radio())
		}
	}
	b.tune(fast)

	floods := func() []byte {
		b.do(mc.CmdSendSelfAdvert, []byte{1})
		return b.do(mc.CmdSendChannelTxtMsg, []byte{0, 0}, u32(b.stamp()), []byte("hi"))
	}
	b.each(mc.CmdSetPathHashMode, floods, []byte{0, 3}, []byte{1, 1}, []byte{0, 2}, []byte{0, 1})
	sco, fife := mc.RegionKeyOf("sco"), mc.RegionKeyOf("fife")
	scopes := [][]byte{nil, make([]byte, 47), append(filler(31), sco[:]...), mc.Scope{Name: "sco", Key: sco}.Encode(0)[1:]}
	b.each(mc.CmdSetDefaultFloodScope, b.asking(mc.CmdGetDefaultFloodScope), scopes...)
	b.each(mc.CmdSetFloodScopeKey, floods, append([]byte{0}, fife[:]...), []byte{1}, []byte{2}, []byte{0, 1, 2})
	b.each(mc.CmdSetDefaultFloodScope, floods, nil)
	b.do(mc.CmdSendSelfAdvert)
}

func autoAdd(b *bench) {
	b.each(mc.CmdSetAutoAddConfig, b.asking(mc.CmdGetAutoAddConfig), []byte{0x1F, 200}, []byte{3}, []byte{0, 0})
}

func framing(b *bench) {
	getTime := mc.AppendFrame(nil, mc.CmdGetDeviceTime.Frame(), true)
	b.write(slices.Concat([]byte("noise\r\n"), getTime, []byte("<\x00\x00"), getTime, getTime[:2]))
	b.write(getTime[2:])
	b.write(mc.AppendFrame(nil, mc.CmdSetAdvertName.Frame(filler(400)), true))
	b.appStart()
	// Every code alone, completed by what a longer frame left behind.
	for code := range byte(70) {
		if c := mc.Command(code); c != mc.CmdSendChannelTxtMsg && c != mc.CmdExportPrivateKey && c != mc.CmdGetContacts {
			b.do(200, slices.Repeat([]byte{1}, 175))
			b.do(c)
		}
	}
	b.appStart()
	// More packets than the node has buffers for.
	b.write(slices.Repeat(mc.AppendFrame(nil, mc.CmdSendSelfAdvert.Frame(), true), 20))
	b.stats()
}

func channels(b *bench) {
	key, _ := mc.ChannelKeyOf("#test", "")
	set := func(c mc.Channel, more ...byte) { b.frame(append(c.Encode(byte(mc.CmdSetChannel)), more...)) }
	set(mc.Channel{Slot: 40, Name: "far", Key: key})
	set(mc.Channel{Slot: 1, Name: "long key", Key: key}, filler(16)...)
	set(mc.Channel{Slot: 39, Name: "#test", Key: key})
	set(mc.Channel{Slot: 7, Name: string(filler(40)), Key: key})
	b.appStart()
	b.exactPadding = true
	for _, slot := range []byte{0, 1, 7, 39, 40} {
		b.do(mc.CmdGetChannel, []byte{slot})
		b.do(mc.CmdSendChannelTxtMsg, []byte{0, slot}, u32(b.stamp()), filler(int(slot)*4+1))
		b.do(mc.CmdSendChannelData, []byte{slot, mc.NoPath, 1, 2}, filler(int(slot)))
	}
	b.do(mc.CmdSendChannelTxtMsg, []byte{1, 0}, u32(1), filler(3))
	for _, data := range [][]byte{{0, 0xC1, 1, 0}, {0, 0, 0, 0}, {0, 0x42, 1, 2, 3, 4, 9, 9, 5}, {0, 0}} {
		b.do(mc.CmdSendChannelData, data)
	}
	for size := 165; size <= 168; size++ {
		b.do(mc.CmdSendChannelData, []byte{0, 0, 1, 0}, filler(size))
	}
	for version := range byte(5) {
		b.do(mc.CmdDeviceQuery, []byte{version})
		text := b.groupText(key, "Ann: hello")
		b.hear(text, text, along(b.groupText(mc.PublicChannelKey, string(filler(170))), mc.Path{Mode: 1, Hashes: filler(4)}),
			b.groupText(mc.ChannelKey{9}, "not for us"),
			direct(mc.TypeGroupText, mc.SealGroup(key, mc.Text{Timestamp: b.stamp(), Type: mc.TextCommand}.Encode())),
			direct(mc.TypeGroupData, mc.SealGroup(key, mc.GroupData{Type: 7, Data: filler(164 + int(version))}.Encode())),
			direct(mc.TypeGroupData, mc.SealGroup(key, []byte{1, version, 14})))
		b.drain()
	}
}

func rawPackets(b *bench) {
	for _, path := range [][]byte{{0, 1}, {1, 1, 2, 3, 4}, {1, 1, 2, 3}, append([]byte{0}, filler(65)...), append([]byte{3}, filler(160)...)} {
		b.do(mc.CmdSendTracePath, u32(7, 8), path)
	}
	trace := func(flags byte, hashes, snrs int) mc.Packet {
		return along(direct(mc.TypeTrace, mc.Trace{Tag: 7, Auth: 8, Flags: flags, Hashes: filler(hashes)}.Encode()), hops(filler(snrs)...))
	}
	b.hear(trace(0, 2, 2), trace(0, 2, 2), trace(0, 3, 2), trace(1, 4, 2), trace(2, 5, 2), trace(0, 0, 0), flood(trace(0, 0, 0)))
	b.each(mc.CmdSendControlData, b.asking(mc.CmdGetStats, 2), []byte{0x80, 4, 1, 2, 3, 4}, []byte{0x10})
	control := direct(mc.TypeControl, []byte{0x92, 1, 2})
	b.hear(control, control, flood(control), along(control, hops(1)), direct(mc.TypeControl, []byte{0x12}),
		direct(mc.TypeControl, append([]byte{0x80}, filler(172)...)))
	for _, data := range [][]byte{{0, 1, 2, 3, 4}, {2, 1, 2, 3, 4, 5}, {2, 1, 2, 3, 4, 5, 6}, {0x80, 1, 2, 3, 4}, append([]byte{0x41}, filler(70)...)} {
		b.do(mc.CmdSendRawData, data)
	}
	raw := direct(mc.TypeRawCustom, filler(9))
	b.hear(flood(raw), raw, raw, direct(mc.TypeRawCustom, nil), direct(mc.TypeRawCustom, filler(173)))
	for _, packet := range [][]byte{scoped(raw, "sco").Encode(), {0xC1, 0}, {0x01, 5, 1}, {0x3D, 0}} {
		b.do(mc.CmdSendRawPacket, []byte{3}, packet)
	}
	b.do(mc.CmdSendRawPacket, []byte{255}, raw.Encode())
	for _, data := range [][]byte{{0x11}, {0x41, 0, 1}, {0x11, 0xC0, 1}, {0x11, 9, 1}, {0x10, 1, 2}, append([]byte{0x11, 0}, filler(185)...)} {
		b.hearBytes(data)
	}
	b.stats()
}

func companionRelaying(b *bench) {
	b.hear(b.groupText(mc.PublicChannelKey, "not relayed"))
	b.tune(fast, 1)
	b.untimed = true
	b.hear(b.groupText(mc.PublicChannelKey, "relayed"), scoped(b.groupText(mc.ChannelKey{}, "anywhere"), "eng"),
		along(direct(mc.TypeRawCustom, filler(5)), b.through(0, 7)), along(direct(mc.TypeAck, u32(5)), b.through(1)),
		flood(b.login(alice, "for this node")), flood(b.text(alice, mc.TextPlain, "from a stranger")))
	b.stats()
}

func contacts(b *bench) {
	list := b.asking(mc.CmdGetContacts)
	list()
	full := &mc.Contact{Key: alice.Public, Type: 2, Flags: 3, PathLen: 0x42, Path: [64]byte(filler(64)), Name: string(filler(31)),
		LastAdvert: 5, Position: mc.Position{Lat: 6, Lon: -7}, Modified: 1754700100}
	b.put(full)
	b.add(bob, mc.NodeRoom)
	b.add(carol, mc.NodeNone)
	list()
	b.do(mc.CmdGetContacts, u32(1754700000))
	full.Position, full.Name = mc.Position{Lat: 1}, "Alice"
	for _, size := range []int{136, 143, 144, 147, 100, 35} {
		b.frame(full.Encode(byte(mc.CmdAddUpdateContact))[:size])
		b.do(mc.CmdGetContactByKey, alice.Public[:])
	}
	for _, c := range []mc.Command{mc.CmdResetPath, mc.CmdGetContactByKey, mc.CmdShareContact, mc.CmdExportContact, mc.CmdRemoveContact} {
		b.each(c, list, alice.Public[:], dave.Public[:])
	}
	b.do(mc.CmdGetContactByKey, carol.Public[:])
	listing := mc.AppendFrame(nil, mc.CmdGetContacts.Frame(), true)
	b.write(slices.Concat(listing, listing))
	b.write(mc.AppendFrame(listing, mc.CmdAppStart.Frame(make([]byte, 7)), true))
	b.each(mc.CmdRemoveContact, list, carol.Public[:], make([]byte, 32))
}

func adverts(b *bench) {
	old, forged := b.advert(alice, mc.NodeCompanion, "Old"), b.advert(bob, mc.NodeRoom, "Bob")
	forged.Payload[40]++
	signed := func(data ...byte) mc.Packet { return direct(mc.TypeAdvert, mc.SignAdvert(carol, b.stamp(), data)) }
	b.hear(flood(b.advert(alice, mc.NodeRepeater, "Alice"), 1, 2), old, b.advert(alice, mc.NodeCompanion, "Alice again"), forged,
		b.advert(b.self, mc.NodeCompanion, "Me"), b.advert(bob, mc.NodeRoom, ""), signed(0x91, 1, 2), signed(0xE9, 1, 2, 3, 4, 'C'),
		signed(0x80, 'N'), signed(0x81, 'M'), direct(mc.TypeAdvert, old.Payload[:99]))
	for _, peer := range []*mc.Identity{alice, bob} {
		b.do(mc.CmdGetAdvertPath, []byte{0}, peer.Public[:])
	}
	b.do(mc.CmdSetOtherParams, []byte{1})
	b.do(mc.CmdSetAutoAddConfig, []byte{0x0C, 2})
	for i, peer := range crowd[4:24] {
		b.hear(flood(b.advert(peer, mc.NodeType(i%6), "Peer"), filler(i%4)...))
	}
	for _, peer := range crowd[:10] {
		b.do(mc.CmdGetAdvertPath, []byte{0}, peer.Public[:])
	}
	card := flood(b.advert(dave, mc.NodeRoom, "Dave")).Encode()
	b.each(mc.CmdImportContact, b.asking(mc.CmdGetContacts), card, card, flood(forged).Encode(), append([]byte{0x15}, card[1:]...), card[:98])
	b.do(mc.CmdRemoveContact, dave.Public[:])
	b.each(mc.CmdImportContact, b.asking(mc.CmdGetContacts), card)
	b.do(mc.CmdExportContact)
}

func fullTable(b *bench) {
	for i, peer := range crowd[:101] {
		c := contactOf(peer, mc.NodeCompanion)
		c.Modified, c.Flags = 1754600000+uint32(i*7%100), byte(i%2^1)
		b.put(c)
	}
	b.hear(b.advert(crowd[101], mc.NodeCompanion, "No room"))
	b.do(mc.CmdSetAutoAddConfig, []byte{1})
	b.hear(b.advert(crowd[102], mc.NodeCompanion, "Evicts"))
	b.add(crowd[103], mc.NodeRepeater)
	b.do(mc.CmdGetContacts)
}

func companionRestart(b *bench) {
	show := func() {
		b.appStart()
		for _, c := range []mc.Command{mc.CmdGetContacts, mc.CmdGetDeviceTime, mc.CmdGetTuningParams, mc.CmdGetAutoAddConfig,
			mc.CmdGetDefaultFloodScope, mc.CmdSyncNextMessage} {
			b.do(c)
		}
		b.do(mc.CmdDeviceQuery, []byte{3})
		for slot := range byte(3) {
			b.do(mc.CmdGetChannel, []byte{slot})
			b.do(mc.CmdSendChannelTxtMsg, []byte{0, slot}, u32(1), filler(1))
		}
	}
	b.do(mc.CmdSetDeviceTime, u32(1800000000))
	b.do(mc.CmdSetAdvertName, []byte("Kept \"\\\xff"))
	b.do(mc.CmdSetAdvertLatLon, u32(56123457, 2000003))
	b.do(mc.CmdSetTuningParams, u32(25001, 12345))
	b.do(mc.CmdSetOtherParams, []byte{0, 0x26, 1, 1})
	b.do(mc.CmdSetAutoAddConfig, []byte{5, 3})
	b.do(mc.CmdSetDevicePIN, u32(654321))
	b.do(mc.CmdSetPathHashMode, []byte{0, 2})
	b.frame(mc.Scope{Name: "sco", Key: mc.RegionKeyOf("sco")}.Encode(byte(mc.CmdSetDefaultFloodScope)))
	b.do(mc.CmdSetFloodScopeKey, []byte{1})
	b.frame(mc.Channel{Slot: 1, Name: "one", Key: mc.ChannelKey{1}}.Encode(byte(mc.CmdSetChannel)))
	b.hear(b.advert(alice, mc.NodeRoom, "Saved in time"), b.text(alice, mc.TextSigned, "lost with the RAM"))
	b.wait(5 * time.Second)
	b.add(bob, mc.NodeCompanion)
	b.cycle()
	show()
	b.do(mc.CmdSendLogin, alice.Public[:])
	b.add(carol, mc.NodeCompanion)
	b.do(mc.CmdReboot, []byte("reboot"))
	b.cycle()
	show()
}

func sharing(b *bench) {
	b.hear(along(scoped(b.advert(alice, mc.NodeRepeater, "Alice"), "sco"), hops(1, 2)), b.advert(bob, mc.NodeCompanion, "Bob"))
	for range 2 {
		for _, peer := range []*mc.Identity{alice, bob} {
			b.do(mc.CmdExportContact, peer.Public[:])
			b.do(mc.CmdShareContact, peer.Public[:])
		}
		b.wait(5 * time.Second)
		b.cycle()
	}
}

func keys(b *bench) {
	b.add(bob, mc.NodeCompanion)
	b.send(bob, mc.Text{Text: "as before"})
	b.wait(5 * time.Second)
	b.add(carol, mc.NodeCompanion)
	unclamped := alice.Private
	unclamped[0] |= 1
	b.each(mc.CmdImportPrivateKey, b.asking(mc.CmdExportPrivateKey), make([]byte, 64), unclamped[:], alice.Private[:63], alice.Private[:])
	b.self = alice
	b.do(mc.CmdGetContacts)
	b.send(bob, mc.Text{Text: "as Alice"})
	b.cycle()
	b.appStart()
}

func factoryReset(b *bench) {
	b.do(mc.CmdSetAdvertName, []byte("Before"))
	b.add(bob, mc.NodeCompanion)
	b.wait(5 * time.Second)
	b.do(mc.CmdFactoryReset, []byte("reset"))
	b.cycle()
	info, _ := mc.ParseSelfInfo(b.appStart())
	b.steps[len(b.steps)-1].notes = nil // the new key is random
	b.note("new key: %t, named after it: %t, radio %v", info.Key != b.self.Public, info.Name == fmt.Sprintf("%X", info.Key[:4]), info.Radio)
	b.do(mc.CmdGetContacts)
}
