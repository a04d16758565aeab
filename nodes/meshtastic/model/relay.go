package model

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// relay passes a packet on, if that is this node's to do, and returns 0. Otherwise it says why not.
func (n *node) relay(a *arrival) nodes.Reason {
	switch why := wire.WhyNotRelayed(a.Header, n.num, n.device()); {
	case why != 0:
		return why
	case !n.modeRelays(a):
		return nodes.RebroadcastMode
	case !n.dutyLeft(1):
		return nodes.DutyCycleSpent
	}
	o := &outgoing{Header: a.Header, body: a.body, priority: defaultPriority(a.data, a.WantAck), snr: a.signal.SNR}
	if !n.freeHop(a.Header) {
		o.HopLimit--
	}
	if a.NextHop != 0 {
		if o.NextHop = n.nextHop(o.To); o.NextHop != 0 && (o.HopLimit > 0 || o.WantAck) {
			n.expect(o, a.slot, 1)
		}
	}
	switch n.forward(o) {
	case wire.QueueFull:
		return nodes.QueueFull
	case wire.RadioDisabled:
		return nodes.CannotSend
	}
	return 0
}

// modeRelays applies the rebroadcast modes that depend on what a packet holds or on who sent it.
func (n *node) modeRelays(a *arrival) bool {
	known := func(num uint32) bool { return n.db.info(num).GetUser() != nil }
	privateAndKnown := a.Hash == 0 && a.To != wire.Broadcast && (known(a.From) || known(a.To))
	switch n.device().RebroadcastMode {
	case mt.Rebroadcast_REBROADCAST_LOCAL_ONLY:
		return a.data != nil || privateAndKnown
	case mt.Rebroadcast_REBROADCAST_KNOWN_ONLY:
		return a.data != nil && known(a.From) || privateAndKnown
	case mt.Rebroadcast_REBROADCAST_CORE_PORTNUMS_ONLY:
		port := a.data.GetPortnum()
		return mt.Port_name[int32(port)] != "" && port != mt.Port_PORT_ATAK && port != mt.Port_PORT_ATAK_V2
	}
	return true
}

func routes(role mt.Role) bool {
	return role == mt.Role_ROLE_ROUTER || role == mt.Role_ROLE_ROUTER_LATE
}

// freeHop reports whether a packet comes from a favourite router, which between routers costs no hop.
func (n *node) freeHop(h wire.Header) bool {
	if role := n.device().Role; h.FirstHand() || !routes(role) && role != mt.Role_ROLE_CLIENT_BASE {
		return false
	}
	return slices.ContainsFunc(n.db.peers, func(p *peer) bool {
		return p.IsFavorite && routes(p.GetUser().GetRole()) && wire.LastByte(p.Num) == h.Relay
	})
}

// favours reports whether the node is a base that acts as a router for this packet.
func (n *node) favours(h wire.Header) bool {
	return n.device().Role == mt.Role_ROLE_CLIENT_BASE && (n.db.info(h.From).GetIsFavorite() || n.db.info(h.To).GetIsFavorite())
}

// duplicate handles another node's packet that this one has heard before.
func (n *node) duplicate(p *wire.Packet, s engine.Signal, seen *sighting) {
	n.stats.NumRxDupe++
	me, waiting := wire.LastByte(n.num), n.queued(p.Key())
	// A relay that named a next hop in vain has fallen back to a flood.
	fellBack := seen.asked != 0 && seen.asked != me && p.NextHop == 0 &&
		seen.relayedBy(p.Relay) && !seen.relayedBy(me) && !seen.relayedBy(seen.asked)
	n.history.note(p.Header)
	if p.To != wire.Broadcast {
		n.settle(p.Key())
	}
	switch {
	case waiting != nil && p.HopLimit > waiting.HopLimit+1:
		n.cancel(p.Key()) // this copy can go further
		if why := n.relay(n.open(p, s)); why != 0 {
			n.reporter.ReportLater(p.Key(), why)
		}
	case fellBack || p.FirstHand():
		// The sender has missed the relay or the ACK.
		a := n.open(p, s)
		if waiting != nil {
			return
		}
		if n.relay(a) == nodes.Addressed && p.WantAck && a.data != nil {
			n.reply(a, wire.Verdict(p.ID, mt.Reason_REASON_NONE), 0, false)
		}
	case waiting != nil && p.NextHop != me:
		n.yield(waiting)
	}
}

// yield is what the node does with its copy once another has relayed the packet.
func (n *node) yield(o *outgoing) {
	switch role := n.device().Role; {
	case role == mt.Role_ROLE_ROUTER_LATE && o.notBefore == 0:
		o.notBefore = n.now + time.Duration(2*maxWindow+1<<signalWindow(o.snr))*n.slot
		n.sortQueue()
	case !routes(role) && !n.favours(o.Header):
		n.withdraw(o.Key())
		n.reporter.Report(nodes.Yielded)
	}
}

// withdraw cancels a relay that is no longer needed, and reports whether there was one.
func (n *node) withdraw(key uint64) bool {
	if !n.cancel(key) {
		return false
	}
	n.stats.NumTxRelayCanceled++
	n.history.retract(key, wire.LastByte(n.num))
	return true
}

// learnRoute takes the relay of an answer as the way to its sender, if the request went that way too.
func (n *node) learnRoute(answer *arrival, request *sighting) {
	if p := n.db.byNum[answer.From]; p != nil && request.relayedBy(wire.LastByte(n.num)) && (request.relayedBy(answer.Relay) || answer.FirstHand()) {
		p.nextHop = answer.Relay
	}
}
