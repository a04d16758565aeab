package model

import (
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// answer acts on a packet for this node or for everyone, and returns what goes back, or nil.
// A request that is declined gets no NAK either.
func (n *node) answer(a *arrival) (data *mt.Data, declined bool) {
	port := a.data.GetPortnum()
	if port == mt.Port_PORT_ADMIN {
		data = n.administer(a)
	}
	switch {
	case !a.wantsResponse() || a.From == n.num && a.To != n.num:
		return nil, false
	case port == mt.Port_PORT_NODEINFO && !a.askedLately:
		data = n.ownerData()
		return data, data == nil
	case port == mt.Port_PORT_NODEINFO, port == mt.Port_PORT_TRACEROUTE && a.relayedToAll():
		return nil, true
	case port == mt.Port_PORT_TRACEROUTE:
		return wire.Carry(port, wire.Payload[mt.RouteDiscovery](a.data, port)), false
	case port == mt.Port_PORT_POSITION:
		return n.answerPosition(a)
	case port == mt.Port_PORT_TELEMETRY:
		return n.answerTelemetry(a)
	}
	return data, false
}

// respond sends a request its answer, or word that there is none.
func (n *node) respond(a *arrival, answer *mt.Data) {
	if answer == nil {
		if a.wantsResponse() && (a.fromApp || a.From != n.num) {
			a.unanswered = true
			n.route(n.verdictOn(a, mt.Reason_REASON_NO_RESPONSE, n.hopsBack(a)))
		}
		return
	}
	answer.RequestId = a.ID
	p := n.originate(a.From, a.slot, answer)
	p.HopLimit, p.WantAck, p.Priority = n.hopsBack(a), a.WantAck && !a.fromApp, reliable
	if answer.Portnum == mt.Port_PORT_ROUTING {
		p.Priority = urgent
	}
	// The firmware means to keep the answer to a private admin message private. It cannot with a bare ACK.
	p.PkiEncrypted = a.private && a.data.Portnum == mt.Port_PORT_ADMIN && !a.refused
	n.submit(p)
}

// acknowledge answers a packet for this node that has no answer of its own.
func (n *node) acknowledge(a *arrival) {
	reason, hops := mt.Reason_REASON_NONE, n.hopsBack(a)
	text := a.data.GetPortnum() == mt.Port_PORT_TEXT && !a.fromApp
	switch taken, known := a.hops(); {
	case !a.WantAck && (a.NextHop != wire.LastByte(n.num) || a.HopLimit == 0):
		return
	case !a.WantAck:
		hops = 0 // only to stop the last relay's retries
	case a.data == nil && a.Hash == 0 && n.db.key(a.From) == nil:
		reason = mt.Reason_REASON_PKI_UNKNOWN_PUBKEY
	case a.data == nil:
		reason = mt.Reason_REASON_NO_CHANNEL
	case text || a.data.RequestId == 0 && a.data.ReplyId == 0:
	case known && taken == 0 || a.NextHop != 0:
		hops = 0
	default:
		return // a relayed answer has had its implicit ACK
	}
	p := n.verdictOn(a, reason, hops)
	p.WantAck = text && a.WantAck
	n.route(p)
}

// verdictOn returns the ACK or NAK of a packet.
func (n *node) verdictOn(a *arrival, reason mt.Reason, hops uint32) *mt.MeshPacket {
	p := n.verdict(a.From, a.slot, a.ID, reason)
	p.HopLimit = hops
	return p
}

// verdict returns an ACK or a NAK that no one is to relay.
func (n *node) verdict(to, slot, request uint32, reason mt.Reason) *mt.MeshPacket {
	p := n.originate(to, slot, wire.Verdict(request, reason))
	p.HopLimit, p.Priority = 0, urgent
	return p
}

// hopsBack returns the hop limit of an answer: what the request took, with two to spare where the settings allow.
func (n *node) hopsBack(a *arrival) uint32 {
	switch hops, known := a.hops(); {
	case !known:
		return n.hopLimit()
	case a.HopStart == 0:
		return 0
	default:
		return max(uint32(hops), min(uint32(hops)+2, n.hopLimit()))
	}
}
