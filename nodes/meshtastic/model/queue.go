package model

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// The contention window is 2 to the power of a number of slots, which is in this range for the usual signals.
const minWindow, maxWindow = 3, 8

// enqueue queues a packet. In a full queue it may push out a lesser one.
func (n *node) enqueue(o *outgoing) mt.Reason {
	if !n.lora().TxEnabled || n.lora().Region == mt.Region_REGION_UNSET {
		return wire.RadioDisabled
	}
	if len(n.queue) == wire.TxQueue {
		n.stats.NumTxDropped++
		least := n.queue[len(n.queue)-1]
		if least.priority >= o.priority {
			return wire.QueueFull
		}
		n.reporter.ReportLater(least.Key(), nodes.QueueFull)
		n.unqueue(least)
	}
	n.insert(o)
	if n.due[transmit] == engine.Never {
		n.backOff()
	}
	return mt.Reason_REASON_NONE
}

// insert puts a packet in its place: late ones last, then by priority, and relays before the node's own.
func (n *node) insert(o *outgoing) {
	rank := func(o *outgoing) int64 {
		return int64(bit(o.notBefore != 0))<<40 - int64(o.priority)<<1 + int64(bit(o.From == n.num))
	}
	place := len(n.queue)
	for place > 0 && rank(n.queue[place-1]) > rank(o) {
		place--
	}
	n.queue = slices.Insert(n.queue, place, o)
}

func (n *node) unqueue(o *outgoing) {
	place := slices.Index(n.queue, o)
	n.queue = slices.Delete(n.queue, place, place+1)
}

// queued returns the waiting packet with that key, or nil.
func (n *node) queued(key uint64) *outgoing {
	for _, o := range n.queue {
		if o.Key() == key {
			return o
		}
	}
	return nil
}

// cancel takes a packet out of the queue, and reports whether it was there.
func (n *node) cancel(key uint64) bool {
	o := n.queued(key)
	if o != nil {
		n.unqueue(o)
		n.history.retract(key, wire.LastByte(n.num))
	}
	return o != nil
}

// backOff draws a new time for the first packet in the queue. A late one is put off further each time, up to a limit.
func (n *node) backOff() {
	if n.sending != nil || len(n.queue) == 0 {
		n.due[transmit] = engine.Never
		return
	}
	o, start := n.queue[0], max(n.now, n.resumesAt)
	at := start + n.wait(o)
	if o.notBefore != 0 {
		o.notBefore = min(at+max(o.notBefore-start, 0), start+2*n.longestWait(o))
		at = o.notBefore
	}
	n.due[transmit] = at + n.sensing
}

// wait draws the time before a packet. The worse it was heard, the sooner it is relayed, so that the farthest node
// goes first; and routers go before all others.
func (n *node) wait(o *outgoing) time.Duration {
	var slots int
	switch {
	case o.From == n.num:
		slots = n.random.IntN(1 << n.busyWindow())
	case n.device().Role == mt.Role_ROLE_ROUTER:
		slots = n.random.IntN(2 * signalWindow(o.snr))
	default:
		slots = 2*maxWindow + n.random.IntN(clientSlots(o.snr))
	}
	return time.Duration(slots) * n.slot
}

// longestWait is the time in which every client has relayed a packet that it heard as well as this node did.
func (n *node) longestWait(o *outgoing) time.Duration {
	return time.Duration(2*maxWindow+clientSlots(o.snr)) * n.slot
}

func (n *node) busyWindow() int {
	return minWindow + int(n.channelUse.percent(n.now))*(maxWindow-minWindow)/100
}

// signalWindow grows by one for every 6 dB from -20 dB on.
func signalWindow(snr rf.DB) int { return minWindow + (int(snr)+20)/6 }

// clientSlots returns the size of a client's window.
func clientSlots(snr rf.DB) int { return 1 << signalWindow(snr) }

func (n *node) transmitNext() {
	if len(n.queue) == 0 {
		return
	}
	switch o := n.queue[0]; {
	case n.receiving || n.port.Active():
		n.backOff()
	case n.now < o.notBefore:
		n.due[transmit] = o.notBefore + n.sensing
	default:
		n.unqueue(o)
		n.sending = o
		n.port.Transmit(&engine.Packet{Data: o.Encode(o.body)})
	}
}
