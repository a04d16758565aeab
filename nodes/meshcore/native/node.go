// Package native runs an unmodified MeshCore build as a node: one process, driven over the bridge.
//
// Nearly all the cost of such a node is the round trip of a tick. So its inputs wait on a tape, and a
// schedule has it run only as often as it might have something to say.
package native

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/nodes/process"
)

// Config describes a node.
type Config struct {
	// Path is the build's absolute path.
	Path string
	// Spec's Flash must be a directory.
	Spec *nodes.Spec
	// Lockstep, if positive, runs the node at every multiple of it on the world's clock, as a reference
	// for the default schedule. It is rounded up to whole milliseconds.
	Lockstep time.Duration
}

// ErrClockWraps is the error of a node that has been on for as long as its clock can count.
var ErrClockWraps = errors.New(
	"the firmware has been on for 49.7 days, where its 32-bit clock wraps and its timers stop; cycle its power before then",
)

// lastUptime leaves room for the timers that the firmware sets for each packet.
const lastUptime = bridge.MaxTime - time.Minute

// New returns a node that is off. It is an engine.Pipelined.
func New(c Config) engine.Node { return &node{config: c} }

type node struct {
	config Config
	*life
}

// life is what a node has from one Boot to the next Halt.
type life struct {
	port     engine.Port
	program  *program
	schedule schedule
	tape     tape
	err      error         // waits for Advance to report it
	rebootAt time.Duration // positive once the process has ended for a reboot

	in       []byte        // read from the build, and not yet a whole message
	acked    time.Duration // the last tick that the build has answered
	chip     bridge.Chip
	hasStats bool
	printed  process.Tail

	busy      bool // the radio is locked on to a packet
	busySince time.Duration
	sending   bool     // the node's own packet is on the air
	outbox    [][]byte // packets that wait for that one to end
}

func (n *node) Boot(port engine.Port) error {
	spec := n.config.Spec
	if spec.Flash.Dir() == "" {
		return errors.New("a native build needs a directory for its flash")
	}
	key := engine.Derive(spec.Seed, "native build", spec.GetName())
	p, err := start(n.config.Path, spec.Flash.Dir(), binary.BigEndian.Uint32(key[:]))
	if err != nil {
		return fmt.Errorf("the firmware %w", err)
	}
	n.life = &life{port: port, program: p, tape: tape{doneAt: engine.Never}}
	if step := n.config.Lockstep; step > 0 {
		n.schedule = &lockstep{port: port, step: ceil(step, time.Millisecond)}
	} else {
		n.schedule = newForecast(port, spec, binary.BigEndian.Uint32(key[4:]))
	}
	n.Prepare(0)
	return n.Advance(0)
}

// Chip returns the virtual radio of a node made by New, as it was at the last tick.
func Chip(n engine.Node) bridge.Chip { return n.(*node).chip }

func (n *node) Halt() { n.program.stop() }

func (n *node) Prepare(now time.Duration) {
	if n.err != nil {
		return
	}
	if now > lastUptime {
		n.err = ErrClockWraps
		return
	}
	// A packet that the firmware starts in this tick goes on the air at its end, so that is the
	// moment whose channel it must see.
	n.tape.setBusy(n.busy && !wire.QuirksOf(n.config.Spec).PhantomPackets)
	n.tape.finish(floor(now, time.Millisecond))
	n.err = n.program.write(n.tape.data)
	n.tape.data = n.tape.data[:0]
}

func (n *node) Advance(now time.Duration) error {
	if n.rebootAt > 0 {
		n.reboot(now)
		return nil
	}
	if n.err == nil && n.tape.ticks == 0 {
		n.Prepare(now)
	}
	for n.err == nil && n.tape.ticks > 0 {
		n.in, n.err = n.program.read(n.in)
		if n.err == nil {
			n.err = n.digest(now)
		}
	}
	if n.err != nil && now > 0 && n.program.endedWell(n.err) {
		n.rebootAt = now + rebootTime
		n.reboot(now)
		return nil
	}
	if n.err != nil {
		return n.fail()
	}
	if !n.sending && len(n.outbox) > 0 {
		n.sending, n.busy = true, false
		n.tape.setBusy(false)
		n.port.Transmit(&engine.Packet{Data: n.outbox[0]})
		n.outbox = n.outbox[1:]
	}
	n.plan(now)
	return nil
}

