package model

import (
	"bytes"
	"cmp"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Priorities in the transmit queue.
const (
	background = 10
	ordinary   = 64
	reliable   = 70
	response   = 80
	high       = 100
	urgent     = 120
)

func (n *node) newID() uint32 { return 1 + n.random.Uint32N(math.MaxUint32) }

func (n *node) hopLimit() uint32 { return min(n.lora().HopLimit, wire.MaxHops) }

// originate returns a packet of the node's own.
func (n *node) originate(to, slot uint32, data *mt.Data) *mt.MeshPacket {
	p := wire.Decoded(n.num, to, n.newID(), data)
	p.Channel, p.HopLimit, p.RxTime = slot, n.hopLimit(), n.date()
	return p
}

// submit is route for the packets of which the app gets a queue status.
func (n *node) submit(p *mt.MeshPacket) mt.Reason {
	result := n.route(p)
	n.noteStatus(result, p.Id)
	return result
}

// route takes a packet that starts at this node to the app or to the air.
func (n *node) route(p *mt.MeshPacket) mt.Reason {
	if p.To != n.num {
		return n.send(p)
	}
	n.toApp(p)
	return mt.Reason_REASON_NONE
}

// send encrypts and queues a packet, and returns what the app is told of it.
func (n *node) send(p *mt.MeshPacket) mt.Reason {
	if p.Channel == 0 && !p.PkiEncrypted {
		p.Channel = n.db.info(p.To).GetChannel()
	}
	if !n.withinDutyCycle(p.Id) {
		n.tell(p.Id, p.Channel, mt.Reason_REASON_DUTY_CYCLE_LIMIT)
		return mt.Reason_REASON_DUTY_CYCLE_LIMIT
	}
	data := p.GetDecoded()
	if p.Body == nil || data.GetPortnum() == mt.Port_PORT_POSITION && !n.blur(data, p.Channel) {
		return mt.Reason_REASON_BAD_REQUEST
	}
	o := &outgoing{Header: wire.Header{
		To: p.To, From: n.num, ID: p.Id, HopLimit: uint8(p.HopLimit), HopStart: uint8(p.HopLimit) & wire.MaxHops,
		WantAck: p.WantAck && p.To != wire.Broadcast, ViaMQTT: p.ViaMqtt, NextHop: n.nextHop(p.To),
	}}
	if o.HopLimit > wire.MaxHops {
		o.HopLimit = wire.DefaultHopLimit
	}
	o.priority = cmp.Or(p.Priority, defaultPriority(data, o.WantAck))
	if reason := n.seal(p, o); reason != mt.Reason_REASON_NONE {
		n.tell(p.Id, 0, reason)
		return reason
	}
	n.postponeRetries(n.airtime(o), o.Key())
	switch {
	case p.WantAck:
		n.expect(o, p.Channel, ownRetries)
	case o.NextHop != 0 && o.HopLimit > 0:
		n.expect(o, p.Channel, 1)
	}
	return n.forward(o)
}

// seal fills in the body: for the recipient's key where the port calls for that, or else for the channel.
func (n *node) seal(p *mt.MeshPacket, o *outgoing) mt.Reason {
	data := p.GetDecoded()
	if data == nil {
		o.Hash, o.body = byte(p.Channel), p.GetEncrypted()
		if len(o.body) > wire.MaxPacket-wire.HeaderSize {
			return mt.Reason_REASON_TOO_LARGE
		}
		return mt.Reason_REASON_NONE
	}
	data.Bitfield = new(data.GetBitfield() | bit(n.lora().ConfigOkToMqtt) | bit(data.WantResponse)<<1)
	if proto.Size(data) > wire.MaxPacket-wire.HeaderSize {
		return mt.Reason_REASON_TOO_LARGE
	}
	if p.To == wire.Broadcast || !wire.Private(data.Portnum) || n.identity == nil {
		channel := n.channels.At(p.Channel)
		switch {
		case p.PkiEncrypted:
			return mt.Reason_REASON_PKI_FAILED
		case channel == nil:
			return mt.Reason_REASON_NO_CHANNEL
		}
		o.Hash, o.body = channel.Hash, channel.Seal(n.num, p.Id, data)
		return mt.Reason_REASON_NONE
	}
	if proto.Size(data) > wire.MaxPacket-wire.HeaderSize-wire.PKIOverhead {
		return mt.Reason_REASON_TOO_LARGE
	}
	key := n.db.key(p.To)
	if len(key) == 0 {
		return mt.Reason_REASON_PKI_SEND_FAIL_PUBLIC_KEY
	}
	o.body = n.identity.Seal(key, n.num, p.Id, n.random.Uint32(), data)
	if o.body == nil || p.PkiEncrypted && len(p.PublicKey) > 0 && !bytes.Equal(p.PublicKey, key) {
		return mt.Reason_REASON_PKI_FAILED
	}
	return mt.Reason_REASON_NONE
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

func defaultPriority(data *mt.Data, wantAck bool) uint32 {
	switch port := data.GetPortnum(); {
	case port == mt.Port_PORT_ROUTING:
		return urgent
	case port == mt.Port_PORT_TEXT || port == mt.Port_PORT_ADMIN:
		return high
	case data.GetRequestId() != 0:
		return response
	case wantAck || data.GetWantResponse():
		return reliable
	}
	return ordinary
}

// forward queues a packet as this node's transmission.
func (n *node) forward(o *outgoing) mt.Reason {
	o.Relay = wire.LastByte(n.num)
	n.history.sent(o.Header)
	return n.enqueue(o)
}

func (n *node) nextHop(to uint32) byte {
	if p := n.db.byNum[to]; p != nil && p.nextHop != wire.LastByte(n.num) {
		return p.nextHop
	}
	return 0
}
