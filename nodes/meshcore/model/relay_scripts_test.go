package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func relaying(b *bench) {
	text := func() mc.Packet { return b.groupText(mc.PublicChannelKey, "hello") }
	trace := func(flags byte, done int, hashes ...byte) mc.Packet {
		return along(direct(mc.TypeTrace, mc.Trace{Tag: b.stamp(), Flags: flags, Hashes: hashes}.Encode()), hops(filler(done)...))
	}
	b.lines("set repeat off")
	b.hear(text(), along(direct(mc.TypeText, filler(20)), b.through(0)))
	b.lines("set repeat on", "region put sco", "region put fife", "region denyf fife")
	once, me := text(), b.self.Public
	forged := b.advert(bob, mc.NodeRoom, "Bob")
	forged.Payload[40]++
	b.hear(once, along(once, hops(1)), scoped(text(), "sco"), scoped(text(), "fife"), scoped(text(), "eng"), flood(forged),
		flood(b.advert(alice, mc.NodeCompanion, "Alice"), filler(7)...), flood(b.advert(alice, mc.NodeCompanion, "Far"), filler(8)...),
		flood(text(), filler(62)...), flood(text(), filler(63)...))
	for mode := range byte(3) {
		width := int(mode) + 1
		onward := along(direct(mc.TypeText, u32(b.stamp())), b.through(mode, filler(width)...))
		b.hear(onward, onward, along(onward, mc.Path{Mode: mode, Hashes: filler(width)}), along(text(), mc.Path{Mode: mode, Hashes: filler(60)}),
			along(text(), mc.Path{Mode: mode, Hashes: filler(63 / width * width)}))
	}
	for t := range mc.Type(16) {
		for _, size := range []int{3, 4, 5, 36} {
			b.hearFor(flood(direct(t, append([]byte{0x13, byte(size)}, filler(size-2)...))).Encode(), beat)
		}
	}
	looping := trace(0, 0, me[0], 1, me[0])
	b.hear(looping, looping, along(looping, hops(1, 2)), trace(1, 1, 1, 2, me[0], me[1]), trace(1, 0, me[0], 0), trace(2, 0, me[:4]...),
		trace(0, 63, append(filler(63), me[0])...))
	for spares := range 3 {
		b.lines(fmt.Sprint("set multi.acks ", spares))
		ack := along(direct(mc.TypeAck, u32(b.stamp())), b.through(0, 9))
		ack.Route, ack.Codes = mc.RouteScopedDirect, [2]uint16{1, 2}
		spare := along(direct(mc.TypeMultipart, append([]byte{0x13}, ack.Payload...)), ack.Path)
		b.hear(ack, ack)
		b.hearFor(spare.Encode(), 6*beat)
		b.hear(spare)
	}
	b.serverStats()
}

// delays notes the range of the random waits, in quarters of an airtime.
func delays(b *bench) {
	b.lines("set repeat on", "set txdelay 1", "set direct.txdelay 0.4")
	b.untimed = true
	for _, packet := range []func() mc.Packet{
		func() mc.Packet { return flood(direct(mc.TypeAck, append(u32(b.stamp()), filler(60)...))) },
		func() mc.Packet {
			return along(direct(mc.TypeText, append(u32(b.stamp()), filler(60)...)), b.through(0, 1))
		},
	} {
		var waits []float64
		for range 100 {
			b.hearFor(packet().Encode(), beat)
			waits = append(waits, float64(b.sent[0].after)/float64(b.rig.Radio().Airtime(b.sent[0].Size())))
		}
		steps := map[float64]bool{}
		for _, wait := range waits {
			steps[math.Round(wait*15)] = true
		}
		b.note("from %s to %s, in a few steps: %t", near(int64(4*slices.Min(waits)), 1), near(int64(4*slices.Max(waits)), 1), len(steps) <= 12)
	}
}

