package model_test

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// paced is a native node that is spared ticks, which are nearly all that it costs. The build still runs every
// millisecond; a tick only decides when its packets are seen.
//
// It is ticked at the end of each beat, and every millisecond around the times at which the built-in node sent.
// A packet at any other time is seen at a tick outside the tolerance, and so still counts as a difference.
type paced struct {
	engine.Pipelined
	engine.Port
	// expected is sorted. Before expect, and while untimed is true, the node is ticked every millisecond.
	expected    []time.Duration
	untimed     *bool
	coarseUntil time.Duration
}

const watched = 2 * tickTolerance * time.Millisecond

func (p *paced) expect(model []step, untimed *bool) {
	for _, s := range model {
		for _, tx := range s.sent {
			p.expected = append(p.expected, tx.at)
		}
	}
	slices.Sort(p.expected)
	p.untimed = untimed
}

func (p *paced) Boot(port engine.Port) error {
	p.Port, p.coarseUntil = port, 0
	return p.Pipelined.Boot(p)
}

func (p *paced) Wake(at time.Duration) {
	switch {
	case at < p.coarseUntil:
		at = min(at+time.Minute, p.coarseUntil) // no longer, or the build would seem to hang
	case p.untimed != nil && !*p.untimed:
		next := (at + beat/2 + beat - 1).Truncate(beat) - beat/2
		if i, _ := slices.BinarySearch(p.expected, at-watched); i < len(p.expected) {
			next = min(next, max(at, p.expected[i]-watched))
		}
		at = next
	}
	p.Port.Wake(at)
}
