package model_test

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

func airScripts() []script {
	all := []script{
		{"inbox", client, inbox}, {"routes", router, routes}, {"modes", client, rebroadcastModes},
		{"traces", client, traces}, {"oddities", client, oddities},
	}
	for _, role := range roles {
		all = append(all, script{"relaying", role, relaying}, script{"requests", role, requests})
	}
	for _, role := range []mt.Role{client, router, routerLate} {
		all = append(all, script{"waits", role, waits})
	}
	return all
}

func inbox(b *bench) {
	direct := alice.says(self, text("direct")).acked().id(b.newID())
	b.step(direct)
	b.step(direct)
	b.step(alice.says(self, text("relayed")).acked().hops(5, 7).via(mast))
	b.step(alice.says(self, text("for no relay")).acked().hops(0, 0))
	b.step(alice.says(self, text("no ACK wanted")))
	b.step(alice.says(self, text("by a route")).via(mast).through(self))
	b.step(alice.says(self, text("under the channel's key")).on(longFast).acked())
	b.step(carol.says(self, text("from a stranger")).acked())
	b.step(alice.says(self, raw(256, "on another channel")).on(foreign).acked())
	b.step(alice.says(self, raw(256, "on the second channel")).on(club).acked())
	b.step(alice.acks(self, 77).acked())
	b.step(alice.acks(self, 77).acked().via(mast))
	b.signal = engine.Signal{RSSI: -140, SNR: -19.9}
	b.step(bob.says(wire.Broadcast, text("faint")))
	b.signal = engine.Signal{RSSI: -40.3, SNR: 40}
	b.step(bob.says(wire.Broadcast, text("loud")).hops(0, 3))
	b.look()
}

func relaying(b *bench) {
	fresh := func() packet { return alice.says(wire.Broadcast, text("pass it on")).id(b.newID()) }
	p := fresh()
	b.step(p)
	b.step(p.via(bob))
	b.step(p)
	p = fresh()
	b.step(p, p.via(bob))
	p = fresh()
	b.step(p.via(bob).via(carol), p.via(mast))
	p = fresh()
	b.step(p, p.via(bob), bob.says(wire.Broadcast, battery()), bob.says(alice.num, raw(256, "x")).on(foreign).acked())
	b.step(fresh().hops(0, 3), fresh().through(bob.num), fresh().through(self), fresh().acked())
	p = alice.says(bob.num, raw(mt.Port_PORT_WAYPOINT, "")).id(b.newID())
	b.step(p, bob.acks(alice.num, p.ID))
	b.step(alice.says(wire.Broadcast, raw(mt.Port_PORT_ATAK, "")), alice.says(wire.Broadcast, raw(71, "")))
	b.step(mast.info(wire.Broadcast))
	b.each(verb("set_favorite_node", mast.num), verb("set_favorite_node", alice.num))
	b.step(fresh().via(mast))
	p = fresh()
	b.step(p, p.via(bob))
	b.send(self, asking(stats()))
	b.end()
}

func requests(b *bench) {
	b.each(verb("set_fixed_position", place(56.3, -2.8)))
	b.wait(11 * time.Minute)
	b.step(carol.says(wire.Broadcast, text("a stranger")))
	for _, request := range []func() *mt.Data{
		battery, stats, func() *mt.Data { return position(nil) }, func() *mt.Data { return trace(nil) },
		func() *mt.Data { return raw(mt.Port_PORT_WAYPOINT, "") }, func() *mt.Data { return alice.info(self).data },
	} {
		b.step(alice.says(self, asking(request())).acked())
		b.step(bob.says(wire.Broadcast, asking(request())))
		b.step(bob.says(wire.Broadcast, asking(request())).via(mast))
	}
	b.look()
}

func routes(b *bench) {
	toBob := func() packet { return alice.says(bob.num, text("hello")).on(foreign).acked().id(b.newID()) }
	learn := func() {
		p := toBob()
		b.hear(p)
		b.echo(b.awaitPacket(), mast)
		b.step(bob.acks(alice.num, p.ID).via(mast))
	}
	learn()
	b.step(toBob())
	b.hear(toBob().through(self))
	b.echo(b.awaitPacket(), mast)
	b.end()
	b.step(toBob().through(self))
	b.step(toBob().through(self))
	p := toBob()
	b.step(p)
	b.step(bob.acks(alice.num, p.ID).via(carol))
	b.step(toBob().through(self))
	learn()
	b.each(verb("set_favorite_node", bob.num))
	b.cutPower()
	b.connect()
	b.step(toBob().through(self))
	p = toBob().through(carol.num)
	b.step(p.via(mast))
	p.NextHop = 0
	b.step(p.via(mast))
}