func floodLimits(b *bench) {
	b.lines("region put sco", "set flood.max 4", "set flood.max.unscoped 2", "set flood.max.advert 1")
	for count := range 5 {
		path := hops(filler(count)...)
		b.hear(along(b.groupText(mc.PublicChannelKey, "a"), path), along(scoped(b.groupText(mc.PublicChannelKey, "b"), "sco"), path),
			along(scoped(b.advert(alice, mc.NodeCompanion, "c"), "sco"), path))
	}
	b.lines("set flood.max 64", "set flood.max.unscoped 64")
	for _, setting := range []string{"off", "minimal", "moderate", "strict"} {
		b.lines("set loop.detect " + setting)
		for mode := range byte(3) {
			for count := range 5 {
				path := mc.Path{Mode: mode, Hashes: slices.Repeat(b.through(mode).Hashes, count)}
				b.hearFor(along(b.groupText(mc.PublicChannelKey, "d"), path).Encode(), beat)
			}
		}
	}
	b.lines("region denyf *")
	b.hear(b.groupText(mc.PublicChannelKey, "unscoped"))
}

func duplicates(b *bench) {
	first := flood(direct(mc.TypeAck, u32(0)))
	for _, others := range []int{159, 1} {
		b.hearFor(first.Encode(), beat)
		for range others {
			b.hearFor(direct(mc.TypeAck, u32(b.stamp())).Encode(), beat/25)
		}
		b.wait(beat - time.Duration(others%25)*beat/25)
	}
	b.hear(first)
}

func weakFloods(b *bench) {
	b.lines("set radio 869.5,125,7,5", "set rxdelay 20")
	b.cycle()
	long := b.groupText(mc.PublicChannelKey, string(filler(120)))
	b.hearFor(long.Encode(), beat)
	b.lines("stats-core")
	b.hearFor(long.Encode(), 8*beat)
	b.hearFor(flood(direct(mc.TypeAck, u32(1))).Encode(), 4*beat)
	b.serverStats()
}

// dutyCycle spends a small budget, and then sends as fast as a duty cycle of 10% earns more.
func dutyCycle(b *bench) {
	b.lines("set af 9999")
	b.wait(11 * time.Second)
	long := func() []byte { return b.groupText(mc.PublicChannelKey, string(filler(150))).Encode() }
	for range 3 {
		b.hearFor(long(), beat)
	}
	b.lines("set af 9")
	b.write([]byte(strings.Repeat("advert.zerohop\r", 14)))
	b.untimed = true
	b.wait(8 * time.Second)
	b.note("the last at %s", near(b.sent[len(b.sent)-1].after.Milliseconds(), 300)) // a tick off in each airtime is ten in its rest
	b.lines("stats-core")
}

// crowdedChannel has packets follow each other with hardly a gap, and notes how long the node waits before it talks over one.
func crowdedChannel(b *bench) {
	const trials = 100
	b.lines("set radio 869.5,62.5,7,5")
	b.cycle()
	b.untimed = true
	var waited time.Duration
	chance, node := engine.Stream(1, "crowded channel", ""), b.rig.Node()
	for range trials {
		var asked time.Duration
		for b.rig.Transmitted = nil; len(b.rig.Transmitted) == 0; {
			node.Detect(b.rig.Now())
			must(b.t, b.rig.Run(100*time.Millisecond))
			if asked == 0 {
				asked = b.rig.Now()
				b.rig.Write([]byte("discover.neighbors\r"))
			}
			must(b.t, b.rig.Run(time.Duration(150+chance.IntN(200))*time.Millisecond))
			gap := time.Duration(2+chance.IntN(20)) * time.Millisecond
			node.Lose(b.rig.Now(), &engine.Packet{})
			must(b.t, b.rig.Run(gap))
		}
		waited += b.rig.Transmitted[0].At - asked
		must(b.t, b.rig.Run(beat))
	}
	b.note("a mean wait of %s", near(waited.Milliseconds()/trials, 300)) // three standard errors
}

// busyChannel keeps the channel busy for less, and for more, than the four seconds that a node waits.
func busyChannel(b *bench) {
	b.lines("set radio 869.5,62.5,8,5")
	b.cycle()
	waited := func(busy time.Duration, end func()) {
		b.rig.Node().Detect(b.rig.Now())
		b.wait(beat)
		b.untimed = true
		b.lines("discover.neighbors")
		b.wait(busy)
		end()
		b.wait(2 * time.Second)
		b.lines("stats-core")
	}
	lose := func() { b.rig.Node().Lose(b.rig.Now(), &engine.Packet{}) }
	waited(time.Second, lose)
	b.lines("set radio 869.5,62.5,10,8") // so that a packet can last as long
	b.cycle()
	waited(3*time.Second, lose)
	waited(5*time.Second, lose)
}
