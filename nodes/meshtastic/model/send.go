package model

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"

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

// retry is a packet that is sent again unless word of it comes.
type retry struct {
	outgoing
	slot uint32
	at   time.Duration
	left int
}

func (n *node) newID() uint32 { return 1 + n.random.Uint32N(math.MaxUint32) }

func (n *node) hopLimit() uint32 { return min(n.lora().HopLimit, wire.MaxHops) }

// originate returns a packet of the node's own.
func (n *node) originate(to, slot uint32, data *mt.Data) *mt.MeshPacket {
	p := wire.Decoded(n.num, to, n.newID(), data)
	p.Channel, p.HopLimit = slot, n.hopLimit()
	return p
}

// send encrypts and queues a packet that starts at this node, and returns what the app is told of it.
func (n *node) send(p *mt.MeshPacket) mt.Reason {
	if p.WantAck && p.HopLimit == 0 {
		p.HopLimit = n.hopLimit()
	}
	if !n.dutyLeft(1) {
		n.warn(p.Id, "The region's duty cycle is used up for now")
		return n.refuse(p, mt.Reason_REASON_DUTY_CYCLE_LIMIT)
	}
	if p.Channel == 0 && !p.PkiEncrypted {
		p.Channel = n.db.info(p.To).GetChannel()
	}
	hops := uint8(min(p.HopLimit, wire.MaxHops))
	o := &outgoing{priority: priority(p), Header: wire.Header{
		To: p.To, From: n.num, ID: p.Id, HopLimit: hops, HopStart: hops, WantAck: p.WantAck && p.To != wire.Broadcast,
	}}
	if reason := n.seal(p, o); reason != mt.Reason_REASON_NONE {
		return n.refuse(p, reason)
	}
	if len(o.body) > wire.MaxPacket-wire.HeaderSize {
		return n.refuse(p, mt.Reason_REASON_TOO_LARGE)
	}
	o.NextHop = n.nextHop(o.To)
	n.postponeRetries(n.airtime(o), o.Key())
	switch {
	case p.WantAck:
		n.expect(o, p.Channel, 2)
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
		return mt.Reason_REASON_NONE
	}
	data.Bitfield = new(bit(n.lora().ConfigOkToMqtt) | bit(data.WantResponse)<<1)
	if p.To == wire.Broadcast || !wire.Private(data.Portnum) {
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

func priority(p *mt.MeshPacket) uint32 {
	return cmp.Or(p.Priority, defaultPriority(p.GetDecoded(), p.WantAck))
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
	n.history.note(o.Header).asked = o.NextHop
	return n.enqueue(o)
}

func (n *node) nextHop(to uint32) byte {
	if p := n.db.byNum[to]; p != nil && p.nextHop != wire.LastByte(n.num) {
		return p.nextHop
	}
	return 0
}

// expect sends a packet up to again more times, until it is heard relayed or is answered.
func (n *node) expect(o *outgoing, slot uint32, again int) {
	n.settle(o.Key())
	n.retries = append(n.retries, &retry{outgoing: *o, slot: slot, at: n.now + n.patience(o), left: again})
}

// patience is the time for a packet to be heard, relayed in the slowest slot, and heard again.
func (n *node) patience(o *outgoing) time.Duration {
	const processing, relaySlots = 4500 * time.Millisecond, 48
	return 2*n.airtime(o) + time.Duration(1<<n.busyWindow()+relaySlots)*n.slot + processing
}

// settle ends the retries of a packet, and returns them if there were any.
func (n *node) settle(key uint64) *retry {
	i := slices.IndexFunc(n.retries, func(r *retry) bool { return r.Key() == key })
	if i < 0 {
		return nil
	}
	r := n.retries[i]
	n.retries = slices.Delete(n.retries, i, i+1)
	if r.From == n.num {
		n.cancel(key)
	}
	return r
}

// postponeRetries allows for airtime in which no answer could have come.
func (n *node) postponeRetries(by time.Duration, except uint64) {
	for _, r := range n.retries {
		if r.Key() != except {
			r.at += by
		}
	}
}

// retryDue sends packets again. The last try is a flood, and the route that failed is forgotten.
func (n *node) retryDue() {
	n.retries = slices.DeleteFunc(n.retries, func(r *retry) bool {
		if r.at > n.now {
			return false
		}
		if r.left == 0 {
			if r.From == n.num {
				n.tell(wire.Verdict(r.ID, mt.Reason_REASON_MAX_RETRANSMIT), r.slot)
			}
			return true
		}
		r.left--
		if p := n.db.byNum[r.To]; p != nil && r.left == 0 {
			p.nextHop = 0
		}
		r.at, r.NextHop = n.now+n.patience(&r.outgoing), n.nextHop(r.To)
		if n.dutyLeft(1) {
			n.forward(new(r.outgoing))
		}
		return false
	})
}
