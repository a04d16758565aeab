// Package rf is the physics of LoRa: airtime, noise, path loss and what survives a collision.
package rf

import (
	"fmt"
	"math"
	"time"
)

// Hz is a frequency or a bandwidth.
type Hz int64

// DB is a ratio of powers.
type DB float64

// DBm is a power.
type DBm float64

// MHz converts from megahertz.
func MHz(f float64) Hz { return Hz(math.Round(f * 1e6)) }

// KHz converts from kilohertz.
func KHz(f float64) Hz { return Hz(math.Round(f * 1e3)) }

// MHz converts to megahertz.
func (f Hz) MHz() float64 { return float64(f) / 1e6 }

// KHz converts to kilohertz.
func (f Hz) KHz() float64 { return float64(f) / 1e3 }

// Ratio converts to a plain factor.
func (d DB) Ratio() float64 { return math.Pow(10, float64(d)/10) }

// Milliwatts converts to a power that can be summed.
func (p DBm) Milliwatts() float64 { return DB(p).Ratio() }

// Plus applies a gain, or a loss if d is negative.
func (p DBm) Plus(d DB) DBm { return p + DBm(d) }

// Over returns how much stronger p is than q.
func (p DBm) Over(q DBm) DB { return DB(p - q) }

// Radio is what a LoRa chip is set to. The zero value is a chip that is not set up, which hears nothing.
type Radio struct {
	Freq      Hz
	Bandwidth Hz
	SF        int // spreading factor, 5 to 12
	CR        int // coding rate, 5 to 8 for 4/5 to 4/8
	Preamble  int // symbols
	SyncWord  byte
}

// Valid reports whether a chip could send with these settings.
func (r Radio) Valid() bool {
	return r.Freq > 0 && r.Bandwidth > 0 && r.SF >= 5 && r.SF <= 12 && r.CR >= 5 && r.CR <= 8
}

func (r Radio) String() string {
	return fmt.Sprintf("%.3f MHz, %g kHz, SF%d, 4/%d", r.Freq.MHz(), r.Bandwidth.KHz(), r.SF, r.CR)
}

// Symbols returns how long n symbols take.
func (r Radio) Symbols(n int) time.Duration {
	return time.Duration(n) * time.Second << r.SF / time.Duration(r.Bandwidth)
}

// Airtime returns how long a packet of size bytes is on the air, with an explicit header and a CRC
// (SX1261/2 datasheet, section 6.1.4). Low-rate optimisation is on from 16 ms a symbol, as radio drivers set it.
func (r Radio) Airtime(size int) time.Duration {
	bits, syncQuarters := 8*size+16+20-4*r.SF, 25
	if r.SF >= 7 {
		bits, syncQuarters = bits+8, 17
	}
	bitsPerBlock := 4 * r.SF
	if r.Symbols(1) >= 16*time.Millisecond {
		bitsPerBlock -= 8
	}
	blocks := (max(bits, 0) + bitsPerBlock - 1) / bitsPerBlock
	return r.Symbols(4*(r.Preamble+8+blocks*r.CR)+syncQuarters) / 4
}

// Noise returns the thermal noise in the channel, as a receiver with that noise figure has it.
func (r Radio) Noise(figure DB) DBm {
	return DBm(-174 + 10*math.Log10(float64(r.Bandwidth))).Plus(figure)
}

// Floor returns the lowest SNR that can be decoded.
func (r Radio) Floor() DB { return DB(10 - 2.5*float64(r.SF)) }

// Decodes reports whether a packet with that SNR can be decoded. One at the floor can, however its sum was rounded.
func (r Radio) Decodes(snr DB) bool { return snr >= r.Floor()-1e-9 }

// Hears reports whether r locks on to a packet sent with tx. The coding rate travels in the header.
// Repeaters store the frequency to two decimals, and a LoRa receiver follows an offset of up to a
// quarter of its bandwidth, so channels match within that.
func (r Radio) Hears(tx Radio) bool {
	return r.SF == tx.SF && r.SyncWord == tx.SyncWord &&
		100*abs(r.Bandwidth-tx.Bandwidth) <= r.Bandwidth && 4*abs(r.Freq-tx.Freq) <= r.Bandwidth
}

// Overlap returns the share of tx's power that falls inside r's channel.
func (r Radio) Overlap(tx Radio) float64 {
	low := max(r.Freq-r.Bandwidth/2, tx.Freq-tx.Bandwidth/2)
	high := min(r.Freq+r.Bandwidth/2, tx.Freq+tx.Bandwidth/2)
	if high <= low {
		return 0
	}
	return float64(high-low) / float64(tx.Bandwidth)
}

func abs(f Hz) Hz { return max(f, -f) }
