// Package core is what every role of the built-in node has: a radio with its queue, routing, a clock, flash and sensors.
package core

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// What the node says of itself. Release builds also carry a suffix after the version, so apps can parse it.
const (
	Version   = "v1.17.1-builtin"
	BuildDate = "14 Aug 2026"
	Board     = "meshbench built-in model"
)

// Role is the application on a node.
type Role interface {
	// Write keeps bytes from the UART for Run, which follows.
	Write(data []byte)
	// Run does what is due. It must pass every Timer that is running to Node.Due.
	Run()
	// Refuses says why the node's settings keep it from passing a packet on, or returns 0.
	Refuses(p *mc.Parsed) nodes.Reason
	// Handle takes a packet that is well-formed and may be for this node. It reports whether the packet
	// has found its recipient, and so goes no further. If it throws away what may be for this node, it calls Node.Decline.
	Handle(a Arrival) bool
}

// Tap sees all that the radio does.
type Tap interface {
	// Heard is a reception. Its parsed form is nil if the node drops it unread.
	Heard(data []byte, p *mc.Parsed)
	// Sent is a transmission that has ended.
	Sent(p *mc.Parsed)
}

// Node is an engine.Node and a nodes.Measurer.
type Node struct {
	ram

	chance   rand.PCG
	Spec     *nodes.Spec
	boot     func(*Node) Role
	readings readings
	held     map[string]any // the files of a flash that has no directory
}

// ram is what a power cut clears. The fields that every reception touches come first.
type ram struct {
	now      Millis
	frozen   bool
	carrier  carrier
	signal   engine.Signal
	airtimes *airtimes
	// Tap may be nil.
	Tap Tap
	// Buffers is how many packets the node can hold at once.
	Buffers int
	inUse   int
	role    Role
	seen    seen
	Stats   Stats
	Prefs   Prefs

	// PlainRelay makes the wait before relaying one of six steps, and adds no spares to a relayed ACK.
	PlainRelay bool

	port     engine.Port
	reporter engine.Reporter
	late     uint64 // the packet that is being handled, if it came earlier
	wakeAt   Millis // as last told to the port
	roleAt   Millis
	rebootAt Millis
	failure  error
	outbox   outbox
	delayed  []delayed
	radio    rf.Radio
	clock    clock

	Self    mc.Identity
	secrets map[mc.PublicKey]mc.Secret
}

// New returns a node that is off. At each start, boot sets up its role.
func New(spec *nodes.Spec, boot func(*Node) Role) *Node {
	n := &Node{Spec: spec, boot: boot, readings: defaultReadings}
	seed := engine.Derive(spec.Seed, "built-in meshcore", spec.Name)
	n.chance.Seed(binary.BigEndian.Uint64(seed[:]), binary.BigEndian.Uint64(seed[8:]))
	n.SetReadings(spec.Readings)
	return n
}

// Boot implements engine.Node.
func (n *Node) Boot(port engine.Port) error {
	n.ram = ram{
		port: port, reporter: engine.ReporterOf(port), wakeAt: never, rebootAt: never,
		Prefs: defaultPrefs, radio: mc.DefaultRadio,
		clock: clock{atBoot: bootDate}, outbox: outbox{budget: bootBudget},
	}
	n.outbox.queue = n.outbox.room[:0]
	n.mount()
	if n.failure == nil {
		n.role = n.boot(n)
	}
	if n.failure != nil {
		return n.failure
	}
	n.Tune(n.Prefs.Radio)
	port.SetPower(MaxPower)
	n.ApplyPower()
	n.schedule()
	return nil
}

// Halt implements engine.Node.
func (n *Node) Halt() { n.ram = ram{frozen: true} }

// Advance implements engine.Node.
func (n *Node) Advance(now time.Duration) error {
	n.now, n.wakeAt = millis(now), never
	if n.now >= n.rebootAt {
		n.rebootAt = never
		n.port.Reboot()
	}
	if !n.frozen {
		n.releaseDelayed()
	}
	if !n.frozen && n.now >= n.roleAt {
		n.roleAt = never
		n.role.Run()
	}
	if !n.frozen {
		n.transmit()
	}
	n.schedule()
	return n.failure
}

// Write implements engine.Node. The role reads the bytes in Advance, so no reply is printed inside this call.
func (n *Node) Write(now time.Duration, data []byte) {
	if n.frozen {
		return
	}
	n.now = millis(now)
	n.role.Write(data)
	n.RunSoon()
	n.schedule()
}

// schedule asks to be woken for the first thing that is due.
func (n *Node) schedule() {
	at := n.rebootAt
	switch {
	case n.failure != nil:
		at = n.now
	case n.frozen:
	case n.outbox.onAir != nil:
		at = n.roleAt
	default:
		at = min(n.roleAt, n.outbox.due())
		for i := range n.delayed {
			at = min(at, n.delayed[i].until)
		}
	}
	if at != n.wakeAt {
		n.wakeAt = at
		n.port.Wake(at.duration())
	}
}

// Print writes to the UART.
func (n *Node) Print(data []byte) { n.port.Print(data) }

// Reboot stops the node, and restarts it after a delay.
func (n *Node) Reboot(delay Millis) { n.frozen, n.rebootAt = true, n.now+delay }

// PowerOff stops the node and its radio until its power is cycled.
func (n *Node) PowerOff() {
	n.frozen = true
	n.port.Tune(rf.Radio{})
}

// Frozen reports whether Reboot or PowerOff has stopped the node.
func (n *Node) Frozen() bool { return n.frozen }

// Random returns a number below limit.
func (n *Node) Random(limit uint32) uint32 { return uint32(n.chance.Uint64() % uint64(limit)) }

// AppendRandom appends some random bytes.
func (n *Node) AppendRandom(b []byte, count int) []byte {
	for range count {
		b = append(b, byte(n.Random(256)))
	}
	return b
}

// Flag is 1 for true.
func Flag(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// Uint32s appends numbers as MeshCore sends them.
func Uint32s(b []byte, values ...uint32) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

// Uint16s appends numbers as MeshCore sends them.
func Uint16s(b []byte, values ...uint16) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint16(b, v)
	}
	return b
}
