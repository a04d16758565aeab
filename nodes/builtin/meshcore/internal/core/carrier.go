package core

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore"
)

// The chip raises a flag this many symbols into a packet.
const (
	preambleFlagSymbols = 4
	headerFlagSymbols   = 12
)

// The firmware also reads the flags for a short while in each period, as it measures the noise.
const (
	noisePeriod = 2001 * time.Millisecond
	noiseWindow = 64 * time.Millisecond
)

// carrier is listen-before-talk.
//
// The firmware distrusts a flag that stays up for longer than a packet could. It only looks when it wants
// to send, though, so on a crowded channel it takes the flags of several packets for one that is stuck,
// and talks over the last. That accounts for a good share of the collisions in a dense mesh.
type carrier struct {
	since time.Duration // the start of the packet that is arriving, or Never

	// What the looks in a row that found the channel busy have seen.
	stage   stage
	stageAt time.Duration
	packet  time.Duration // since, at the last of them
}

type stage byte

const (
	quiet stage = iota
	inPreamble
	inBody
)

// busy is one look at the chip's flags.
func (c *carrier) busy(now time.Duration, r rf.Radio) bool {
	current := quiet
	switch {
	case c.since == engine.Never:
	case now-c.since >= r.Symbols(headerFlagSymbols):
		current = inBody
	case now-c.since >= r.Symbols(preambleFlagSymbols):
		current = inPreamble
	}
	if c.since != c.packet && now/noisePeriod > (c.packet-noiseWindow)/noisePeriod {
		c.stage = quiet // it has seen the gap between the packets
	}
	if current > c.stage {
		c.stage, c.stageAt = current, now
	}
	if current == quiet || current < c.stage || now-c.stageAt > patience(current, r) {
		c.stage = quiet
		return false
	}
	c.packet = c.since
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
	return n.carrier.busy(n.now.duration(), n.radio) || n.Prefs.CAD && (n.carrier.since != engine.Never || n.port.Active())
}
