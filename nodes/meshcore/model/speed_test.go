package model_test

import (
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// BenchmarkRepeater times the two things that a large mesh mostly does, without the work that all receivers share.
func BenchmarkRepeater(b *testing.B) {
	bench := builtinBench(b, specOf(repeater, memory()))
	bench.lines("region put sco", "set af 0")
	bench.rig.Instant = true
	floods := make([]*engine.Packet, 200) // more than a node remembers
	for i := range floods {
		floods[i] = scoped(bench.groupText(mc.PublicChannelKey, "net check"), "sco").OnAir()
	}
	node, rig := bench.rig.Node(), bench.rig
	receive := func(p *engine.Packet) {
		node.Detect(rig.Now())
		node.Receive(rig.Now(), p, hostSignal)
	}
	b.Run("relay", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			receive(floods[i%len(floods)])
			rig.Transmitted = rig.Transmitted[:0]
			_ = rig.Run(time.Second)
		}
	})
	b.Run("duplicate", func(b *testing.B) {
		for b.Loop() {
			receive(floods[0])
		}
	})
}
