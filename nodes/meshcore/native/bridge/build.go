package bridge

import (
	"bytes"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// Board says how the hardware under a served node behaves. The zero value has the protocol of August 2026.
//
// On every board the flags that a packet raises stay up until the firmware is given the packet's end, sends or
// is tuned. And the second of two packets with no tick between them replaces the first.
type Board struct {
	Features Features
	// Reboots has a reboot end the process. Otherwise it does nothing.
	Reboots bool
	// IgnoresLosses leaves the flags up after a damaged packet.
	IgnoresLosses bool
	// AirtimeError is added to what --print-airtime prints.
	AirtimeError time.Duration
	// CutStats, if positive, is how many bytes of Stats are sent. If it is negative, there is no such message.
	CutStats int
}

// build is a node on a board.
type build struct {
	Board
	node        engine.Node
	chip        Chip
	now, wakeAt time.Duration
	rebooted    bool

	listeningSince time.Duration
	ended          bool   // a packet has ended since the last tick
	frame          []byte // that packet, or nil if it was damaged
	busy           bool   // what the simulator last said
	printed        []byte
	out            []byte
}

func (b *build) take(kind Kind, payload []byte) error {
	switch {
	case kind == Frame && len(payload) > 0:
		if b.caught(payload) {
			b.ended, b.frame = true, bytes.Clone(payload)
		}
	case kind == Frame:
		if !b.Features.Has(TakesDamaged) {
			b.lose()
		}
	case kind == Damaged && b.Features.Has(TakesDamaged):
		b.takeDamaged(payload)
	case kind == TxDone:
		if b.chip.Sending {
			b.chip.Sending, b.listeningSince = false, b.now
			b.node.Sent(b.now)
		}
	case kind == Busy:
		b.busy = len(payload) > 0 && payload[0] != 0
	case kind == UARTIn:
		b.node.Write(b.now, payload)
	case kind == Tick:
		to, err := ParseTime(payload)
		if err != nil {
			return err
		}
		return b.tick(to)
	default:
		return fmt.Errorf("unknown message of kind %d", kind)
	}
	return nil
}

// caught reports whether the chip takes a packet that ends now.
func (b *build) caught(packet []byte) bool {
	const symbolsToLock = 4
	radio := b.chip.Radio
	if !b.Features.Has(TakesDamaged) {
		return true
	}
	if b.chip.Sending || !radio.Valid() {
		return false
	}
	began := max(b.now-radio.Airtime(len(packet)), 0)
	return b.listeningSince <= began+radio.Symbols(radio.Preamble-symbolsToLock)
}

func (b *build) takeDamaged(payload []byte) {
	if len(payload) < 2 {
		return
	}
	switch reason, packet := Reason(payload[0]), payload[1:]; {
	case reason == NoLock && b.Features.Has(TakesNoLock):
		b.lose()
	case (reason == BadCRC || reason == BadHeader) && b.caught(packet):
		b.lose()
	}
}

func (b *build) lose() {
	if !b.IgnoresLosses {
		b.ended, b.frame = true, nil
	}
}

func (b *build) tick(to time.Duration) error {
	if !b.chip.Sending {
		b.listen()
	}
	for b.wakeAt <= to {
		b.now, b.wakeAt = b.wakeAt, engine.Never
		if err := b.node.Advance(b.now); err != nil {
			return err
		}
	}
	b.now = max(b.now, to)
	if len(b.printed) > 0 {
		b.out, b.printed = Append(b.out, UARTOut, b.printed), b.printed[:0]
	}
	b.appendStats()
	b.out = AppendTime(b.out, Ack, to)
	return nil
}

func (b *build) appendStats() {
	switch {
	case b.CutStats == 0:
		b.out = AppendChip(b.out, b.chip)
	case b.CutStats > 0:
		_, stats, _, _ := Cut(AppendChip(nil, b.chip))
		b.out = Append(b.out, Stats, stats[:b.CutStats])
	}
}

// listen tells the node what has happened on the air since the last tick.
func (b *build) listen() {
	if b.ended {
		b.detect()
		b.ended, b.chip.HeaderSeen, b.listeningSince = false, false, b.now
		if b.frame == nil {
			b.node.Lose(b.now, &engine.Packet{})
		} else {
			b.node.Receive(b.now, &engine.Packet{Data: b.frame}, Signal)
		}
	}
	if b.busy && !b.chip.Sending {
		b.detect()
	}
}

func (b *build) detect() {
	if !b.chip.HeaderSeen {
		b.chip.HeaderSeen = true
		b.node.Detect(b.now)
	}
}

type buildPort struct{ *build }

func (p buildPort) Wake(at time.Duration) { p.wakeAt = max(at, p.now) }
func (p buildPort) SetPower(dbm rf.DBm)   { p.chip.PA = int8(dbm) }
func (p buildPort) Active() bool          { return p.busy }
func (p buildPort) Print(data []byte)     { p.printed = append(p.printed, data...) }
func (p buildPort) Reboot()               { p.rebooted = p.Reboots }
func (p buildPort) Origin() time.Duration { return 0 }
func (p buildPort) Miss()                 {}

func (p buildPort) Tune(r rf.Radio) {
	if r != p.chip.Radio {
		p.chip.Radio, p.chip.HeaderSeen, p.listeningSince = r, false, p.now
	}
}

func (p buildPort) Transmit(packet *engine.Packet) {
	p.chip.Sending, p.chip.HeaderSeen = true, false
	p.out = Append(p.out, Frame, packet.Data)
}
