package core

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// The chip raises one flag this many symbols into the preamble, and the other so many after it.
const (
	preambleFlagSymbols = 4
	headerFlagSymbols   = 12
)

// noiseWindow is how much quiet the firmware needs to measure the noise, on an emulated nRF52840.
const noiseWindow = 6 * time.Millisecond

// carrier is listen-before-talk.
//
// The firmware distrusts a flag that stays up for longer than a packet could. But it looks at the flags only
// when it wants to send, and while it measures the noise. So on a crowded channel it may take the flags of
// several packets for one that is stuck, and talk over the last.
type carrier struct {
	arriving bool
	// since is when the packet began, or else the quiet.
	since  time.Duration
	symbol time.Duration

	nextNoise  time.Duration
	quietOwing time.Duration // to the measurement that is under way

	// What the looks in a row that found the channel busy have seen.
	stage   stage
	stageAt time.Duration
}

type stage byte

const (
	quiet stage = iota
	inPreamble
	inBody
)

// begin notes the start of a packet.
func (c *carrier) begin(now time.Duration) {
	c.endQuiet(now + preambleFlagSymbols*c.symbol)
	c.arriving, c.since = true, now
}

// end notes that the radio is listening again.
func (c *carrier) end(now time.Duration) { c.arriving, c.since = false, now }

// endQuiet gives a stretch of quiet to the measurement of the noise.
func (c *carrier) endQuiet(until time.Duration) {
	if c.arriving {
		return
	}
	from := c.since
	if until >= c.nextNoise {
		start := until - until%mc.NoisePeriod
		c.nextNoise = start + mc.NoisePeriod
		if c.quietOwing <= max(0, start-from) {
			c.quietOwing, from = noiseWindow, max(from, start)
		}
	}
	if c.quietOwing > 0 {
		c.stage = quiet
		c.quietOwing -= until - from
	}
}

// busy is one look at the chip's flags.
func (c *carrier) busy(now time.Duration, r rf.Radio) bool {
	current := quiet
	switch {
	case !c.arriving:
	case now-c.since >= r.Symbols(r.Preamble+headerFlagSymbols):
		current = inBody
	case now-c.since >= preambleFlagSymbols*c.symbol:
		current = inPreamble
	}
	if measuring := c.quietOwing > 0 || now >= c.nextNoise; measuring || current > c.stage {
		c.stage, c.stageAt = current, now
	}
	if current == quiet || current < c.stage || now-c.stageAt > patience(current, r) {
		c.stage = quiet
		return false
	}
	return true
}

// patience returns how long a stage could last. The sender of a packet may use the slowest coding rate.
func patience(s stage, r rf.Radio) time.Duration {
	preamble := r.Symbols(4*(r.Preamble+8)+17) / 4
	if s == inPreamble {
		return preamble
	}
	return (r.Airtime(mc.MaxPacket) - preamble) * 8 / time.Duration(r.CR)
}

func (n *Node) channelBusy() bool {
	return n.carrier.busy(n.now.duration(), n.radio) || n.Prefs.CAD && (n.carrier.arriving || n.port.Active())
}

// Detect implements engine.Node.
func (n *Node) Detect(now time.Duration) { n.carrier.begin(now) }

// Lose implements engine.Node.
func (n *Node) Lose(now time.Duration, _ *engine.Packet) {
	n.carrier.end(now)
	n.Stats.Damaged++
}
