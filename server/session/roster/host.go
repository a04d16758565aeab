package roster

import (
	"errors"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// HandOverGap is the time between packets that reach a node past the air.
const HandOverGap = 20 * time.Millisecond

var errQuit = errors.New("the firmware ended (exit status 0), and nothing had told it to restart")

// host is a node as the nodes.Host of its driver.
type host struct{ *Node }

var _ nodes.Networked = host{}

func (h host) Now() time.Duration { return h.roster.World.Now() }
func (h host) Date() time.Time    { return h.roster.date() }
func (h host) Write(data []byte)  { h.station.Write(data) }
func (h host) SetPower(p rf.DBm)  { h.station.SetPower(p) }
func (h host) Keep()              { h.keep() }
func (h host) OverTCP() bool      { return h.App != nil && h.App.OverNetwork() }

func (h host) After(d time.Duration, f func()) *engine.Timer { return h.roster.World.After(d, f) }

// Deliver hands the node a packet past the air. It queues the packet, since the radio takes one at a time.
func (n *Node) Deliver(packet []byte) {
	n.inbox = append(n.inbox, packet)
	if len(n.inbox) == 1 {
		n.roster.World.After(0, n.handOver)
	}
}

// Hear hands the node a packet past the air now, or reports false if its radio is off or busy.
func (n *Node) Hear(packet []byte, signal engine.Signal) bool {
	if !n.station.Idle() {
		return false
	}
	p := &engine.Packet{Data: packet}
	n.driver.Heard(p)
	n.station.Deliver(p, signal)
	return true
}

func (n *Node) handOver() {
	if len(n.inbox) == 0 {
		return
	}
	heard := n.Hear(n.inbox[0], engine.Signal{RSSI: n.station.Noise().Plus(10), SNR: 10})
	if heard && len(n.inbox) > 0 {
		n.inbox = n.inbox[1:]
	}
	if len(n.inbox) > 0 {
		n.roster.World.After(HandOverGap, n.handOver)
	}
}

func (h host) Reboot() {
	if h.nextBoot != nil || !h.spec.SimulatedTime {
		return
	}
	if watcher, ok := h.driver.(nodes.RestartWatcher); ok && !watcher.MayRestart() {
		h.nextBoot = h.After(0, func() { h.fail(errQuit) })
		return
	}
	// A node that does not come back has been reported as failed.
	h.nextBoot = h.After(0, func() { _ = h.Restart(Restart{Why: "it was asked to reboot"}) })
}

func (h host) Disconnect() {
	if h.App != nil {
		h.App.Disconnect()
	}
}

func (h host) ToApp(token []byte) {
	if h.App != nil {
		h.App.ToApp(token)
	}
}

func (h host) emit(e event.Event) {
	e.Node = h.ID()
	h.roster.Events.Emit(e)
}

func (h host) Record(token []byte, toNode, bench bool) {
	h.emit(event.Event{Kind: event.Frame, Data: token, ToNode: toNode, Bench: bench})
}

func (h host) Log(line string)           { h.emit(event.Event{Kind: event.Log, Text: text.Valid(line)}) }
func (h host) Warn(warning string)       { h.roster.Events.Warn(h.ID(), "%s", warning) }
func (h host) Learn(secret nodes.Secret) { h.emit(event.Event{Kind: event.Learnt, Secret: secret}) }

func (h host) Subscribe(addresses []nodes.Address) {
	h.roster.Tally.Subscribe(h.ID(), addresses, h.Now())
}

func (h host) Sent(sent nodes.Message) {
	entry, fresh := h.roster.Tally.CountSent(sent, h.ID(), h.Now())
	if !fresh {
		return
	}
	h.emit(event.Event{Kind: event.MessageSent, Message: &entry.Message, Key: sent.Key})
}

func (h host) Received(got nodes.Message) {
	entry, fresh := h.roster.Tally.CountArrival(got, h.ID(), h.Now())
	if !fresh {
		return
	}
	arrival := entry.Message
	arrival.Hops = got.Hops
	h.emit(event.Event{Kind: event.MessageDelivered, Message: &arrival})
	for _, f := range h.roster.onMessage {
		f(h.Node, got)
	}
}

func (h host) Discarded(lost nodes.Message, why nodes.Reason) {
	if step := h.roster.Tally.CountDiscard(lost.Key, tally.Discard{Node: h.ID(), At: h.Now(), Why: why}); step != nil {
		h.emit(event.Event{Kind: event.MessageDiscarded, Message: step, Reason: why})
	}
}

func (h host) Acked(key string) {
	if entry, fresh := h.roster.Tally.CountAck(key, h.Now()); fresh {
		h.emit(event.Event{Kind: event.MessageAcked, Message: &entry.Message})
	}
}
