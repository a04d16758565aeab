package model

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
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
	// data is nil if the node has no key for it. It may be shared with other nodes.
	data *mt.Data
	slot uint32
	// key is the sender's, if the packet was encrypted to this node's.
	key []byte
}

func (n *node) receive(p *wire.Packet, s engine.Signal) {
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
			n.tell(wire.Verdict(p.ID, mt.Reason_REASON_NONE), r.slot)
		}
		n.stats.NumRxDupe++
		n.history.note(p.Header)
		return
	}
	if seen := n.history.byKey[p.Key()]; seen != nil {
		n.duplicate(p, s, seen)
		return
	}
	n.history.note(p.Header)
	a := n.open(p, s)
	n.overhear(a)
	if why := n.relay(a); why != 0 {
		n.reporter.Report(why)
	}
	if a.To == n.num || a.To == wire.Broadcast {
		n.accept(a)
	}
}

// open decrypts a packet if the node can. A traceroute gains this hop.
func (n *node) open(p *wire.Packet, s engine.Signal) *arrival {
	a := &arrival{Header: p.Header, body: p.Body, signal: s}
	a.signal.SNR = quarters(s.SNR) / 4
	if key := n.db.key(p.From); p.To == n.num && key != nil {
		if a.data = n.identity.Open(key, p); a.data != nil {
			a.key = key
			return a
		}
	}
	for slot, channel := range n.channels {
		// A direct message under a channel's key could be from anyone on the channel.
		if data := p.Open(channel); data != nil && (p.To != n.num || data.Portnum != mt.Port_PORT_TEXT) {
			a.data, a.slot = data, uint32(slot)
			n.trace(a)
			break
		}
	}
	return a
}

// overhear learns from a packet, whoever it is for.
func (n *node) overhear(a *arrival) {
	if user := wire.Payload[mt.User](a.data, mt.Port_PORT_NODEINFO); user != nil {
		n.learnUser(a.From, user, a.slot)
	}
	if position := wire.Payload[mt.Position](a.data, mt.Port_PORT_POSITION); position != nil && position.LatitudeI != nil {
		n.db.entry(a.From).Position = bare(position)
	}
	if a.data.GetRequestId() == 0 {
		return
	}
	request := wire.Key(a.To, a.data.RequestId)
	n.learnRoute(a, n.history.byKey[request])
	n.settle(request)
	if n.withdraw(request) {
		n.reporter.ReportLater(request, nodes.Answered)
	}
}

// accept handles a packet for this node or for everyone.
func (n *node) accept(a *arrival) {
	n.toApp(n.forApp(a))
	switch {
	case a.data != nil:
		n.heard(a)
	case a.To == n.num:
		n.reporter.Report(nodes.NoKey)
	default:
		n.reporter.Report(nodes.NoChannel)
	}
	if answer := n.answer(a); answer != nil {
		n.reply(a, answer, n.hopsBack(a), a.WantAck)
	} else if a.To == n.num {
		n.acknowledge(a)
	}
	if routing := wire.Payload[mt.Routing](a.data, mt.Port_PORT_ROUTING); routing.GetErrorReason() == mt.Reason_REASON_PKI_UNKNOWN_PUBKEY {
		n.introduce(a.From, a.slot, false, askedPause)
	}
}

func (n *node) forApp(a *arrival) *mt.MeshPacket {
	p := wire.Decoded(a.From, a.To, a.ID, a.data)
	p.Channel, p.PkiEncrypted, p.PublicKey = a.slot, a.key != nil, a.key
	if a.data == nil {
		p.Channel, p.Body = uint32(a.Hash), &mt.MeshPacket_Encrypted{Encrypted: a.body}
	}
	p.HopLimit, p.HopStart, p.WantAck, p.ViaMqtt = uint32(a.HopLimit), uint32(a.HopStart), a.WantAck, a.ViaMQTT
	p.NextHop, p.RelayNode, p.TransportMechanism = uint32(a.NextHop), uint32(a.Relay), wire.OverLoRa
	p.RxTime, p.RxSnr, p.RxRssi = n.date(), float32(a.signal.SNR), int32(math.Round(float64(a.signal.RSSI)))
	return p
}

// heard updates the sender's entry, and asks a stranger who it is.
func (n *node) heard(a *arrival) {
	info := n.db.entry(a.From)
	info.LastHeard, info.Snr, info.ViaMqtt = n.date(), float32(a.signal.SNR), a.ViaMQTT
	if hops, known := a.Hops(); known {
		info.HopsAway = new(uint32(hops))
	}
	if metrics := wire.Payload[mt.Telemetry](a.data, mt.Port_PORT_TELEMETRY).GetDeviceMetrics(); metrics != nil {
		info.DeviceMetrics = bare(metrics)
	}
	if info.User == nil && n.device().Role != mt.Role_ROLE_ROUTER && !n.db.full() && n.quiet(politeUse) {
		n.introduce(a.From, a.slot, true, introductionPause)
	}
}

// acknowledge answers a packet for this node that has no answer of its own.
func (n *node) acknowledge(a *arrival) {
	ack := wire.Verdict(a.ID, mt.Reason_REASON_NONE)
	switch {
	case !a.WantAck:
		if a.NextHop == wire.LastByte(n.num) && a.HopLimit > 0 {
			n.reply(a, ack, 0, false) // only to stop the last relay's retries
		}
	case a.data == nil && a.Hash == 0 && n.db.key(a.From) == nil:
		n.reply(a, wire.Verdict(a.ID, mt.Reason_REASON_PKI_UNKNOWN_PUBKEY), n.hopsBack(a), false)
	case a.data == nil:
		n.reply(a, wire.Verdict(a.ID, mt.Reason_REASON_NO_CHANNEL), n.hopsBack(a), false)
	case a.data.Portnum == mt.Port_PORT_TEXT:
		n.reply(a, ack, n.hopsBack(a), true)
	case a.data.RequestId == 0 && a.data.ReplyId == 0:
		n.reply(a, ack, n.hopsBack(a), false)
	case a.FirstHand() || a.NextHop != 0:
		n.reply(a, ack, 0, false) // a relayed answer has had its implicit ACK
	}
}

func (n *node) reply(a *arrival, data *mt.Data, hops uint32, wantAck bool) {
	p := n.originate(a.From, a.slot, data)
	p.HopLimit, p.WantAck = hops, wantAck
	n.send(p)
}

// hopsBack returns the hop limit of an answer: what the request took, with two to spare where the settings allow.
func (n *node) hopsBack(a *arrival) uint32 {
	hops, known := a.Hops()
	if !known {
		return n.hopLimit()
	}
	return max(uint32(hops), min(uint32(hops)+2, n.hopLimit()))
}