// rebootTime is from the end of a process until its node restarts. A driver that saw the order acts sooner.
const rebootTime = 50 * time.Millisecond

// reboot restarts a node whose process has ended with status 0, which is the only reboot that a process has.
func (n *node) reboot(now time.Duration) {
	if now < n.rebootAt {
		n.port.Wake(n.rebootAt)
		return
	}
	n.port.Reboot()
}

// fail stops the process, and makes a sentence of why.
func (n *node) fail() error {
	if errors.Is(n.err, bridge.ErrTooOld) {
		n.program.stop()
		return fmt.Errorf("the firmware %w", n.err)
	}
	if errors.Is(n.err, ErrClockWraps) {
		n.program.stop()
		return n.err
	}
	err := fmt.Errorf("the firmware %w", n.program.fail(n.err))
	if uart := n.printed.String(); uart != "" {
		err = fmt.Errorf("%w; its UART last had %q", err, uart)
	}
	return err
}

// digest acts on the whole messages that have been read.
func (n *node) digest(now time.Duration) error {
	unread := n.in
	for n.tape.ticks > 0 {
		kind, payload, rest, ok := bridge.Cut(unread)
		if !ok {
			break
		}
		err := n.take(now, kind, payload)
		if errors.Is(err, bridge.ErrTooOld) {
			return err
		} else if err != nil {
			return fmt.Errorf("broke the bridge protocol: %w", err)
		}
		unread = rest
	}
	n.in = n.in[:copy(n.in, unread)]
	return nil
}

// take acts on a message. Kinds that only later builds send are passed over.
func (n *node) take(now time.Duration, kind bridge.Kind, payload []byte) (err error) {
	switch kind {
	case bridge.Frame:
		if len(payload) > maxPacket {
			return fmt.Errorf("a packet has %d bytes, and a radio sends %d at most", len(payload), maxPacket)
		}
		n.outbox = append(n.outbox, bytes.Clone(payload))
		n.tape.doneAt = n.schedule.transmitted(n.acked, n.tape.clock, payload)
	case bridge.UARTOut:
		_, _ = n.printed.Write(payload)
		n.schedule.printed(now)
		n.port.Print(payload)
	case bridge.Stats:
		was := n.chip.Radio
		n.chip, err = bridge.ParseChip(payload)
		n.hasStats = true
		if err == nil && n.chip.Radio != was {
			n.retune(n.chip.Radio)
		}
	case bridge.Ack:
		if !n.hasStats {
			return bridge.ErrNoStats
		}
		n.tape.ticks--
		n.acked, err = bridge.ParseTime(payload)
		if err == nil && n.tape.ticks == 0 && n.acked != n.tape.clock {
			err = fmt.Errorf("it answered the tick to %v with %v", n.tape.clock, n.acked)
		}
	}
	return err
}

const maxPacket = 255

func (n *node) retune(r rf.Radio) {
	n.busy = false
	n.schedule.tuned(r)
	n.port.Tune(r)
}

// plan asks for the next wake-up.
func (n *node) plan(now time.Duration) {
	if !n.sending && len(n.outbox) > 0 {
		n.port.Wake(now)
		return
	}
	heldOff := n.busy && n.tape.busy && n.chip.HeaderSeen && !wire.QuirksOf(n.config.Spec).NeverBusy
	n.port.Wake(n.schedule.next(now, radioState{clock: n.tape.clock, sending: n.sending, heldOff: heldOff}))
}

func (n *node) Sent(now time.Duration) {
	n.sending = false
	if at := n.schedule.sent(now); len(n.outbox) == 0 && (n.chip.Sending || n.tape.doneAt != engine.Never) {
		n.tape.doneAt = min(n.tape.doneAt, at)
	}
	n.plan(now)
}

func (n *node) Write(now time.Duration, data []byte) {
	n.tape.uart(floor(now, time.Millisecond), data)
	n.schedule.typed(now, data)
	n.plan(now)
}
