package rf

import "math"

// LockSymbols is how much of the end of its preamble a packet needs undisturbed. Before that, nothing harms it.
const LockSymbols = 5

// Capture says whether a packet survives others at its spreading factor. Against those that overlap all of it, it needs
// the whole margin. The need falls with the logarithm of the share that is overlapped, to 0 dB at a tenth. A margin
// of over 10 dB falls by 10 dB for each tenfold, as the others' energy does.
type Capture struct {
	ratio, exponent float64
}

// NewCapture takes the margin against a whole overlap.
func NewCapture(margin DB) Capture {
	return Capture{ratio: margin.Ratio(), exponent: min(float64(margin)/10, 1)}
}

// slack lets a packet that has just the margin survive, however the powers were rounded.
const slack = 1 + 1e-6

// Beats reports whether one power is above another by the whole margin.
func (c Capture) Beats(wanted, other float64) bool { return wanted*slack >= other*c.ratio }

// Survives takes the power of a packet, and that of the others: summed at their worst, and as a mean over its airtime.
func (c Capture) Survives(wanted, peak, mean float64) bool {
	switch {
	case c.Beats(wanted, peak):
		return true
	case wanted*slack < peak:
		return false
	}
	return c.Beats(wanted, peak*math.Pow(mean/peak, c.exponent))
}

// rejection is the lowest ratio of signal to interference that a packet survives, as Croce et al. (2018) measured it.
// Rows are the packet's spreading factor from 7, and columns the other's.
var rejection = [6][6]DB{
	{0, -8, -9, -9, -9, -9},
	{-11, 0, -11, -12, -13, -13},
	{-15, -13, 0, -13, -14, -15},
	{-19, -18, -17, 0, -17, -18},
	{-22, -22, -21, -20, 0, -20},
	{-25, -25, -25, -24, -23, 0},
}

// Interference returns the share of the power of a packet with other settings that harms r's own packets. It is alike
// if it has the same chirps on the same channel, and so is a matter of Capture. Otherwise the share counts as noise.
func (r Radio) Interference(tx Radio) (share float64, alike bool) {
	share = r.Overlap(tx)
	switch {
	case !r.sharesChannel(tx):
		return share, false
	case r.SF == tx.SF:
		return share, true
	case r.SF < 7 || tx.SF < 7: // not measured
		return share, false
	}
	return share * (rejection[r.SF-7][tx.SF-7] - r.Floor()).Ratio(), false
}
