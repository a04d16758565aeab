package board

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// inbox is the packets that came past the air, such as the adverts that give a node its contacts. None may be lost.
// The radio holds one, so each waits until the last has been read.
type inbox struct {
	packets []func(now time.Duration)
	// offers is how often the radio has been given the first of them.
	offers int
	// quietSince is when the radio was first found ready for a packet, or engine.Never.
	quietSince time.Duration
}

// maxOffers allows for MeshCore, which misses a packet whose interrupt falls between its two looks at the flag.
const maxOffers = 4

// serve waits until the radio has been quiet for a step. Firmware that has just read a packet restarts its
// receiver, which would drop the next.
func (in *inbox) serve(now time.Duration, c *circuit) {
	if in.offers > 0 && !c.radio.Unread() || in.offers == maxOffers {
		in.packets, in.offers = in.packets[1:], 0
	}
	switch {
	case len(in.packets) == 0 || !c.radio.Quiet():
		in.quietSince = engine.Never
	case now-in.quietSince >= step:
		c.withRadio(now, in.packets[0])
		in.offers++
		in.quietSince = engine.Never
	default:
		in.quietSince = min(in.quietSince, now)
	}
}
