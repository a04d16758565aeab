package tally

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
)

// Discard is a message that reached a node, which lost it before its app took it.
type Discard struct {
	Node int32
	At   time.Duration
	Why  nodes.Reason
}

// CountDiscard enters a discard, and takes back the message's arrival at that node if it had one. It returns the
// message as the event has it, or nil if it is unknown or was discarded there before.
func (t *Tally) CountDiscard(key string, d Discard) *event.Message {
	m := t.Find(key)
	if m == nil {
		return nil
	}
	at := slices.IndexFunc(m.Arrivals, func(a Arrival) bool { return a.Node == d.Node })
	if at < 0 && slices.ContainsFunc(m.Discards, func(old Discard) bool { return old.Node == d.Node }) {
		return nil
	}
	m.Discards = append(m.Discards, d)
	step := m.Message
	if at < 0 {
		t.size++
		return &step
	}
	t.takeBack(m.Arrivals[at])
	m.Arrivals = slices.Delete(slices.Clone(m.Arrivals), at, at+1) // a verdict may still point into the old list
	step.WasDelivered = !m.Outside
	return &step
}

// takeBack undoes what CountArrival and its event have counted.
func (t *Tally) takeBack(a Arrival) {
	m := a.Message
	m.reached.remove(a.Node)
	if m.Outside {
		t.outside--
		return
	}
	t.latencies[(a.At-m.SentAt).Round(time.Millisecond)]--
	if m.audience.covers(a.Node, m) {
		m.missing++
	} else {
		t.expected.Add(^uint64(0))
	}
}

// remove takes out a node that is in the set.
func (s nodeSet) remove(node int32) { s[node>>9][node>>6&7] &^= 1 << (node & 63) }
