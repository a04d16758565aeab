package core

import (
	"bytes"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/cache"
	"github.com/meshbenchd/meshbench/nodes"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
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
	if n.frozen {
		n.Decline(nodes.Stopped)
		return
	}
	if len(air.Data) == 0 {
		n.Decline(nodes.Malformed)
		return
	}
	n.now, n.signal = millis(now), s
	n.Stats.Received++
	p, unread := mc.Read(air), nodes.Malformed
	if n.inUse >= n.Buffers {
		p, unread = nil, nodes.NoBuffer
	}
	if n.Tap != nil {
		n.Tap.Heard(air.Data, p)
	}
	if p == nil {
		n.Decline(unread)
		return
	}
	n.Stats.ReceiveTime += n.Airtime(len(air.Data))
	if p.Route.Flood() {
		n.Stats.ReceivedFlood++
		if n.Prefs.RxDelay > 0 && n.delay(p) {
			return
		}
		if p.ID != n.seen.newest {
			n.fetchToRelay()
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

// fetchToRelay has the processor fetch all at once what a new flood needs.
func (n *Node) fetchToRelay() {
	cache.PrefetchItems(n.seen.ring)
	cache.PrefetchValue(n.role, 3*cache.Line)
	cache.Prefetch(&n.port, unsafe.Offsetof(n.Spec)-unsafe.Offsetof(n.port))
}

// Decline reports why the node does not take, or does not relay, the packet that it is handling.
func (n *Node) Decline(why nodes.Reason) {
	if n.late != 0 {
		n.reporter.ReportLater(n.late, why)
	} else {
		n.reporter.Report(why)
	}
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
	n.late = a.ID
	n.consider(a)
	n.late = 0
}

// Import handles an advert from the app as if it had just been heard for the first time, without relaying it.
func (n *Node) Import(p *mc.Parsed) {
	n.seen.forget(p.ID)
	if (p.Route.Flood() || p.Path.Hops() == 0) && n.fresh(p) {
		n.inUse++
		n.deliver(Arrival{Parsed: p}, false)
	}
}

// fresh reports whether a flood, or a packet at the end of its path, is worth reading and is not a duplicate.
func (n *Node) fresh(p *mc.Parsed) bool {
	switch why := p.Unreadable(); {
	case why != 0:
		n.Decline(why)
		return false
	case p.Type == mc.TypeMultipart:
		return n.freshSpareAck(p)
	case p.Type == mc.TypeAdvert && bytes.HasPrefix(p.Payload, n.Self.Public[:]):
		return false // like any packet of its own that comes back
	}
	return n.firstSight(p.ID, p.Route)
}

// freshSpareAck is fresh for a multipart packet. The spares of one ACK are duplicates of each other.
func (n *Node) freshSpareAck(p *mc.Parsed) bool {
	if p.CutShort() || mc.Type(p.Payload[0]&15) != mc.TypeAck {
		n.Decline(nodes.Malformed)
		return false
	}
	return n.firstSight(mc.Packet{Type: p.Type, Payload: p.Payload[1:]}.Hash(), p.Route)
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
	why := n.offer(a)
	n.inUse--
	switch {
	case !relay:
	case why != 0:
		n.Decline(why)
	case !a.Route.Flood():
		n.Decline(nodes.PathEnded)
	case a.Type == mc.TypeMultipart:
		n.Decline(nodes.NeverFlooded)
	default:
		n.relayFlood(a.Parsed)
	}
}

// offer hands the role a packet that may be for it. It says why the packet's way ends here, or returns 0.
func (n *Node) offer(a Arrival) nodes.Reason {
	switch a.Type {
	case mc.TypeAdvert:
		if _, signed := a.Advert(); !signed {
			return nodes.BadSignature
		}
	case mc.TypeMultipart:
		ack := mc.Packet{Route: a.Route, Type: mc.TypeAck, Path: a.Path, Payload: a.Payload[1:]}
		a = Arrival{mc.Read(ack.OnAir()), a.SNR}
	case mc.TypeAck, mc.TypeGroupText, mc.TypeGroupData, mc.TypeRawCustom:
	default:
		if a.Payload[0] != n.Self.Public[0] {
			return 0
		}
	}
	if n.role.Handle(a) {
		return nodes.Addressed
	}
	return 0
}
