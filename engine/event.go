package engine

import (
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Events is told what happens in a World, on the World's goroutine and in the middle of its work.
// To act on the World in turn, it uses World.After.
type Events interface {
	// Transmitted reports a transmission as it ends, before its receivers get it.
	// The engine reuses t and its Receptions after the call; the Packet may be kept.
	Transmitted(t *Transmission)
	// Printed reports a node's UART output, which is valid during the call.
	Printed(s *Station, data []byte)
	// Rebooting reports that a node has asked for a restart.
	Rebooting(s *Station)
	// Failed reports that a node has crashed or hung. It is powered off by then.
	Failed(s *Station, err error)
}

// Transmission is one packet on the air, and what became of it everywhere.
type Transmission struct {
	ID         uint64 // from 1, in order of Start
	From       int32  // Station.ID
	Start, End time.Duration
	Radio      rf.Radio
	Power      rf.DBm
	Packet     *Packet
	// Receptions has an entry for each station in range whose radio has matching settings.
	Receptions []Reception
	// Taken lists the Receptions whose radios were locked on to it to its end. All that are Received are among them.
	Taken []int32
	// Losses says more of some receptions that were lost. One may have several.
	Losses []Loss
	// Mistuned is the stations in range whose radios have other settings.
	Mistuned []int32
	// Reports is what receivers said of the packet, in the order of Receptions. See ReportEvents.
	Reports []Report
}

// Reception is what became of a transmission at one station.
type Reception struct {
	Station int32
	Outcome Outcome
	RSSI    float32 // dBm
	SNR     float32 // dB, over the thermal noise, with the packet's fade; a chip reports less of a strong one
	// With is the ID of the transmission that this one collided with, or 0 for an emitter's noise.
	With uint64
}

// Outcome says whether a packet arrived, or why not.
type Outcome uint8

// The outcomes. Recordings store these numbers.
const (
	Received     Outcome = iota // whole
	TooWeak                     // lost to thermal noise alone
	Collided                    // drowned, or the receiver was locked on to another packet
	Transmitting                // the receiver was sending
	PoweredOff                  // the receiver or the sender lost power, or the receiver was retuned
	Faulted                     // lost on purpose
	Outcomes                    // the number of outcomes
)

func (o Outcome) String() string {
	return [...]string{"received", "too_weak", "collided", "transmitting", "powered_off", "faulted"}[o]
}
