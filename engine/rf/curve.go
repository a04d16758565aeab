package rf

import (
	"math"
	"sort"
	"sync/atomic"
)

// TypicalSize is the packet, in bytes, for which a link's delivery is stated.
const TypicalSize = 50

// Fate is what noise does to a packet.
type Fate uint8

// The fates, from the worst.
const (
	Missed  Fate = iota // the sync word or the header was lost, so the radio never took the packet up
	Damaged             // the payload fails its CRC
	Whole
)

// A curve is tabulated from below dB under the floor, where nothing is heard, to above dB over it, where nothing is lost.
const (
	below, above DB = 8, 4
	stepsPerDB      = 16
	steps           = int((below + above) * stepsPerDB)
)

// point is a curve at one SNR. A hazard is minus the logarithm of a chance of survival, so hazards add.
type point struct {
	missed      float32 // the chance
	head, block float32 // the hazards of all up to the header's end, and of each block after it
}

type table [steps]point

// Curve gives the chance that one packet survives noise, by its SNR. It is an ideal receiver's, moved so that the
// datasheet's test packet is lost one time in a hundred at the floor.
type Curve struct {
	table  *table
	lowest DB
	blocks float32
}

// tables are made when they are first needed: by spreading factor, coding rate and low-rate optimisation.
var tables [8][4][2]atomic.Pointer[table]

// Curve returns the curve of a packet of size bytes. The radio must be Valid.
func (r Radio) Curve(size int) Curve {
	slot := &tables[r.SF-5][r.CR-5][(r.SF-r.blockRows())/2]
	if slot.Load() == nil {
		slot.Store(r.tabulate())
	}
	return Curve{table: slot.Load(), lowest: r.Floor() - below, blocks: float32(r.blocks(size))}
}

func (r Radio) tabulate() *table {
	t, lowest := new(table), r.Floor()-below-Placement(r.SF)
	for i := range t {
		head, block := r.idealSurvival(lowest + (DB(i)+0.5)/stepsPerDB)
		t[i] = point{missed: float32(1 - head), head: float32(-math.Log(head)), block: float32(-math.Log(block))}
	}
	return t
}

func (c Curve) hazard(p *point) float64 { return float64(p.head + float32(c.blocks*p.block)) }

// Clear reports whether a packet with that SNR is Whole whatever its luck.
func (c Curve) Clear(snr DB) bool { return snr >= c.lowest+below+above }

// Fate decides a packet by its luck, which is drawn evenly from 0 to 1. More luck or more SNR never does harm.
func (c Curve) Fate(snr DB, luck float64) Fate {
	if c.Clear(snr) {
		return Whole
	}
	if snr < c.lowest {
		return Missed
	}
	p := c.at(snr)
	switch hazard := c.hazard(p); {
	case luck < float64(p.missed):
		return Missed
	case luck >= hazard || 1-luck <= math.Exp(-hazard): // the first implies the second, and is quicker
		return Whole
	}
	return Damaged
}

func (c Curve) at(snr DB) *point { return &c.table[min(int((snr-c.lowest)*stepsPerDB), steps-1)] }

// Chance returns the share of packets with that SNR that are Whole.
func (c Curve) Chance(snr DB) float64 {
	switch {
	case c.Clear(snr):
		return 1
	case snr >= c.lowest:
		return math.Exp(-c.hazard(c.at(snr)))
	}
	return 0
}

// Delivery returns the share of packets that are Whole, on a link whose SNR has that mean and standard deviation.
func (c Curve) Delivery(mean, fading DB) float64 {
	const deviations = 5 // beyond which a fade is too rare to count
	if fading < 0.01 {
		return c.Chance(mean)
	}
	exceeds := func(snr DB) float64 { return tail(float64((snr - mean) / fading)) }
	from, to := max(c.lowest, mean-deviations*fading), min(c.lowest+below+above, mean+deviations*fading)
	if from >= to {
		return c.Chance(mean)
	}
	sum, step, left := 0.0, min(0.25, fading/2), exceeds(from)
	for ; from < to; from += step {
		beyond := exceeds(from + step)
		sum += (left - beyond) * c.Chance(from+step/2)
		left = beyond
	}
	return sum + left*c.Chance(from)
}

// Edge returns the SNR at which one packet in a hundred is Whole.
func (c Curve) Edge() DB { return c.lowestWithin(2 * math.Ln10) }

// Middle returns the SNR at which half of the packets are Whole.
func (c Curve) Middle() DB { return c.lowestWithin(math.Ln2) }

// lowestWithin returns the lowest SNR that has no more than some hazard.
func (c Curve) lowestWithin(hazard float64) DB {
	i := sort.Search(steps, func(i int) bool { return c.hazard(&c.table[i]) <= hazard })
	return c.lowest + DB(i)/stepsPerDB
}

// Delivery returns the chance, from 0 to 1, that a packet of size bytes gets across a quiet channel, where the SNR has
// that mean and varies from packet to packet with the standard deviation fading.
func (r Radio) Delivery(size int, mean, fading DB) float64 {
	if !r.Valid() {
		return 0
	}
	return r.Curve(size).Delivery(mean, fading)
}

// Decodes reports whether at least half of the typical packets with that mean SNR get across.
func (r Radio) Decodes(snr DB) bool {
	return snr >= r.Floor() || r.Delivery(TypicalSize, snr, 0) >= 0.5
}

// Reach returns the mean SNR below which a link with that fading neither carries a packet, but for a few in a
// thousand, nor harms one.
func (r Radio) Reach(fading DB) DB { return r.Floor() - max(below, 4+2.5*fading) }