func rebroadcastModes(b *bench) {
	for mode := range mt.Rebroadcast(6) {
		b.admin(setConfig(&mt.DeviceConfig{RebroadcastMode: 5 - mode}))
		b.admin(verb("remove_by_nodenum", carol.num))
		b.end()
		b.connect()
		for _, p := range []*peer{alice, carol} {
			b.step(p.says(wire.Broadcast, text("plain")), p.says(wire.Broadcast, text("foreign")).on(foreign))
			b.step(p.says(wire.Broadcast, raw(256, "another port")), p.says(mast.num, text("private")).on(nil))
			b.step(p.says(self, text("private")).acked())
		}
		repeated := alice.says(wire.Broadcast, raw(256, "tried twice")).on(foreign).id(b.newID())
		b.step(repeated)
		b.step(repeated)
	}
}

func traces(b *bench) {
	answer := func(from *peer, to, id uint32, route ...uint32) packet {
		data := trace(&mt.RouteDiscovery{Route: route, SnrTowards: make([]int32, len(route)+1)})
		data.RequestId = id
		return from.says(to, data)
	}
	b.step(alice.says(bob.num, asking(trace(nil))))
	b.step(alice.says(bob.num, asking(trace(nil))).hops(4, 7))
	b.step(alice.says(self, asking(trace(&mt.RouteDiscovery{Route: []uint32{mast.num}, SnrTowards: []int32{5}}))).via(mast))
	b.step(answer(bob, alice.num, 9, self, mast.num).via(mast))
	b.send(bob.num, text("by the traced route"))
	b.end()
	id := b.send(alice.num, asking(trace(nil)))
	b.awaitPacket()
	b.step(answer(alice, self, id, carol.num).via(carol))
	b.send(alice.num, text("by the traced route"))
	b.end()
	b.step(alice.says(bob.num, trace(&mt.RouteDiscovery{Route: make([]uint32, 8), SnrTowards: make([]int32, 8)})))
}

func oddities(b *bench) {
	for _, port := range []mt.Port{
		mt.Port_PORT_POSITION, mt.Port_PORT_NODEINFO, mt.Port_PORT_ROUTING, mt.Port_PORT_ADMIN, mt.Port_PORT_TELEMETRY,
		mt.Port_PORT_TRACEROUTE,
	} {
		for _, to := range []uint32{self, bob.num, wire.Broadcast} {
			b.step(alice.says(to, asking(raw(port, "\xff\xff"))).acked())
		}
	}
	for _, from := range []uint32{0, wire.Broadcast, self} {
		p := alice.says(wire.Broadcast, text("from whom?"))
		p.From = from
		b.step(p)
	}
	gated := alice.says(wire.Broadcast, text("through a gateway"))
	gated.ViaMQTT = true
	b.step(gated)
	b.step(alice.says(wire.Broadcast, text("old firmware")).hops(3, 0).through(bob.num))
	licensed, misnamed := carol.user(), mast.user()
	licensed.IsLicensed, misnamed.Id = true, "!00000001"
	b.step(carol.says(wire.Broadcast, wire.Carry(mt.Port_PORT_NODEINFO, licensed)))
	b.step(mast.says(wire.Broadcast, wire.Carry(mt.Port_PORT_NODEINFO, misnamed)))
	picky := lora(mt.Region_REGION_US)
	picky.IgnoreMqtt, picky.IgnoreIncoming = true, []uint32{bob.num}
	b.each(setConfig(picky))
	b.step(gated, bob.says(wire.Broadcast, text("ignored")))
	b.look()
}

// waits compares the least, the mean and the greatest of many random waits, in milliseconds.
func waits(b *bench) {
	const samples = 100
	measure := func(what string, tolerance int64, cause func()) {
		var all []int64
		var sum int64
		for range samples {
			b.pause(3*time.Second + time.Duration(len(all))*time.Millisecond)
			cause()
			start := b.rig.Now()
			wait := (b.awaitPacket().At - start).Milliseconds()
			all, sum = append(all, wait), sum+wait
			b.rig.Output, b.rig.Transmitted, b.awaited, b.inputs = nil, nil, 0, []string{what}
		}
		b.end(transcript.Near(slices.Min(all), tolerance), transcript.Near(sum/samples, tolerance),
			transcript.Near(slices.Max(all), 2*tolerance))
	}
	b.write(disconnect)
	b.end()
	fresh := func() packet { return alice.says(wire.Broadcast, text("x")).id(b.newID()) }
	measure("a weak flood", 45, func() { b.hear(fresh()) })
	b.signal.SNR = 5
	measure("a strong flood", 350, func() { b.hear(fresh()) })
}
