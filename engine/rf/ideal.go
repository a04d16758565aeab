package rf

import "math"

// The packet errors of a receiver with perfect timing, in white noise.

// tail returns the chance that a standard normal number exceeds x.
func tail(x float64) float64 { return math.Erfc(x/math.Sqrt2) / 2 }

// symbolError is the approximation of Elshabrawy and Robert (2018).
func symbolError(sf int, snr DB) float64 {
	return tail(math.Sqrt(float64(int(2)<<sf)*snr.Ratio()) - math.Sqrt(1.386*float64(sf)+1.154))
}

// blockSurvival returns the chance that all codewords of an interleaved block decode. Each symbol holds one bit of each
// of them, and a wrong symbol flips half of its bits.
func blockSurvival(wrong float64, symbols, codewords int) float64 {
	if symbols < 7 { // 4/5 and 4/6 correct nothing, so their four symbols of data decide
		return math.Pow(1-wrong, 4)
	}
	sum, ways := 0.0, 1.0
	for k := range symbols + 1 {
		chance := ways * math.Pow(wrong, float64(k)) * math.Pow(1-wrong, float64(symbols-k))
		atMostOneFlip := float64(k+1) / float64(int(1)<<k)
		sum += chance * math.Pow(atMostOneFlip, float64(codewords))
		ways *= float64(symbols-k) / float64(k+1)
	}
	return min(sum, 1)
}

// idealSurvival returns the chance that the sync word and the header survive, and that one later block does.
func (r Radio) idealSurvival(snr DB) (head, block float64) {
	wrong := symbolError(r.SF, snr)
	syncWord := (1 - wrong) * (1 - wrong)
	return syncWord * blockSurvival(wrong, 8, r.headerRows()), blockSurvival(wrong, r.CR, r.blockRows())
}

// Placement returns how much more SNR the chip needs than an ideal receiver. The datasheet gives its floor for the
// loss of 1% of packets of 64 bytes at 4/5.
func Placement(sf int) DB {
	r := Radio{Bandwidth: 125_000, SF: sf, CR: 5}
	low, high := r.Floor()-below, r.Floor()+above
	for high-low > 0.001 {
		middle := (low + high) / 2
		if head, block := r.idealSurvival(middle); head*math.Pow(block, float64(r.blocks(64))) < 0.99 {
			low = middle
		} else {
			high = middle
		}
	}
	return r.Floor() - high
}
