package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// radio is the chip, and the packets that wait for it.
type radio struct {
	tuned              rf.Radio
	slot               time.Duration
	receiving, sending bool
	queue              []*outgoing
	// channelUse counts every packet of the last minute, and ownUse the node's own of the last hour.
	channelUse, ownUse meter
	stats              *mt.LocalStats
}

// outgoing is an encrypted packet on its way to the air.
type outgoing struct {
	wire.Header
	body     []byte
	priority uint32
	// snr is how a packet to be relayed was heard.
	snr rf.DB
	// notBefore holds back a late router's copy, and puts it last.
	notBefore time.Duration
}

// The contention window is 2 to the power of a number in this range, in slots.
const minWindow, maxWindow = 3, 8

func newRadio() radio {
	return radio{channelUse: newMeter(10*time.Second, 6), ownUse: newMeter(time.Minute, 60), stats: &mt.LocalStats{}}
}

func (n *node) tune() {
	n.port.SetPower(wire.Power(n.lora()))
	tuned := wire.Radio(n.lora(), n.settings.Channels[n.primary()].GetSettings().GetName())
	if tuned == n.tuned {
		return
	}
	n.tuned, n.receiving = tuned, false
	n.slot = (tuned.Symbols(5)/2 + 7600*time.Microsecond).Truncate(time.Millisecond)
	n.port.Tune(tuned)
}

func (n *node) primary() uint32 { return uint32(wire.Primary(n.settings.Channels)) }

func (n *node) airtime(o *outgoing) time.Duration {
	return n.tuned.Airtime(wire.HeaderSize + len(o.body))
}

// Detect implements engine.Node.
func (n *node) Detect(time.Duration) { n.receiving = true }

// Lose implements engine.Node.
func (n *node) Lose(now time.Duration, _ *engine.Packet) {
	n.now, n.receiving = now, false
	n.stats.NumPacketsRxBad++
	n.backOff()
	n.sleep()
}

// Receive implements engine.Node.
func (n *node) Receive(now time.Duration, p *engine.Packet, s engine.Signal) {
	n.now, n.receiving = now, false
	airtime := n.tuned.Airtime(len(p.Data))
	n.channelUse.add(now, airtime)
	n.stats.NumPacketsRx++
	n.backOff()
	if packet := wire.Read(p); packet == nil {
		n.stats.NumPacketsRxBad++
		n.reporter.Report(nodes.Malformed)
	} else if n.lora().Region == mt.Region_REGION_UNSET {
		n.reporter.Report(nodes.NoRegion)
	} else {
		n.postponeRetries(airtime, 0)
		n.receive(packet, s)
	}
	n.sleep()
}

// Sent implements engine.Node.
func (n *node) Sent(now time.Duration) {
	n.now, n.sending = now, false
	n.backOff()
	n.sleep()
}

// enqueue queues a packet by its priority, relays first. In a full queue it may push out a lesser one.
func (n *node) enqueue(o *outgoing) mt.Reason {
	if !n.lora().TxEnabled || n.lora().Region == mt.Region_REGION_UNSET {
		return wire.RadioDisabled
	}
	if last := len(n.queue) - 1; last+1 == wire.TxQueue {
		n.stats.NumTxDropped++
		if n.queue[last].priority >= o.priority {
			return wire.QueueFull
		}
		n.reporter.ReportLater(n.queue[last].Key(), nodes.QueueFull)
		n.queue = n.queue[:last]
	}
	n.queue = append(n.queue, o)
	n.sortQueue()
	if n.due[transmit] == engine.Never {
		n.backOff()
	}
	return mt.Reason_REASON_NONE
}

func (n *node) sortQueue() {
	own := func(o *outgoing) int {
		if o.From == n.num {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(n.queue, func(a, b *outgoing) int {
		return cmp.Or(cmp.Compare(a.notBefore, b.notBefore), cmp.Compare(b.priority, a.priority), own(a)-own(b))
	})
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
	before := len(n.queue)
	n.queue = slices.DeleteFunc(n.queue, func(o *outgoing) bool { return o.Key() == key })
	return len(n.queue) < before
}

// backOff draws a new time for the first packet in the queue. The worse a packet was heard, the sooner
// it is relayed, so that the farthest node goes first; and routers go before all others.
func (n *node) backOff() {
	if n.sending || len(n.queue) == 0 {
		n.due[transmit] = engine.Never
		return
	}
	o := n.queue[0]
	var slots int
	switch {
	case o.From == n.num:
		slots = n.random.IntN(1 << n.busyWindow())
	case n.device().Role == mt.Role_ROLE_ROUTER || n.favours(o.Header):
		slots = n.random.IntN(2 * signalWindow(o.snr))
	default:
		slots = 2*maxWindow + n.random.IntN(1<<signalWindow(o.snr))
	}
	n.due[transmit] = max(n.now+time.Duration(slots)*n.slot, o.notBefore)
}

func (n *node) busyWindow() int { return window(n.channelUse.percent(n.now) / 100) }

func signalWindow(snr rf.DB) int { return window(float64(snr+20) / 30) }

func window(share float64) int { return minWindow + int(min(max(share, 0), 1)*(maxWindow-minWindow)) }

func (n *node) transmitNext() {
	if len(n.queue) == 0 {
		return
	}
	o := n.queue[0]
	if n.receiving || n.port.Active() || n.now < o.notBefore {
		n.backOff()
		n.due[transmit] = max(n.due[transmit], n.now+n.slot)
		return
	}
	n.queue = slices.Delete(n.queue, 0, 1)
	n.sending = true
	n.channelUse.add(n.now, n.airtime(o))
	n.ownUse.add(n.now, n.airtime(o))
	n.stats.NumPacketsTx++
	if o.From != n.num {
		n.stats.NumTxRelay++
	}
	n.port.Transmit(&engine.Packet{Data: o.Encode(o.body)})
}

// dutyLeft reports whether the node has used no more than a share of what its region allows in an hour.
func (n *node) dutyLeft(share float64) bool {
	limit := wire.BandOf(n.lora().Region).DutyPercent
	return n.lora().OverrideDutyCycle || limit == 100 || n.ownUse.percent(n.now) <= share*limit
}

// meter sums airtime over a window that moves in steps.
type meter struct {
	step  time.Duration
	steps []time.Duration
	at    int64 // the number of the latest step
	sum   time.Duration
}

func newMeter(step time.Duration, steps int) meter {
	return meter{step: step, steps: make([]time.Duration, steps)}
}

func (m *meter) add(now, airtime time.Duration) {
	size, at := int64(len(m.steps)), int64(now/m.step)
	for m.at = max(m.at, at-size); m.at < at; {
		m.at++
		m.sum -= m.steps[m.at%size]
		m.steps[m.at%size] = 0
	}
	m.steps[at%size] += airtime
	m.sum += airtime
}

func (m *meter) percent(now time.Duration) float64 {
	m.add(now, 0)
	return 100 * float64(m.sum) / float64(m.step) / float64(len(m.steps))
}
