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
func (d DB) Ratio() float64 { return math.Exp(float64(d) * (math.Ln10 / 10)) }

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
// (SX1261/2 datasheet, section 6.1.4).
func (r Radio) Airtime(size int) time.Duration {
	syncQuarters := 17
	if r.SF < 7 {
		syncQuarters = 25
	}
	return r.Symbols(4*(r.Preamble+8+r.blocks(size)*r.CR)+syncQuarters) / 4
}

// blocks returns how many blocks of CR symbols follow the eight symbols that hold the header.
func (r Radio) blocks(size int) int {
	const headerNibbles, crcNibbles = 5, 4
	nibbles, rows := headerNibbles+2*size+crcNibbles-r.headerRows(), r.blockRows()
	return (max(nibbles, 0) + rows - 1) / rows
}

// headerRows returns how many codewords, of four bits of data, the first block holds.
func (r Radio) headerRows() int {
	if r.SF < 7 {
		return r.SF
	}
	return r.SF - 2
}

// blockRows is the same for each later block. Low-rate optimisation is on from 16 ms a symbol, as drivers set it.
func (r Radio) blockRows() int {
	if 1000<<r.SF >= 16*r.Bandwidth {
		return r.SF - 2
	}
	return r.SF
}

// Noise returns the thermal noise in the channel, as a receiver with that noise figure has it.
func (r Radio) Noise(figure DB) DBm {
	return DBm(-174 + 10*math.Log10(float64(r.Bandwidth))).Plus(figure)
}

// Floor returns the datasheet's lowest SNR, at which about 1% of packets are lost.
func (r Radio) Floor() DB { return DB(10 - 2.5*float64(r.SF)) }

// Hears reports whether r locks on to a packet sent with tx. The coding rate travels in the header.
// Repeaters store the frequency to two decimals, and a LoRa receiver follows an offset of up to a
// quarter of its bandwidth, so channels match within that.
func (r Radio) Hears(tx Radio) bool {
	return r.SF == tx.SF && r.SyncWord == tx.SyncWord && r.sharesChannel(tx)
}

func (r Radio) sharesChannel(tx Radio) bool {
	return 100*abs(r.Bandwidth-tx.Bandwidth) <= r.Bandwidth && 4*abs(r.Freq-tx.Freq) <= r.Bandwidth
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
