package tally

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes"
)

// delivery is what a message still owes. An arrival or an ACK that it did not owe is expected as it
// comes, so that neither can outnumber what is expected.
type delivery struct {
	sender   int32
	audience *audience // nil if it is meant for no node of the session
	// missing counts the nodes that it is meant for and has not reached.
	missing   int
	awaitsAck bool
	// restsAt is when it is no longer under way, unless more is seen of it.
	restsAt time.Duration
	watched bool
}

// Subscribe replaces the addresses whose messages are meant for a node.
func (t *Tally) Subscribe(node int32, addresses []nodes.Address, now time.Duration) {
	nextID := t.Forgotten + uint64(len(t.Messages)) + 1
	for _, m := range t.audiences.subscribe(node, addresses, nextID) {
		m.missing++
		t.expected.Add(1)
		t.underWay.renew(m, now, patience)
	}
}

// CountSent is Ledger.Sent, and works out whom a new message is meant for.
func (t *Tally) CountSent(sent nodes.Message, node int32, now time.Duration) (*Message, bool) {
	m, fresh := t.Sent(sent, now)
	if fresh {
		m.sender, m.awaitsAck = node, sent.WantsAck
		m.missing = t.audiences.address(m, sent)
		t.expected.Add(uint64(m.missing))
		if m.awaitsAck {
			t.acksExpected.Add(1)
		}
	}
	t.underWay.queued(m, node, now)
	return m, fresh
}

// CountArrival is Ledger.Arrived, and settles what the message owed.
func (t *Tally) CountArrival(got nodes.Message, node int32, now time.Duration) (*Message, bool) {
	m, fresh := t.Arrived(got, node, now)
	if !fresh || m.Outside {
		return m, fresh
	}
	if m.missing > 0 && m.audience.covers(node, m) {
		m.missing--
	} else {
		t.expected.Add(1)
	}
	t.underWay.renew(m, now, patience)
	return m, true
}

// CountAck is Ledger.Acked.
func (t *Tally) CountAck(key string, now time.Duration) (*Message, bool) {
	m, fresh := t.Acked(key, now)
	if fresh {
		if !m.awaitsAck {
			t.acksExpected.Add(1)
		}
		m.awaitsAck = false
	}
	return m, fresh
}

// Expected returns the arrivals and the ACKs that there would be if nothing were lost. Any goroutine may call it.
func (t *Tally) Expected() (arrivals, acks uint64) { return t.expected.Load(), t.acksExpected.Load() }
