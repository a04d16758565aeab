package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// router is what the node knows of packets on their way.
type router struct {
	history history
	retries []*retry
}

// arrival is a packet that has reached the node.
type arrival struct {
	wire.Header
	body   []byte
	signal engine.Signal
	date   uint32
	// data is nil if the node has no key for it. It may be shared with other nodes.
	data *mt.Data
	slot uint32
	// private says that it was encrypted to this node's key, or that the app asked for that.
	private bool
	fromApp bool
	// askedLately marks a request for the node's info from one who has made another in the last hours.
	askedLately bool
	// refused marks an admin message whose sender may not send it.
	refused bool
	// unanswered marks a request that the node has had to NAK.
	unanswered bool
}

// hops returns how many relays the packet has passed, or false if that is not known. Firmware that is too old to
// state its hop limit sends no bit field either.
func (a *arrival) hops() (int, bool) {
	if a.HopStart == 0 && a.HopLimit == 0 {
		return 0, a.data != nil && a.data.Bitfield != nil
	}
	return a.Hops()
}

func (a *arrival) wantsResponse() bool { return a.data.GetWantResponse() }

func (a *arrival) relayedToAll() bool { return a.To == wire.Broadcast && a.HopLimit < a.HopStart }

func (n *node) isFor(a *arrival) bool { return a.To == n.num || a.To == wire.Broadcast }

func (n *node) receive(p *wire.Packet, s engine.Signal, airtime time.Duration) {
	if p.From == 0 || p.From == wire.Broadcast {
		n.reporter.Report(nodes.Malformed)
		return
	}
	if p.ViaMQTT && n.lora().IgnoreMqtt ||
		slices.Contains(n.lora().IgnoreIncoming, p.From) || n.db.info(p.From).GetIsIgnored() {
		n.reporter.Report(nodes.Ignored)
		return
	}
	if p.From == n.num {
		// Hearing its own packet relayed is the node's implicit ACK.
		if r := n.settle(p.Key()); r != nil {
			n.tell(p.ID, r.slot, mt.Reason_REASON_NONE)
		}
	}
	n.postponeRetries(airtime, 0)
	h := p.Header
	if h.HopStart == 0 {
		h.NextHop, h.Relay = 0, 0 // older firmware has other things there
	}
	seen := n.history.byKey[h.Key()]
	further := seen != nil && h.HopLimit > seen.mostHops
	n.history.heard(h, seen, wire.LastByte(n.num))
	if seen != nil {
		n.duplicate(h, p, s, seen, further)
	} else {
		n.handle(n.open(h, p, s))
	}
}

// open decrypts a packet if the node can.
func (n *node) open(h wire.Header, p *wire.Packet, s engine.Signal) *arrival {
	a := &arrival{Header: h, body: p.Body, signal: s, date: n.date()}
	a.signal.SNR = sx1262.ReportedSNR(s.SNR)
	if n.device().RebroadcastMode == mt.Rebroadcast_REBROADCAST_KNOWN_ONLY && !n.db.knows(h.From) {
		return a
	}
	if h.To == n.num && n.identity != nil && n.db.key(h.From) != nil {
		a.data = n.identity.Open(n.db.key(h.From), p)
		a.private = a.data != nil
	}
	for slot := 0; a.data == nil && slot < len(n.channels); slot++ {
		// A direct message under a channel's key could be from anyone on the channel.
		if data := p.Open(n.channels[slot]); data != nil && (h.To != n.num || data.Portnum != mt.Port_PORT_TEXT) {
			a.data, a.slot = data, uint32(slot)
		}
	}
	return a
}

// rewrite gives a packet another payload, if there is room for it.
func (n *node) rewrite(a *arrival, payload proto.Message) {
	data := proto.CloneOf(a.data)
	data.Payload = wire.Marshal(payload)
	if a.private || a.fromApp {
		a.data = data
	} else if body := n.channels[a.slot].Seal(a.From, a.ID, data); len(body) <= wire.MaxPacket-wire.HeaderSize {
		a.data, a.body = data, body
	}
}

// handle takes a packet that is new to the node, from the air or from its app.
func (n *node) handle(a *arrival) {
	if why := n.screen(a); why != 0 {
		n.tellWhy(a, why)
		return
	}
	mine := n.isFor(a)
	readable := n.read(a)
	var answer *mt.Data
	declined := !mine
	if mine && (readable || a.data.Portnum != mt.Port_PORT_ADMIN) {
		answer, declined = n.answer(a)
	}
	if readable {
		n.pass(a, answer != nil)
	} else {
		n.tellWhy(a, nodes.Malformed)
	}
	if !declined {
		n.respond(a, answer)
	}
}

