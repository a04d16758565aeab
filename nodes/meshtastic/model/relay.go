package model

import (
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Ports that the schema has no other use for.
const (
	compressedTextPort mt.Port = 7
	keyCheckPort       mt.Port = 12
	storeForward2Port  mt.Port = 35
	storeForwardPort   mt.Port = 65
	neighbourPort      mt.Port = 71
)

// corePorts are all that a node reads in the mode CORE_PORTNUMS_ONLY.
var corePorts = []mt.Port{
	mt.Port_PORT_TEXT, mt.Port_PORT_POSITION, mt.Port_PORT_NODEINFO, mt.Port_PORT_ROUTING, mt.Port_PORT_ADMIN,
	mt.Port_PORT_WAYPOINT, mt.Port_PORT_ALERT, mt.Port_PORT_TELEMETRY, mt.Port_PORT_TRACEROUTE,
	compressedTextPort, keyCheckPort, storeForward2Port, storeForwardPort,
}

// screen says why the settings have the node neither relay nor take a packet, or returns 0.
func (n *node) screen(a *arrival) nodes.Reason {
	switch mode := n.device().RebroadcastMode; {
	case a.data.GetPortnum() == neighbourPort && !n.neighbours().Enabled:
		return nodes.Ignored
	case a.data != nil:
		if mode == mt.Rebroadcast_REBROADCAST_CORE_PORTNUMS_ONLY && !slices.Contains(corePorts, a.data.Portnum) {
			return nodes.RebroadcastMode
		}
	case mode == mt.Rebroadcast_REBROADCAST_LOCAL_ONLY || mode == mt.Rebroadcast_REBROADCAST_KNOWN_ONLY:
		if a.Hash != 0 || a.To == wire.Broadcast || !n.db.knows(a.From) && !n.db.knows(a.To) && a.To != n.num {
			return nodes.RebroadcastMode
		}
	}
	return 0
}

// relay passes a packet on, if that is this node's to do, and returns 0. Otherwise it says why not.
func (n *node) relay(a *arrival) nodes.Reason {
	if why := wire.WhyNotRelayed(a.Header, n.num, n.device()); why != 0 {
		return why
	}
	if !n.withinDutyCycle(a.ID) {
		return nodes.DutyCycleSpent
	}
	o := &outgoing{Header: a.Header, body: a.body, snr: a.signal.SNR}
	o.WantAck = o.WantAck && o.To != wire.Broadcast
	o.priority = defaultPriority(a.data, o.WantAck)
	if !n.freeHop(a) {
		o.HopLimit--
	}
	if a.NextHop != 0 {
		o.NextHop = n.nextHop(o.To)
	}
	if o.NextHop != 0 && (o.HopLimit > 0 || o.WantAck) {
		n.expect(o, a.slot, 1)
	}
	switch n.forward(o) {
	case wire.QueueFull:
		return nodes.QueueFull
	case wire.RadioDisabled:
		return nodes.CannotSend
	}
	return 0
}

func routes(role mt.Role) bool {
	return role == mt.Role_ROLE_ROUTER || role == mt.Role_ROLE_ROUTER_LATE
}

// serves reports whether a role is there for other nodes.
func serves(role mt.Role) bool { return routes(role) || role == mt.Role_ROLE_CLIENT_BASE }

// freeHop reports whether a packet comes from a favourite router or base, which between those costs no hop.
func (n *node) freeHop(a *arrival) bool {
	if a.FirstHand() || !serves(n.device().Role) {
		return false
	}
	return slices.ContainsFunc(n.db.peers, func(p *peer) bool {
		return p.IsFavorite && serves(p.GetUser().GetRole()) && wire.LastByte(p.Num) == a.Relay
	})
}

// insists reports whether the node relays a packet even after another has: as a router, or a base for a favourite.
func (n *node) insists(h wire.Header) bool {
	role := n.device().Role
	return routes(role) ||
		role == mt.Role_ROLE_CLIENT_BASE && (n.db.info(h.From).GetIsFavorite() || n.db.info(h.To).GetIsFavorite())
}

// duplicate handles a packet that the node has heard or sent before. further says that this copy has more hops left
// than any before it.
func (n *node) duplicate(h wire.Header, p *wire.Packet, s engine.Signal, seen *sighting, further bool) {
	n.stats.NumRxDupe++
	again := func() (*arrival, nodes.Reason) {
		a := n.open(h, p, s)
		if a.data.GetPortnum() == mt.Port_PORT_TRACEROUTE {
			n.trace(a)
		}
		return a, n.relay(a)
	}
	if waiting := n.queued(h.Key()); further && waiting != nil && waiting.HopLimit < h.HopLimit {
		n.unqueue(waiting)
		if _, why := again(); why != 0 {
			n.reporter.ReportLater(h.Key(), why)
		}
		return
	}
	if h.To != wire.Broadcast {
		n.settle(h.Key())
	}
	switch waiting := n.queued(h.Key()); {
	case h.FirstHand() && waiting == nil:
		// The sender has missed the relay or the ACK.
		a, _ := again()
		if h.To == n.num && h.WantAck && (a.data != nil || h.Hash == 0) {
			n.route(n.verdictOn(a, mt.Reason_REASON_NONE, 0))
		}
	case !h.FirstHand() && waiting != nil && (h.To == wire.Broadcast || seen.asked != wire.LastByte(n.num)):
		n.yield(waiting)
	}
}

// yield is what the node does with its copy once another has relayed the packet.
func (n *node) yield(o *outgoing) {
	switch {
	case !n.insists(o.Header):
		n.cancel(o.Key())
		n.stats.NumTxRelayCanceled++
		n.reporter.Report(nodes.Yielded)
	case n.device().Role != mt.Role_ROLE_ROUTER && o.notBefore == 0:
		n.unqueue(o)
		o.notBefore = n.listensAt + n.longestWait(o)
		n.insert(o)
	}
}

// learnRoute takes the relay of an answer as the way to its sender, if it carried the request on from this node.
func (n *node) learnRoute(answer *arrival, request *sighting) {
	if !request.relayedBy(wire.LastByte(n.num)) {
		return
	}
	if hops, known := answer.hops(); request.relayedBy(answer.Relay) || known && hops == 0 && request.relayCount() == 1 {
		n.db.route(answer.From, answer.Relay)
	}
}
