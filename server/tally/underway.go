package tally

import (
	"slices"
	"time"
)

// There are two bounds on how long a mesh can be silent about a packet that it has yet to pass on. A verdict must
// never come early, and goes by the worst case: Span.RestsAt. A figure leaves out the losses that it is not yet sure
// of, and so flatters a run more the longer it waits: it goes by the usual case, patience.

// RestsAt is when a packet that was on the air for this span can no longer be relayed or tried again, by a node of
// either protocol with every delay at its highest setting, and after a wait for a busy channel.
func (onAir Span) RestsAt() time.Duration {
	return onAir.End + 8*time.Second + 25*(onAir.End-onAir.Start)
}

// For the figures, a message is under way until nothing has been seen of it for patience, or for patienceAirtimes
// of its packet if that is longer. That outlasts a relay's usual wait, a retry, and a room's wait before it
// passes a post on.
const (
	patience         = 10 * time.Second
	patienceAirtimes = 12
	// LongestQueue is how long a node is taken to hold a message that it has not put on the air.
	LongestQueue = time.Minute
)

// underWay follows the messages that may still arrive, so that the end of a run does not count as their loss.
type underWay struct {
	watched []*Message
	pruneAt int // the length of watched
	// queues has what each node has taken and not yet put on the air, oldest first.
	queues map[int32][]queuedMessage
}

type queuedMessage struct {
	*Message
	at time.Duration
}

// renew keeps a message under way for some time from now.
func (u *underWay) renew(m *Message, now, span time.Duration) {
	m.restsAt = max(m.restsAt, now+span)
	if m.watched {
		return
	}
	if len(u.watched) >= u.pruneAt {
		u.prune(now)
	}
	m.watched = true
	u.watched = append(u.watched, m)
}

func (u *underWay) prune(now time.Duration) {
	u.watched = slices.DeleteFunc(u.watched, func(m *Message) bool {
		m.watched = now < m.restsAt
		return !m.watched
	})
	u.pruneAt = 2*len(u.watched) + 64
}

// queued takes note of one try of a message.
func (u *underWay) queued(m *Message, node int32, now time.Duration) {
	u.queues[node] = append(u.queue(node, now), queuedMessage{m, now})
	u.renew(m, now, patience)
}

func (u *underWay) queue(node int32, now time.Duration) []queuedMessage {
	queue := u.queues[node]
	for len(queue) > 0 && now-queue[0].at > LongestQueue {
		queue = queue[1:]
	}
	return queue
}

// started returns the message that a node's new packet is taken to carry, or nil. If the node has sent
// something else first, the message only comes to rest a little early.
func (u *underWay) started(node int32, now time.Duration) *Message {
	queue := u.queue(node, now)
	if len(queue) > 1 {
		u.queues[node] = queue[1:]
		u.renew(queue[1].Message, now, patience)
	} else {
		delete(u.queues, node)
	}
	if len(queue) == 0 {
		return nil
	}
	return queue[0].Message
}

// pending counts the arrivals and the ACKs that the messages under way still owe.
func (u *underWay) pending(now time.Duration) (arrivals, acks uint64) {
	u.prune(now)
	for _, m := range u.watched {
		arrivals += uint64(m.missing)
		if m.awaitsAck {
			acks++
		}
	}
	return arrivals, acks
}

// mostListed bounds what UnderWay returns.
const mostListed = 1000

// UnderWay returns the ids of the newest messages that may still arrive or be acknowledged, in order.
func (t *Tally) UnderWay(now time.Duration) (ids []uint64) {
	t.underWay.prune(now)
	for _, m := range t.underWay.watched {
		if m.missing > 0 || m.awaitsAck {
			ids = append(ids, m.ID)
		}
	}
	slices.Sort(ids)
	return ids[max(0, len(ids)-mostListed):]
}

// AtRest reports whether the packets that had begun by some time have all come to rest. A packet begins when its
// sender takes its message.
func (t *Tally) AtRest(begunBy, now time.Duration) bool {
	for node := range t.underWay.queues {
		if queue := t.underWay.queue(node, now); len(queue) > 0 && queue[0].at <= begunBy {
			return false
		}
	}
	for _, generation := range []map[uint64]*packet{t.packets.young, t.packets.old} {
		for _, p := range generation {
			if p.begun <= begunBy && now < p.restsAt {
				return false
			}
		}
	}
	return true
}

// FirstAtRest reports whether the run's first packet has gone as far as it will.
func (t *Tally) FirstAtRest(now time.Duration) bool {
	return t.packets.first != nil && now >= t.packets.first.restsAt
}
