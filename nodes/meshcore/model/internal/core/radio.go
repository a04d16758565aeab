package core

import (
	"math"
	"sync"

	"github.com/meshbenchd/meshbench/engine/rf"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
)

// The limits of an SX1262's power, in dBm.
const (
	MinPower = -9
	MaxPower = 22
)

// bandwidths are the chip's, by the whole part of half the setting in kHz, which is how its driver picks one.
var bandwidths = map[int32]rf.Hz{
	3: 7810, 5: 10420, 7: 15630, 10: 20830, 15: 31250, 20: 41670, 31: 62500, 62: 125000, 125: 250000, 250: 500000,
}

// Tune sets the radio. A frequency or a bandwidth that the chip lacks leaves that setting as it was.
func (n *Node) Tune(r Radio) {
	freq, bandwidth := n.radio.Freq, n.radio.Bandwidth
	if r.FreqMHz >= 150 && r.FreqMHz <= 960 {
		freq = rf.Hz(math.Round(float64(r.FreqMHz)*1e4)) * 100
	}
	if known, ok := bandwidths[Truncate(float64(r.BandwidthKHz/2)+0.01)]; ok {
		bandwidth = known
	}
	radio := mc.Radio(freq, bandwidth, int(r.SF), int(r.CR))
	if radio != n.radio {
		n.carrier.end(n.now.duration())
	}
	n.radio, n.airtimes, n.carrier.symbol = radio, airtimesOf(radio), radio.Symbols(1)
	n.port.Tune(radio)
}

// ApplyPower sets the power of the Prefs, if the chip has it.
func (n *Node) ApplyPower() {
	if p := n.Prefs.Power; p >= MinPower && p <= MaxPower {
		n.port.SetPower(rf.DBm(p))
	}
}

// airtimes holds the whole milliseconds that each size of packet takes.
type airtimes [mc.MaxPacket + 1]uint32

// airtimeTables has one entry for each modulation in use, of the 320 that there are.
var airtimeTables sync.Map

func airtimesOf(r rf.Radio) *airtimes {
	r.Freq = 0
	if table, ok := airtimeTables.Load(r); ok {
		return table.(*airtimes)
	}
	table := new(airtimes)
	for size := range table {
		table[size] = uint32(millis(r.Airtime(size)))
	}
	airtimeTables.Store(r, table)
	return table
}

// Airtime returns how long a packet takes.
func (n *Node) Airtime(size int) Millis { return Millis(n.airtimes[min(size, mc.MaxPacket)]) }

// SNR returns that of the last packet in quarters of a dB, within what the chip can report.
func (n *Node) SNR() int8 { return int8(4 * sx1262.ReportedSNR(n.signal.SNR)) }

// RSSI returns that of the last packet in dBm, within what the chip can report.
func (n *Node) RSSI() int8 { return int8(max(-127, min(0, math.Round(float64(n.signal.RSSI))))) }

// NoiseFloor returns the receiver's noise in dBm. The firmware reports none below -120.
func (n *Node) NoiseFloor() int16 {
	figure := rf.DB(6)
	if n.Spec.NoiseFigureDb != nil {
		figure = rf.DB(*n.Spec.NoiseFigureDb)
	}
	return int16(max(-120, min(0, n.radio.Noise(figure))))
}

// Score rates the last packet from 0 to 1: by its margin over the floor, less for a long one.
func (n *Node) Score(size int) float32 {
	if n.radio.SF < 7 {
		return 0
	}
	margin := float64(n.SNR())/4 - float64(n.radio.Floor())
	return float32(max(0, min(1, margin/10*(1-float64(size)/256))))
}

// Stats are the counters that a node reports.
type Stats struct {
	Received, ReceivedFlood, ReceivedDirect uint32
	FloodDuplicates, DirectDuplicates       uint32
	Damaged                                 uint32
	ReceiveTime, SendTime                   Millis
	Sent, SentFlood, SentDirect             uint32
	// Errors has a bit for each kind that has happened.
	Errors uint16
}

const (
	errOutOfBuffers = 1 << iota
	errBusyTooLong
)

// Clear resets all but the airtimes.
func (s *Stats) Clear() { *s = Stats{ReceiveTime: s.ReceiveTime, SendTime: s.SendTime} }
