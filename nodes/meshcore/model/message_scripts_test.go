package model_test

import (
	"fmt"
	"time"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func messages(b *bench) {
	b.add(twin, mc.NodeCompanion)
	b.add(alice, mc.NodeCompanion)
	b.send(bob, mc.Text{Text: "unknown"})
	b.send(alice, mc.Text{Type: mc.TextSigned, Text: "refused"})
	for _, text := range []mc.Text{{Text: string(filler(161))}, {Text: string(filler(160))}, {Attempt: 4, Text: string(filler(159))},
		{Attempt: 6, Text: "again"}, {Type: mc.TextCommand, Attempt: 7, Text: "ver"}} {
		b.send(alice, text)
	}
	b.hear(flood(b.text(alice, mc.TextPlain, "flooded"), 1, 2), b.text(alice, mc.TextPlain, "no path back"))

	ack := b.send(alice, mc.Text{Text: "by flood"})
	b.hear(flood(b.returnPath(alice, mc.Path{Mode: 1, Hashes: filler(6)}, mc.TypeAck, ack...), 9))
	ack = b.send(alice, mc.Text{Text: "by path"})
	b.hear(along(direct(mc.TypeAck, ack), hops(4)), direct(mc.TypeAck, ack))
	ack = b.send(alice, mc.Text{Text: "spare"})
	b.hear(direct(mc.TypeMultipart, append([]byte{0x13}, ack...)), direct(mc.TypeMultipart, append([]byte{0x03}, ack...)))
	first := b.send(alice, mc.Text{Text: "forgotten"})
	for i := range 8 {
		ack = b.send(alice, mc.Text{Text: fmt.Sprint(i)})
	}
	b.hear(direct(mc.TypeAck, first), flood(direct(mc.TypeAck, ack)), direct(mc.TypeAck, u32(0)), direct(mc.TypeAck, ack[:3]))

	for version := range byte(4) {
		b.do(mc.CmdDeviceQuery, []byte{version})
		b.do(mc.CmdSetOtherParams, []byte{0, 0, 0, version % 2})
		retry := b.from(alice, mc.TypeText, mc.Text{Timestamp: b.stamp(), Attempt: 9, Text: "retry"}.Encode())
		b.hear(retry, retry, b.text(twin, mc.TextPlain, string(filler(166))), b.text(bob, mc.TextPlain, "stranger"))
		for t := range mc.TextType(4) {
			b.hear(b.text(alice, t, "direct"), flood(b.text(alice, t, "flood"), 5))
		}
		b.drain()
	}
	broken := contactOf(alice, mc.NodeCompanion)
	broken.PathLen = 0xC2
	b.put(broken)
	b.send(alice, mc.Text{Text: "nowhere"})
	b.hear(b.from(alice, mc.TypePath, []byte{0xC1, 1, 2}))
	b.do(mc.CmdGetContactByKey, alice.Public[:])
	b.stats()
}

func offlineQueue(b *bench) {
	b.add(alice, mc.NodeCompanion)
	for i := range 26 {
		if i%4 == 1 {
			b.hear(b.groupText(mc.PublicChannelKey, fmt.Sprint("channel ", i)))
		} else {
			b.hear(b.text(alice, mc.TextPlain, fmt.Sprint("direct ", i)))
		}
		if i == 8 {
			b.do(mc.CmdDeviceQuery, []byte{3})
		}
	}
	b.drain()
}

func requests(b *bench) {
	b.add(alice, mc.NodeRepeater)
	b.add(bob, mc.NodeRoom)
	b.hear(b.text(bob, mc.TextSigned, "a post"))
	respond := func(peer *mc.Identity, parts ...[]byte) { b.hear(b.from(peer, mc.TypeResponse, parts...)) }
	for _, result := range [][]byte{{0, 0, 1, 3, 9, 9, 9, 9, 2}, []byte("OK"), {1}, {0, 4, 0, 2, 9, 9, 9, 9, 1}} {
		for _, peer := range []*mc.Identity{alice, bob, carol} {
			b.do(mc.CmdSendLogin, peer.Public[:], filler(2*len(result)))
			respond(peer, u32(b.stamp()), result)
			b.do(mc.CmdHasConnection, peer.Public[:])
		}
	}
	b.each(mc.CmdLogout, b.asking(mc.CmdHasConnection, alice.Public[:]...), carol.Public[:], alice.Public[:])

	for range 2 {
		for _, peer := range []*mc.Identity{carol, alice} {
			key := peer.Public[:]
			for _, frame := range [][]byte{
				mc.CmdSendStatusReq.Frame(key), mc.CmdSendTelemetryReq.Frame(filler(3), key), mc.CmdSendBinaryReq.Frame(key, filler(143)),
				mc.CmdSendPathDiscoveryReq.Frame([]byte{0}, key), mc.CmdSendAnonReq.Frame(key, filler(133)), mc.CmdSendAnonReq.Frame(key, []byte{1, 0}),
			} {
				tag := awaitedTag(b.frame(frame))
				respond(peer, u32(b.stamp()), filler(3))
				b.hear(flood(b.returnPath(peer, hops(1, 2), mc.TypeResponse, append(tag, filler(20)...)...), 3))
				respond(peer, tag, filler(5))
			}
		}
	}
	b.do(mc.CmdSendPathDiscoveryReq, []byte{1}, alice.Public[:])
	b.do(mc.CmdSendTelemetryReq, filler(9))
	b.hear(flood(b.from(alice, mc.TypeResponse, u32(b.stamp())), 8))
	b.wait(3 * time.Second)
	for _, stranger := range crowd[10:20] {
		b.do(mc.CmdSendAnonReq, stranger.Public[:], []byte{3, 0})
	}
	b.hear(b.advert(crowd[19], mc.NodeRepeater, "No stranger"))
	for _, stranger := range crowd[10:20] {
		b.do(mc.CmdGetContactByKey, stranger.Public[:])
	}
}

func companionTelemetry(b *bench) {
	b.do(mc.CmdSendTelemetryReq, filler(3))
	flagged := contactOf(alice, mc.NodeCompanion)
	flagged.Flags, flagged.PathLen = 2, 0
	b.put(flagged)
	b.add(bob, mc.NodeCompanion)
	for mode := range byte(4) {
		b.do(mc.CmdSetOtherParams, []byte{0, mode})
		b.hear(b.request(alice, mc.RequestTelemetry), flood(b.request(alice, mc.RequestTelemetry), 1), b.request(bob, mc.RequestTelemetry),
			b.request(alice, mc.RequestTelemetry, 1), b.request(alice, mc.RequestStatus))
	}
}
