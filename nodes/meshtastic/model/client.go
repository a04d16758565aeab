package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// client is the node's side of its app.
type client struct {
	input  wire.Stream
	output []byte
	connection
	// What waits for the app, in the order in which it goes out.
	statuses, warnings []*mt.FromRadio
	backlog            wire.Backlog
	// starved says that the last queue status had no room, so the app waits for word of some. So it is at a start.
	starved bool
}

// connection is what the node forgets when its app leaves.
type connection struct {
	connected bool
	// recent is the ids of the app's last packets. One that comes again is ignored.
	recent [20]uint32
	// allowedAt is when the app may next use a port whose rate is limited.
	allowedAt map[mt.Port]time.Duration
}

// pauses is the least time between two of an app's packets on a port.
var pauses = map[mt.Port]time.Duration{
	mt.Port_PORT_TEXT:       wire.TextPause,
	mt.Port_PORT_POSITION:   10 * time.Second,
	mt.Port_PORT_WAYPOINT:   10 * time.Second,
	mt.Port_PORT_ALERT:      10 * time.Second,
	mt.Port_PORT_TELEMETRY:  10 * time.Second,
	mt.Port_PORT_TRACEROUTE: 30 * time.Second,
}

// Write implements engine.Node.
func (n *node) Write(now time.Duration, data []byte) {
	n.now = now
	n.noticeApp()
	n.input.Feed(data, func(token []byte) {
		if m := new(mt.ToRadio); wire.Unframe(token, m) {
			n.obey(m)
			n.drain()
		}
	})
	n.sleep()
}

func (n *node) obey(m *mt.ToRadio) {
	switch frame := m.Frame.(type) {
	case *mt.ToRadio_Packet:
		n.fromApp(frame.Packet)
	case *mt.ToRadio_WantConfigId:
		n.handshake(frame.WantConfigId)
	case *mt.ToRadio_Disconnect:
		n.connection = connection{}
	case *mt.ToRadio_Heartbeat:
		if frame.Heartbeat.GetNonce() == wire.AnnounceNonce {
			n.introduce(wire.Broadcast, 0, true, true)
		} else {
			n.print(wire.Status(0, wire.TxQueue-len(n.queue), 0))
		}
	}
}

func (n *node) print(m *mt.FromRadio) { n.output = append(n.output, wire.Frame(m)...) }

// fromApp takes a packet from the app, and answers with the state of the queue.
// A payload that is too long makes the frame unreadable to the firmware.
func (n *node) fromApp(p *mt.MeshPacket) {
	const room = wire.MaxPayload + 1 // with the padding of its buffer
	if len(p.GetDecoded().GetPayload()) > room || p.Id != 0 && slices.Contains(n.recent[:], p.Id) {
		return
	}
	if p.Id != 0 {
		copy(n.recent[1:], n.recent[:])
		n.recent[0] = p.Id
	}
	if !n.admit(p) {
		return
	}
	p.From, p.Id = n.num, cmp.Or(p.Id, n.newID())
	a := &arrival{
		Header: wire.Header{From: n.num, To: p.To, ID: p.Id, HopLimit: uint8(p.HopLimit), WantAck: p.WantAck},
		data:   p.GetDecoded(), slot: p.Channel, private: p.PkiEncrypted, fromApp: true,
	}
	if p.WantAck && p.HopLimit == 0 {
		p.HopLimit = n.hopLimit()
	}
	if p.To == n.num {
		n.noteStatus(mt.Reason_REASON_NONE, p.Id)
		n.drain()
	}
	if a.data != nil && n.isFor(a) {
		n.handle(a)
	}
	if p.To != n.num {
		n.submit(p)
	}
	if a.unanswered {
		n.settle(a.Key()) // the node's own NAK of a request to everyone ends its retries
	}
}

// admit applies the limits on what an app may send.
func (n *node) admit(p *mt.MeshPacket) bool {
	port := p.GetDecoded().GetPortnum()
	early, trace := n.now < n.allowedAt[port], port == mt.Port_PORT_TRACEROUTE
	switch {
	case early && trace:
		n.warn(&p.Id, "TraceRoute can only be sent once every 30 seconds")
	case trace && p.To == wire.Broadcast && p.HopLimit > 0:
		n.warn(&p.Id, "Multi-hop traceroute to broadcast address is not allowed")
	case !early:
		n.limitRate(port)
		p.WantAck = p.WantAck || trace && p.To != wire.Broadcast
		return true
	}
	n.noteStatus(mt.Reason_REASON_NONE, p.Id)
	if port == mt.Port_PORT_TEXT {
		// The NAK goes to the sender that the app wrote. Most leave that 0, and then it goes on the air.
		n.route(n.verdict(p.From, p.Channel, p.Id, mt.Reason_REASON_RATE_LIMIT_EXCEEDED))
	}
	return false
}

func (n *node) limitRate(port mt.Port) {
	if pause, limited := pauses[port]; limited {
		if n.allowedAt == nil {
			n.allowedAt = map[mt.Port]time.Duration{}
		}
		n.allowedAt[port] = n.now + pause
	}
}

// keepLast adds to frames that wait for the app, of which the firmware keeps the last two.
func keepLast(frames []*mt.FromRadio, m *mt.FromRadio) []*mt.FromRadio {
	return append(slices.Delete(frames, 0, len(frames)/2), m)
}

func (n *node) noteStatus(result mt.Reason, id uint32) {
	free := wire.TxQueue - len(n.queue)
	n.starved = free == 0
	n.statuses = keepLast(n.statuses, wire.Status(int32(result), free, id))
}

// warn gives the app something to show its user, about the packet with that id if it is not nil.
func (n *node) warn(id *uint32, text string) {
	note := &mt.ClientNotification{ReplyId: id, Time: n.date(), Level: 30, Message: text}
	n.warnings = keepLast(n.warnings, &mt.FromRadio{Frame: &mt.FromRadio_ClientNotification{ClientNotification: note}})
}

// tell gives the app the node's own verdict on a packet.
func (n *node) tell(id, slot uint32, reason mt.Reason) { n.toApp(n.verdict(n.num, slot, id, reason)) }

func (n *node) toApp(p *mt.MeshPacket) {
	n.backlog.Add(p, int(cmp.Or(n.spec.MaxQueuedMessages, wire.DefaultBacklog)))
}

// drain hands a connected app all that waits for it.
func (n *node) drain() {
	if n.starved && len(n.queue) < wire.TxQueue {
		n.noteStatus(mt.Reason_REASON_NONE, 0)
	}
	if !n.connected || len(n.statuses)+len(n.warnings)+len(n.backlog) == 0 {
		return
	}
	for _, m := range append(n.statuses, n.warnings...) {
		n.print(m)
	}
	for _, p := range n.backlog {
		n.print(wire.ToApp(p))
	}
	n.statuses, n.warnings, n.backlog = n.statuses[:0], nil, slices.Delete(n.backlog, 0, len(n.backlog))
}