// pass acknowledges, relays and delivers a packet, as far as each is this node's to do.
func (n *node) pass(a *arrival, answered bool) {
	if a.To == n.num && !answered {
		n.acknowledge(a)
	}
	n.overhear(a)
	if a.fromApp {
		return
	}
	n.tellWhy(a, n.relay(a))
	if n.isFor(a) {
		n.deliver(a)
	}
}

// tellWhy reports a reason, unless it is 0, for a packet from the air.
func (n *node) tellWhy(a *arrival, why nodes.Reason) {
	if why != 0 && !a.fromApp {
		n.reporter.Report(why)
	}
}

// read lets the module of a packet's port look at it, and reports whether it goes any further.
func (n *node) read(a *arrival) bool {
	switch port := a.data.GetPortnum(); port {
	case mt.Port_PORT_NODEINFO:
		return n.readUser(a)
	case mt.Port_PORT_POSITION:
		return n.readPosition(a)
	case mt.Port_PORT_TRACEROUTE:
		return n.trace(a)
	case mt.Port_PORT_ROUTING:
		return wire.Payload[mt.Routing](a.data, port) != nil
	case mt.Port_PORT_TELEMETRY:
		return !n.isFor(a) || n.readTelemetry(a)
	case mt.Port_PORT_ADMIN:
		m := wire.Payload[mt.AdminMessage](a.data, port)
		return !n.isFor(a) || m != nil && wire.Fits(m.GetSetOwner()) && wire.ChannelFits(m.GetSetChannel())
	}
	return true
}

// overhear learns from an answer, whoever it is for.
func (n *node) overhear(a *arrival) {
	if a.data.GetRequestId() == 0 || a.To == wire.Broadcast {
		return
	}
	if a.To == n.num {
		routing := wire.Payload[mt.Routing](a.data, mt.Port_PORT_ROUTING)
		if routing.GetErrorReason() == mt.Reason_REASON_PKI_UNKNOWN_PUBKEY {
			n.introduce(a.From, a.slot, false, true)
		}
	}
	request := wire.Key(a.To, a.data.RequestId)
	n.learnRoute(a, n.history.byKey[request])
	if a.To != n.num && n.cancel(request) {
		n.reporter.ReportLater(request, nodes.Answered)
	}
	n.settle(request)
}

// deliver gives the app a packet for this node or for everyone.
func (n *node) deliver(a *arrival) {
	n.toApp(n.forApp(a))
	switch {
	case a.data == nil && a.To == n.num:
		n.reporter.Report(nodes.NoKey)
	case a.data == nil:
		n.reporter.Report(nodes.NoChannel)
	case a.From != n.num:
		n.askStranger(a, n.heard(a))
	}
}

func (n *node) forApp(a *arrival) *mt.MeshPacket {
	p := wire.Decoded(a.From, a.To, a.ID, a.data)
	p.Channel = a.slot
	if a.private {
		p.PkiEncrypted, p.PublicKey = true, n.db.key(a.From)
	}
	if a.data == nil {
		p.Channel, p.Body = uint32(a.Hash), &mt.MeshPacket_Encrypted{Encrypted: a.body}
	}
	p.HopLimit, p.HopStart, p.WantAck, p.ViaMqtt = uint32(a.HopLimit), uint32(a.HopStart), a.WantAck, a.ViaMQTT
	p.NextHop, p.RelayNode, p.TransportMechanism = uint32(a.NextHop), uint32(a.Relay), wire.OverLoRa
	// The chip counts half decibels down to -127.5 dBm.
	halves := min(max(math.Round(2*float64(a.signal.RSSI)), -math.MaxUint8), 0)
	p.RxTime, p.RxSnr, p.RxRssi = a.date, float32(a.signal.SNR), int32(math.Round(halves/2))
	return p
}

// heard updates the sender's entry, and returns it.
func (n *node) heard(a *arrival) *mt.NodeInfo {
	info := n.db.entry(a.From)
	info.LastHeard, info.Snr = cmp.Or(a.date, info.LastHeard), cmp.Or(float32(a.signal.SNR), info.Snr)
	info.ViaMqtt = a.ViaMQTT
	if hops, known := a.hops(); known {
		info.HopsAway = new(uint32(hops))
	}
	return info
}
