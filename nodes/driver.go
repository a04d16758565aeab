package nodes

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Driver is the bench's end of one node's UART, and the one arbiter of it. It treats every kind of node
// alike, through the node's own commands. It lasts as long as the node does, across restarts.
//
// Install and Start run on any goroutine, beside those of other drivers, and do not use the Host.
// The rest run on the session's goroutine.
type Driver interface {
	// Install puts the node's identity on blank flash, before a Start with Provision.
	Install() error
	// Start sets up a node that has just booted, off the air. It may restart it with Rig.Cycle, and
	// leaves it with no output unread and nothing queued to send.
	Start(rig *engine.Rig, boot Boot) error
	// Started says that the node is on the air, and that the Host may be used.
	Started()
	// Stop says that the node has lost power. Requests under way fail. A real radio may only be out of reach, and
	// what the driver holds for its app outlasts Stop and the next Start, during which the rest may be called.
	Stop()
	// Flush runs a node that has left the air for good until it has saved all that it was about to.
	Flush(rig *engine.Rig) error

	// PublicKey returns the node's key, as last read from it.
	PublicKey() []byte
	// Version returns what the firmware says of itself.
	Version() string
	// Kept returns what Start needs to take up this node's flash in a later session, in a versioned format.
	Kept() []byte

	// Printed is the node's UART output, valid during the call.
	Printed(data []byte)
	// Heard is a packet that the node is about to receive. It is called for every reception, so it must be quick.
	Heard(p *engine.Packet)
	// Transmitted is a packet that the node has sent.
	Transmitted(p *engine.Packet)

	// Serve gives the node's message queue to the app for the rest of the session.
	Serve()
	// Attach says that a new client has come, which gets no reply to what the last one sent.
	Attach()
	// Detach says that the client has gone.
	Detach()
	// FromApp is the app's bytes, cut anywhere and valid during the call.
	FromApp(data []byte)

	// Type runs one console line. Like every request, it calls done exactly once, within timeout of
	// simulated time, and may do so before it returns.
	Type(line string, timeout time.Duration, done func(reply string, err error))
	// Send sends a message. Host.Sent is called before done, which gets the same key.
	Send(m Outgoing, done func(key string, err error))
}

// Boot is the circumstances of one start.
type Boot struct {
	// Date is the world's date. The node's clock is set to it, or later if the clock has already been later.
	Date time.Time
	// Provision applies the fixture. Without it, this is a restart: the node keeps what its flash
	// holds, even if that is nothing, and gets only its clock and its build's workarounds.
	Provision bool
	// LoseClock leaves the clock as the firmware boots with it, for this boot only.
	LoseClock bool
	// Kept is what Driver.Kept returned in the session that left this flash, or nil for blank flash.
	// Provisioning then applies only what has changed in the fixture since.
	Kept []byte
}

// Host is what a Driver may do. It is used on the session's goroutine only.
type Host interface {
	// Now returns the session's simulated time.
	Now() time.Duration
	// Date returns the epoch plus Now.
	Date() time.Time
	// After calls f once d of simulated time has passed.
	After(d time.Duration, f func()) *engine.Timer

	// Write gives the node's UART some bytes.
	Write(data []byte)
	// Deliver hands the node a packet as if it had heard it, past the air.
	Deliver(packet []byte)
	// SetPower states the transmit power, for a node that does not report it.
	SetPower(p rf.DBm)
	// Reboot restarts the node, once the current call has returned.
	Reboot()
	// Disconnect throws off an app that is connected over TCP or BLE. A serial port stays open.
	Disconnect()
	// Keep says that Driver.Kept or the flash may have changed.
	Keep()

	// ToApp sends the app, if there is one, a token of the stream: a whole frame, or other bytes.
	// The session records it. The host copies what it keeps, here and below.
	ToApp(token []byte)
	// Record records a token that ToApp does not carry: one toward the node, or a reply to the bench.
	Record(token []byte, toNode, bench bool)
	// Log records a line of console output.
	Log(line string)
	// Warn tells the user that something was lost, or will not work. The text names the node.
	Warn(text string)
	// Learn gives decoders a key that the node has been given.
	Learn(s Secret)

	// Subscribe replaces the addresses whose messages are meant for the node. They last while it is off.
	Subscribe(addresses []Address)
	// Sent reports a message that the node has taken, from the bench or from its app.
	// A retry has the key of the first try.
	Sent(m Message)
	// Received reports a message that has reached the node.
	Received(m Message)
	// Discarded reports a message that has reached the node, and that it has lost before its app took it.
	// That takes back Received, which need not have been called.
	Discarded(m Message, why Reason)
	// Acked reports that the node has the acknowledgement of a message that it sent.
	Acked(key string)
}

// Outgoing is a message to send: to the node named To, or else on the channel with that name or slot,
// or else on the first channel.
type Outgoing struct {
	To, Channel, Text string
	// ClockOffset is added to the time that it is stamped with.
	ClockOffset time.Duration
}

// Message is a text message, as its sender or a receiver has it. Its strings are valid UTF-8.
type Message struct {
	// Key is the same at both ends, and differs between messages.
	Key string
	// From and To are names in the session where they can be told. To is empty on a channel.
	From, To string
	Channel  string
	Text     string
	Hops     int // relays passed, at a receiver, or UnknownHops

	// The rest is set at the sender.
	Address Address
	// Kept is how many of the latest messages to that address are passed on to a later subscriber, as by a room.
	Kept     int
	WantsAck bool
}

// UnknownHops is the Hops of a message whose receiver does not tell them, and whose packet the bench has not seen.
const UnknownHops = -1

// Breakable is a Driver that can put its node into states that trouble apps, through the firmware's own inputs.
type Breakable interface {
	// ShiftClock moves the node's clock forward.
	ShiftClock(by time.Duration, done func(error))
	// FillContacts adds made-up contacts until the table has count of them, or is full if count is 0.
	FillContacts(count int, done func(error))
	// Stranger returns a packet by which the n-th made-up node announces itself now.
	Stranger(n int) []byte
	// Backlog returns a packet with the n-th made-up message, which the node will queue for its app.
	Backlog(n int) []byte
}
