package core

import (
	"math"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Prefs are the settings that every role has. They are in the firmware's precision, which shows in its replies.
type Prefs struct {
	// RxDelay is the base of the time for which a weak flood is held back; 0 is off.
	RxDelay float32
	// TxDelay and DirectTxDelay scale the random wait before relaying, in airtimes.
	TxDelay, DirectTxDelay float32
	// AirtimeFactor is the silence that each unit of airtime earns.
	AirtimeFactor float32
	CAD           bool
	MultiAcks     byte
	PathMode      byte
	Power         int8
	Radio         Radio
	Name          string
	Lat, Lon      float64
}

// Radio is the settings of the radio, as they were given.
type Radio struct {
	FreqMHz, BandwidthKHz float32
	SF, CR                byte
}

// Valid reports whether the firmware accepts the settings. The chip takes fewer.
func (r Radio) Valid() bool {
	return r.FreqMHz >= 150 && r.FreqMHz <= 2500 && r.BandwidthKHz >= 7 && r.BandwidthKHz <= 500 &&
		r.SF >= 5 && r.SF <= 12 && r.CR >= 5 && r.CR <= 8
}

var defaultPrefs = Prefs{
	TxDelay: 0.5, DirectTxDelay: 0.2, AirtimeFactor: 1, Power: MaxPower,
	Radio: Radio{
		float32(mc.DefaultRadio.Freq.MHz()), float32(mc.DefaultRadio.Bandwidth.KHz()),
		byte(mc.DefaultRadio.SF), byte(mc.DefaultRadio.CR),
	},
}

// Stored returns the settings as they come back from flash, where the firmware keeps a few decimals of each.
func (p Prefs) Stored() Prefs {
	for _, f := range [...]*float32{&p.RxDelay, &p.TxDelay, &p.DirectTxDelay, &p.AirtimeFactor, &p.Radio.FreqMHz, &p.Radio.BandwidthKHz} {
		*f = float32(math.RoundToEven(float64(*f)*1e4) / 1e4)
	}
	p.Lat, p.Lon = math.RoundToEven(p.Lat*1e6)/1e6, math.RoundToEven(p.Lon*1e6)/1e6
	return p
}

// Position rounds toward zero, as the firmware does.
func (p *Prefs) Position() mc.Position {
	return mc.Position{Lat: Truncate(p.Lat * 1e6), Lon: Truncate(p.Lon * 1e6)}
}

// Truncate converts as C does on an Arm board, which saturates, with the same result on every processor.
func Truncate(f float64) int32 {
	if math.IsNaN(f) {
		return 0
	}
	return int32(min(max(f, math.MinInt32), math.MaxInt32))
}
