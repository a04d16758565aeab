package core

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const (
	// A node may spend its duty cycle's share of this window in one burst.
	budgetWindow = float64(Hour)
	// The firmware fills the budget before it has read its settings.
	bootBudget = budgetWindow / 2
	// A node rests until it has this much again.
	budgetReserve = 100

	backoffStep = 120
	// After this long on a busy channel a node sends anyway.
	maxBusy = 4 * Second
)

// outbox is the packets that wait for the air.
type outbox struct {
	queue     []queued
	room      [1]queued // where the queue starts out: most never hold more
	notBefore Millis

	onAir     *engine.Packet
	startedAt Millis

	busy      bool
	busySince Millis

	budget     float64 // airtime in ms
	refilledAt Millis
}

type queued struct {
	packet   *engine.Packet
	at       Millis
	priority byte // lowest first
	reported bool // as held back by the duty cycle
}

// due returns when to try to send.
func (o *outbox) due() Millis {
	first := never
	for i := range o.queue {
		first = min(first, o.queue[i].at)
	}
	return max(first, o.notBefore)
}

// take removes the most urgent packet that is due, and of equals the oldest.
func (o *outbox) take(now Millis) *engine.Packet {
	best := -1
	for i, q := range o.queue {
		if q.at <= now && (best < 0 || q.priority < o.queue[best].priority) {
			best = i
		}
	}
	p := o.queue[best].packet
	o.queue = slices.Delete(o.queue, best, best+1)
	return p
}

// Queued returns how many packets wait for the air.
func (n *Node) Queued() int { return len(n.outbox.queue) }

// HasBuffer reports whether there is room for another packet, and counts it as an error if not.
func (n *Node) HasBuffer() bool {
	if n.inUse >= n.Buffers {
		n.Stats.Errors |= errOutOfBuffers
	}
	return n.inUse < n.Buffers
}

// Enqueue sends a packet as it is. The caller has made sure of a buffer.
func (n *Node) Enqueue(p *engine.Packet, priority byte, delay Millis) {
	at := n.now + delay
	if priority == 255 {
		at = never // it is never the most urgent, and holds its buffer until the node restarts
	}
	n.inUse++
	n.outbox.queue = append(n.outbox.queue, queued{packet: p, at: at, priority: priority})
}

// transmit sends a packet if one is due, the duty cycle allows it and the channel is clear.
func (n *Node) transmit() {
	o := &n.outbox
	if o.onAir != nil || o.due() > n.now {
		return
	}
	duty := n.refill()
	if short := float64(n.Airtime(mc.MaxPacket)/2) - o.budget; short > 0 {
		o.notBefore = n.now + 1 + Millis(min(short/duty, float64(Second))) // the duty cycle may be changed meanwhile
		n.reportHeldBack()
		return
	}
	if n.channelBusy() {
		if !o.busy {
			o.busy, o.busySince = true, n.now
		}
		if n.now-o.busySince <= maxBusy {
			o.notBefore = n.now + 1 + backoffStep*Millis(1+n.Random(3))
			return
		}
		n.Stats.Errors |= errBusyTooLong
	}
	o.busy, o.onAir, o.startedAt = false, o.take(n.now), n.now
	n.carrier.endQuiet(n.now.duration())
	n.port.Transmit(o.onAir)
}

// reportHeldBack says once of each packet that is due that it waits for the duty cycle.
func (n *Node) reportHeldBack() {
	for i := range n.outbox.queue {
		q := &n.outbox.queue[i]
		if p := mc.Read(q.packet); p != nil && q.at <= n.now && !q.reported {
			q.reported = true
			n.reporter.ReportLater(p.ID, nodes.AwaitsDutyCycle)
		}
	}
}

// refill adds what the budget has earned, and returns the duty cycle.
func (n *Node) refill() float64 {
	o, duty := &n.outbox, 1.0
	if factor := float64(n.Prefs.AirtimeFactor); factor > 0 {
		duty = 1 / (1 + min(factor, 1e6))
	}
	if earned := float64(float64(n.now-o.refilledAt) * duty); earned >= 1 {
		o.budget, o.refilledAt = min(o.budget+earned, budgetWindow*duty), n.now
	}
	return duty
}

// Sent implements engine.Node.
func (n *Node) Sent(now time.Duration) {
	o := &n.outbox
	if o.onAir == nil {
		return
	}
	n.now = millis(now)
	n.carrier.end(now)
	p, took := mc.Read(o.onAir), n.now-o.startedAt
	o.onAir = nil
	n.inUse--

	duty := n.refill()
	o.budget = max(0, o.budget-float64(took))
	o.notBefore = n.now + 1 + Millis(max(0, budgetReserve-o.budget)/duty)

	n.Stats.Sent++
	n.Stats.SendTime += took
	if p.Route.Flood() {
		n.Stats.SentFlood++
	} else {
		n.Stats.SentDirect++
	}
	if n.Tap != nil {
		n.Tap.Sent(p)
	}
	n.schedule()
}
