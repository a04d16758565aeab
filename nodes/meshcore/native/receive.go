package native

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
)

func (n *node) Detect(now time.Duration) { n.busy, n.busySince = true, now }

func (n *node) Receive(now time.Duration, p *engine.Packet, _ engine.Signal) {
	at := n.schedule.received(now, p)
	n.endPacket(now, n.onceListening(now, at, len(p.Data)), bridge.Frame, p.Data)
}

// Lose must reach a build that has seen the packet begin. The chip's flags stay up until it does, and the
// firmware holds its own packets back for seconds. Byte 47 of the build's radio statistics says how to tell it:
//
//   - With no bit, as in August 2026, by an empty frame, which has it listen anew.
//   - With bit 0, by message 0x0A: a reason, then as much of the packet as arrived. The reason is 1 (CRC), or 2 (header)
//     if the packet stopped before its header ended. Such a chip takes a packet only if it has listened since the preamble.
//   - With bit 1 too, a packet that stopped in its preamble has reason 3 (no lock).
//
// This follows the source of MeshBench's virtual-sx1262. It is tested on stand-ins, and was tried on MeshCore 1.17.1
// over a chip written to behave so.
func (n *node) Lose(now time.Duration, p *engine.Packet) {
	switch {
	case n.chip.Features.Has(bridge.TakesDamaged):
		reason, data := n.damage(now-n.busySince, p.Data)
		at := n.onceListening(now, n.schedule.lost(now), len(data))
		n.endPacket(now, at, bridge.Damaged, append([]byte{byte(reason)}, data...))
	case n.tape.busy:
		// An empty frame has the firmware listen anew, which clears the radio's flags as a CRC error does.
		n.endPacket(now, n.onceListening(now, n.schedule.lost(now), 0), bridge.Frame, nil)
	default:
		n.busy = false
	}
}

// damage returns what the chip makes of a lost packet that was on the air for some time, and the part of it
// that arrived. Given more than that, the chip would find that it had missed the start.
func (n *node) damage(lasted time.Duration, data []byte) (bridge.Reason, []byte) {
	const syncAndHeaderSymbols = 12
	radio := n.chip.Radio
	if !radio.Valid() {
		return bridge.BadCRC, data
	}
	for len(data) > 1 && radio.Airtime(len(data)) > lasted+time.Millisecond {
		data = data[:len(data)-1]
	}
	switch {
	case lasted >= radio.Symbols(radio.Preamble+syncAndHeaderSymbols):
		return bridge.BadCRC, data
	case lasted < radio.Symbols(radio.Preamble) && n.chip.Features.Has(bridge.TakesNoLock):
		return bridge.NoLock, data
	}
	return bridge.BadHeader, data
}

// onceListening returns the time, from at up to now, at which the chip takes the end of a packet of some size.
// A schedule moves inputs back, which must not put one before the chip was ready for it.
func (n *node) onceListening(now, at time.Duration, size int) time.Duration {
	listening := n.tape.lastEvent
	if n.tape.doneAt <= now {
		listening = max(listening, n.tape.doneAt)
		at = max(at, n.tape.doneAt)
	}
	radio := n.chip.Radio
	if !n.chip.Features.Has(bridge.TakesDamaged) || !radio.Valid() {
		return at
	}
	// The chip can lock on with less than half of the preamble.
	earliest := listening + radio.Airtime(size) - radio.Symbols(radio.Preamble/2)
	return max(at, floor(min(earliest, now), time.Millisecond))
}

func (n *node) endPacket(now, at time.Duration, kind bridge.Kind, payload []byte) {
	n.busy = false
	n.tape.radioEvent(at, kind, payload)
	n.tape.setBusy(false)
	n.plan(now)
}
