package model

import (
	"slices"
	"time"

	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// retry is a packet that is sent again unless word of it comes.
type retry struct {
	outgoing
	slot uint32
	at   time.Duration
	left int
}

// ownRetries is how often a node sends again a packet of its own that wants an ACK.
const ownRetries = 2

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
	// A first try still goes out, and so does the copy of a node that insists.
	if r.left < ownRetries && (r.From == n.num || !n.insists(r.Header)) {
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
	for i := 0; i < len(n.retries); i++ {
		switch r := n.retries[i]; {
		case r.at > n.now:
		case r.left > 0:
			n.sendAgain(r)
		default:
			n.settle(r.Key())
			i--
			if r.From == n.num {
				n.tell(r.ID, r.slot, mt.Reason_REASON_MAX_RETRANSMIT)
			}
		}
	}
}

func (n *node) sendAgain(r *retry) {
	r.left--
	if r.left == 0 {
		n.db.route(r.To, 0)
	}
	r.at, r.NextHop = n.now+n.patience(&r.outgoing), n.nextHop(r.To)
	if n.dutyLeft(1) {
		n.forward(new(r.outgoing))
	}
}
