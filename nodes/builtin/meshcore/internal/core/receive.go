package core

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore"
)

// Arrival is a packet at one node.
type Arrival struct {
	*mc.Parsed
	// SNR is in quarters of a dB.
	SNR int8
}

// delayed is a weak flood, held back so that a better copy may come first.
type delayed struct {
	Arrival
	until Millis
}

const (
	minRxDelay = 50
	maxRxDelay = 32 * Second
)

// Receive implements engine.Node.
func (n *Node) Receive(now time.Duration, air *engine.Packet, s engine.Signal) {
	n.carrier.end(now)
	if n.frozen || len(air.Data) == 0 {
		return
	}
	n.now, n.signal = millis(now), s
	n.Stats.Received++
	p := mc.Read(air)
	if n.inUse >= n.Buffers {
		p = nil
	}
	if n.Tap != nil {
		n.Tap.Heard(air.Data, p)
	}
	if p == nil {
		return
	}
	n.Stats.ReceiveTime += n.Airtime(len(air.Data))
	if p.Route.Flood() {
		n.Stats.ReceivedFlood++
		if n.Prefs.RxDelay > 0 && n.delay(p) {
			return
		}
		if !n.fresh(p) { // by far the most common case, which needs no more than this
			return
		}
		n.inUse++
		n.deliver(Arrival{p, n.SNR()}, true)
	} else {
		n.Stats.ReceivedDirect++
		n.inUse++
		n.routeDirect(Arrival{p, n.SNR()})
	}
	n.schedule()
}

// delay holds a flood back for longer the weaker it is, and reports whether it did.
func (n *Node) delay(p *mc.Parsed) bool {
	factor := math.Pow(float64(n.Prefs.RxDelay), float64(0.85-n.Score(p.Size()))) - 1
	wait := Millis(min(factor*float64(n.Airtime(p.Size())), float64(maxRxDelay)))
	if wait < minRxDelay {
		return false
	}
	n.inUse++
	n.delayed = append(n.delayed, delayed{Arrival{p, n.SNR()}, n.now + wait})
	n.schedule()
	return true
}

func (n *Node) releaseDelayed() {
	i := slices.IndexFunc(n.delayed, func(d delayed) bool { return d.until <= n.now })
	if i < 0 || n.outbox.onAir != nil {
		return
	}
	a := n.delayed[i].Arrival
	n.delayed = slices.Delete(n.delayed, i, i+1)
	n.consider(a)
}

// Import handles an advert from the app as if it had just been heard for the first time, without relaying it.
func (n *Node) Import(p *mc.Parsed) {
	n.seen.forget(p.ID)
	if (p.Route.Flood() || p.Path.Hops() == 0) && n.fresh(p) {
		n.inUse++
		n.deliver(Arrival{Parsed: p}, false)
	}
}

// leastPayload is the shortest payload that is read, for the types that have a recipient.
var leastPayload = [16]int{
	mc.TypeRequest: 5, mc.TypeResponse: 5, mc.TypeText: 5, mc.TypePath: 5, mc.TypeAnonRequest: 36,
	mc.TypeGroupText: 4, mc.TypeGroupData: 4, mc.TypeAck: 4, mc.TypeAdvert: 100, mc.TypeMultipart: 5,
}

// fresh reports whether a flood, or a packet at the end of its path, is worth reading and is not a duplicate.
func (n *Node) fresh(p *mc.Parsed) bool {
	least := leastPayload[p.Type]
	switch {
	case p.Type == mc.TypeRawCustom:
		return !p.Route.Flood() && n.firstSight(p.ID, p.Route)
	case least == 0 || len(p.Payload) < least:
		return false
	case p.Type == mc.TypeMultipart:
		return n.freshSpareAck(p)
	case p.Type == mc.TypeAdvert && bytes.HasPrefix(p.Payload, n.Self.Public[:]):
		return false
	}
	return n.firstSight(p.ID, p.Route)
}

// freshSpareAck is fresh for a multipart packet. The spares of one ACK are duplicates of each other.
func (n *Node) freshSpareAck(p *mc.Parsed) bool {
	return len(p.Payload) >= leastPayload[p.Type] && mc.Type(p.Payload[0]&15) == mc.TypeAck &&
		n.firstSight(mc.Packet{Type: p.Type, Payload: p.Payload[1:]}.Hash(), p.Route)
}

func (n *Node) firstSight(id uint64, route mc.Route) bool {
	switch {
	case !n.seen.has(id):
		n.seen.add(id)
		return true
	case route.Flood():
		n.Stats.FloodDuplicates++
	default:
		n.Stats.DirectDuplicates++
	}
	return false
}

// consider delivers a packet if it is fresh. Like deliver and routeDirect, it frees the packet's buffer.
func (n *Node) consider(a Arrival) {
	if n.fresh(a.Parsed) {
		n.deliver(a, true)
	} else {
		n.inUse--
	}
}

// deliver hands a fresh packet to the role, and passes on a flood that has not found its recipient.
func (n *Node) deliver(a Arrival, relay bool) {
	switch a.Type {
	case mc.TypeAdvert:
		_, signed := a.Advert()
		relay = signed && !n.role.Handle(a) && relay
	case mc.TypeMultipart:
		ack := mc.Packet{Route: a.Route, Type: mc.TypeAck, Path: a.Path, Payload: a.Payload[1:]}
		n.role.Handle(Arrival{mc.Read(ack.OnAir()), a.SNR})
		relay = false
	case mc.TypeAck, mc.TypeGroupText, mc.TypeGroupData, mc.TypeRawCustom:
		relay = !n.role.Handle(a) && relay
	default:
		if a.Payload[0] == n.Self.Public[0] && n.role.Handle(a) {
			relay = false
		}
	}
	n.inUse--
	if relay && a.Route.Flood() {
		n.relayFlood(a.Parsed)
	}
}
