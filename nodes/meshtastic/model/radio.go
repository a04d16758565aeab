package model

import (
	"fmt"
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
	tuned rf.Radio
	// slot is the unit of waits, and sensing the time of one look for another's preamble.
	slot, sensing time.Duration
	receiving     bool
	// detectedAt is the start of the packet that is being received.
	detectedAt time.Duration
	// sending is the packet on the air, or nil.
	sending *outgoing
	queue   []*outgoing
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

func newRadio() radio {
	return radio{channelUse: newMeter(10*time.Second, 6), ownUse: newMeter(time.Minute, 60), stats: &mt.LocalStats{}}
}

func (n *node) tune() {
	n.lora().TxPower = int32(wire.Power(n.lora()))
	n.port.SetPower(wire.Power(n.lora()))
	tuned := wire.Radio(n.lora(), n.settings.Channels[n.primary()].GetSettings().GetName())
	if tuned == n.tuned {
		return
	}
	n.tuned, n.receiving = tuned, false
	n.sensing = tuned.Symbols(5) / 2
	n.slot = (n.sensing + 7600*time.Microsecond).Truncate(time.Millisecond)
	n.port.Tune(tuned)
}

func (n *node) primary() uint32 { return uint32(wire.Primary(n.settings.Channels)) }

func (n *node) airtime(o *outgoing) time.Duration {
	return n.tuned.Airtime(wire.HeaderSize + len(o.body))
}

// Detect implements engine.Node.
func (n *node) Detect(now time.Duration) {
	n.now, n.receiving, n.detectedAt = now, true, now
	if n.missesPreamble() {
		n.after(missPacket, 0)
		n.sleep()
	}
}

// Lose implements engine.Node. The chip tells the firmware of a damaged packet only if it had its header.
func (n *node) Lose(now time.Duration, p *engine.Packet) {
	const syncAndHeaderSymbols = 12
	n.now, n.receiving = now, false
	if now-n.detectedAt >= n.tuned.Symbols(n.tuned.Preamble+syncAndHeaderSymbols) {
		n.endReception(p)
		n.stats.NumPacketsRxBad++
		n.sleep()
	}
}

// Receive implements engine.Node.
func (n *node) Receive(now time.Duration, p *engine.Packet, s engine.Signal) {
	n.now, n.receiving = now, false
	airtime := n.endReception(p)
	switch packet := wire.Read(p); {
	case n.lora().Region == mt.Region_REGION_UNSET:
		n.stats.NumPacketsRx--
		n.reporter.Report(nodes.NoRegion)
	case packet == nil:
		n.stats.NumPacketsRxBad++
		n.reporter.Report(nodes.Malformed)
	default:
		n.receive(packet, s, airtime)
	}
	n.holdForApp()
	n.sleep()
}

// endReception counts a packet, whole or not, starts the wait for the air anew, and returns the packet's airtime.
func (n *node) endReception(p *engine.Packet) time.Duration {
	airtime := n.tuned.Airtime(len(p.Data))
	n.channelUse.add(n.now, airtime)
	n.stats.NumPacketsRx++
	n.due[missPacket] = engine.Never
	n.noticeChip()
	n.backOff()
	return airtime
}

// Sent implements engine.Node.
func (n *node) Sent(now time.Duration) {
	o := n.sending
	n.now, n.sending = now, nil
	n.channelUse.add(now, n.airtime(o))
	n.ownUse.add(now, n.airtime(o))
	n.stats.NumPacketsTx++
	n.stats.NumTxRelay += bit(o.From != n.num)
	n.noticeChip()
	n.backOff()
	n.sleep()
}

// withinDutyCycle reports whether the region lets the node send a packet now, and warns the app if not.
func (n *node) withinDutyCycle(id uint32) bool {
	if n.dutyLeft(1) {
		return true
	}
	wait := n.ownUse.stepsUntil(wire.BandOf(n.lora().Region).DutyPercent)
	n.warn(&id, fmt.Sprintf("Duty cycle limit exceeded. You can send again in %d mins", wait))
	return false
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

// stepsUntil returns the firmware's estimate of the steps that pass before the use falls below a percentage.
// It takes the last place in its table for the oldest, wherever the present is.
func (m *meter) stepsUntil(percent float64) int {
	limit := time.Duration(percent / 100 * float64(m.step) * float64(len(m.steps)))
	sum := m.sum
	for i, airtime := range slices.Backward(m.steps) {
		sum -= airtime
		if sum < limit {
			return len(m.steps) - 1 - i
		}
	}
	return len(m.steps)
}
