// Package engine is simulated time and the air. It knows no protocol, socket or API.
//
// A World is owned by one goroutine. Given the same calls at the same simulated times, it does the same things.
package engine

import (
	"math"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Node is firmware on a board: something with a radio, a UART and flash.
//
// Every time that a Node is given or gives is its own uptime, which starts at zero at each Boot and
// never goes back. Its methods are called one at a time. It may use its Port inside any of them but Halt.
// Only Advance has to report a failure: a node that fails elsewhere asks to be woken.
type Node interface {
	// Boot starts the node with empty RAM and the flash that it had at the last Halt.
	Boot(port Port) error
	// Halt cuts the power. It is called once after each Boot that succeeded.
	Halt()
	// Advance runs the node at a time that it asked for with Port.Wake. After an error the node is halted.
	Advance(now time.Duration) error
	// Detect says that the radio has locked on to a packet, so the channel is busy.
	// It stays so until Receive or Lose, or until the node transmits or is tuned.
	Detect(now time.Duration)
	// Receive ends a detected packet that arrived whole.
	Receive(now time.Duration, p *Packet, s Signal)
	// Lose ends a detected packet that arrived damaged, or was cut short. p is the packet as it was sent.
	Lose(now time.Duration, p *Packet)
	// Sent says that the node's own packet has left the antenna.
	Sent(now time.Duration)
	// Write gives the node's UART some bytes, which it must copy to keep.
	Write(now time.Duration, data []byte)
}

// Pipelined is a Node that runs outside this process. Of the nodes that are due at one time, all get
// Prepare before any gets Advance, so that they work at once. Prepare does not use the Port.
type Pipelined interface {
	Node
	Prepare(now time.Duration)
}

// Port is all that a Node can reach.
type Port interface {
	// Wake sets when Advance is next called, in place of any earlier request; Never cancels it.
	// A time that has passed means now. Each request is met once.
	Wake(at time.Duration)
	// Transmit puts a packet on the air now. Sent follows after its airtime; the radio is deaf until then.
	Transmit(p *Packet)
	// Tune reports the radio's settings. A node that was never tuned neither hears nor is heard.
	Tune(r rf.Radio)
	// SetPower reports the transmit power.
	SetPower(p rf.DBm)
	// Active is channel activity detection: a packet that the radio could decode is on the air,
	// whether or not it caught the preamble.
	Active() bool
	// Miss says that the radio was not listening to the packet that it has been told of by Detect.
	// Neither Receive nor Lose follows.
	Miss()
	// Print is the UART's output. The port copies what it keeps.
	Print(data []byte)
	// Reboot asks for a restart, once the current call has returned.
	Reboot()
	// Origin is the world's time at uptime zero, in whole milliseconds, for nodes that align their
	// wake-ups with each other. It changes when the node moves from a Rig to a World.
	Origin() time.Duration
}

// Packet is one LoRa payload. Every receiver gets the same value, and nothing changes Data once it is sent.
type Packet struct {
	Data []byte
	// Memo is for the protocol's codec, to keep work that is the same for every receiver.
	Memo any
}

// Signal is how a packet arrived.
type Signal struct {
	RSSI rf.DBm
	SNR  rf.DB
}
