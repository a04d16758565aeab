package wire

import (
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// SyncWord is LoRa's private sync word, which all MeshCore nodes use.
const SyncWord = 0x12

// NoisePeriod is how often the firmware measures the noise, counted from its boot.
const NoisePeriod = 2001 * time.Millisecond

// DefaultRadio is what a node with blank flash is tuned to.
var DefaultRadio = Radio(rf.MHz(869.618), rf.KHz(62.5), 8, 5)

// Radio returns what the firmware sets its chip to for these settings.
func Radio(freq, bandwidth rf.Hz, sf, cr int) rf.Radio {
	preamble := 16
	if sf <= 8 {
		preamble = 32
	}
	return rf.Radio{Freq: freq, Bandwidth: bandwidth, SF: sf, CR: cr, Preamble: preamble, SyncWord: SyncWord}
}

// RadioParams is the radio's settings as frames carry them.
type RadioParams struct {
	FreqKHz, BandwidthHz uint32
	SF, CR               byte
}

// ParamsOf rounds the frequency to a kilohertz.
func ParamsOf(r rf.Radio) RadioParams {
	return RadioParams{uint32((r.Freq + 500) / 1000), uint32(r.Bandwidth), byte(r.SF), byte(r.CR)}
}

// Radio returns what the firmware sets its chip to.
func (p RadioParams) Radio() rf.Radio {
	return Radio(rf.Hz(p.FreqKHz)*1000, rf.Hz(p.BandwidthHz), int(p.SF), int(p.CR))
}

// Append appends the settings.
func (p RadioParams) Append(b []byte) []byte {
	return append(le.AppendUint32(le.AppendUint32(b, p.FreqKHz), p.BandwidthHz), p.SF, p.CR)
}

// RadioParams takes the radio's settings.
func (r *Reader) RadioParams() RadioParams { return RadioParams{r.U32(), r.U32(), r.U8(), r.U8()} }
