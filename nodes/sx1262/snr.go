package sx1262

import (
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// The register ends at lowestSNR. It has room for 31.75 dB, but a real chip's estimate levels off at highestSNR,
// however strong the signal.
const lowestSNR, highestSNR = -32, 12

// ReportedSNR returns what the chip tells its firmware of a packet that arrived with that SNR, to a quarter of a dB.
func ReportedSNR(snr rf.DB) rf.DB {
	return rf.DB(math.Round(4*float64(min(max(snr, lowestSNR), highestSNR))) / 4)
}
