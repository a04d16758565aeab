package core

import (
	"bytes"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

const tracePriority = 5

// relayFlood adds the node to the path. Floods that have come a shorter way go first.
func (n *Node) relayFlood(p *mc.Parsed) {
	if len(p.Path.Hashes)+p.Path.Width() > mc.MaxPath {
		n.Decline(nodes.PathFull)
		return
	}
	if !n.mayRelay(p) {
		return
	}
	path := overflow(p.Path.With(n.Self.Public))
	n.Enqueue(p.Relay(path), byte(path.Hops()), n.RelayDelay(n.Prefs.TxDelay, len(path.Hashes)+len(p.Payload)))
}

// mayRelay asks the role, and reports a refusal.
func (n *Node) mayRelay(p *mc.Parsed) bool {
	why := n.role.Refuses(p)
	if why != 0 {
		n.Decline(why)
	}
	return why == 0
}

// overflow gives a path of 64 hops the length byte that the firmware gives it, whose count has carried into its width.
func overflow(path mc.Path) mc.Path {
	if path.Mode == 0 && len(path.Hashes) == mc.MaxPath {
		return mc.Path{Mode: 1}
	}
	return path
}

// RelayDelay returns a random wait of up to five times factor airtimes, for a path and payload of that size.
func (n *Node) RelayDelay(factor float32, size int) Millis {
	slot := uint32(float32(n.Airtime(2+size)) * factor)
	if n.PlainRelay {
		return Millis(n.Random(6) * slot)
	}
	return Millis(n.Random(5*slot + 1))
}

func (n *Node) routeDirect(a Arrival) {
	switch {
	case a.Type == mc.TypeTrace:
		n.routeTrace(a)
	case a.Type == mc.TypeControl && len(a.Payload) > 0 && a.Payload[0]&0x80 != 0: // these are never relayed
		if a.Path.Hops() == 0 {
			n.role.Handle(a)
		}
		n.Decline(nodes.PathEnded)
	case a.Path.Hops() > 0:
		n.relayDirect(a)
	default:
		n.consider(a)
		return
	}
	n.inUse--
}

func (n *Node) isSelf(hash []byte) bool { return bytes.HasPrefix(n.Self.Public[:], hash) }

// relayDirect passes on a packet whose next hop is this node. An ACK is taken by whoever awaits it, wherever it is heard.
func (n *Node) relayDirect(a Arrival) {
	if a.Type == mc.TypeAck && !a.CutShort() && n.role.Handle(a) {
		n.Decline(nodes.Addressed)
		return
	}
	if !n.isSelf(a.Path.Hop(0)) {
		n.Decline(nodes.NotNextHop)
		return
	}
	if !n.mayRelay(a.Parsed) {
		return
	}
	path := a.Path.Rest()
	switch {
	case a.Type == mc.TypeMultipart:
		if n.freshSpareAck(a.Parsed) {
			n.relayAck(a.Payload[1:], path, multiAckGap*Millis(1+a.Payload[0]>>4))
		}
	case !n.firstSight(a.ID, a.Route):
	case a.Type == mc.TypeAck:
		n.relayAck(a.Payload, path, 0)
	default:
		n.Enqueue(a.Relay(path), 0, n.RelayDelay(n.Prefs.DirectTxDelay, len(path.Hashes)+len(a.Payload)))
	}
}

// relayAck sends an ACK on, after as many spares as the node is set to add.
func (n *Node) relayAck(ack []byte, path mc.Path, delay Millis) {
	send := func(t mc.Type, payload []byte) {
		if n.HasBuffer() && len(payload) <= mc.MaxPayload {
			n.Enqueue(mc.Packet{Route: mc.RouteDirect, Type: t, Path: path, Payload: payload}.OnAir(), 0, delay)
		}
	}
	for following := n.Prefs.MultiAcks; following > 0 && !n.PlainRelay; following-- {
		delay += multiAckGap + n.RelayDelay(n.Prefs.DirectTxDelay, len(path.Hashes)+len(ack))
		send(mc.TypeMultipart, spareAck(ack, following))
	}
	send(mc.TypeAck, ack)
}

// routeTrace adds the node's SNR to a trace whose next hop it is, or hands the role one that has made every hop.
func (n *Node) routeTrace(a Arrival) {
	trace, ok := mc.ParseTrace(a.Payload)
	if !ok || a.Path.Mode != 0 {
		n.Decline(nodes.Malformed)
		return
	}
	done := a.Path.Hops() * trace.Width()
	if done >= len(trace.Hashes) {
		n.role.Handle(a)
		n.Decline(nodes.PathEnded)
		return
	}
	next := trace.Hashes[done:]
	if len(next) < trace.Width() || !n.isSelf(next[:trace.Width()]) {
		n.Decline(nodes.NotNextHop)
		return
	}
	if n.mayRelay(a.Parsed) && n.firstSight(a.ID, a.Route) {
		path := overflow(mc.Path{Hashes: append(slices.Clip(a.Path.Hashes), byte(a.SNR))})
		n.Enqueue(a.Relay(path), tracePriority, n.RelayDelay(n.Prefs.DirectTxDelay, len(path.Hashes)+len(a.Payload)))
	}
}
