package tally

import (
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
)

// audiences knows whom each message is meant for, at a cost that does not grow with their number.
type audiences struct {
	byAddress map[nodes.Address]*audience
	// byNode has the addresses that each node subscribes to, or once did.
	byNode map[int32][]nodes.Address
}

// audience is the subscribers of one address.
type audience struct {
	subscriptions map[int32]subscription
	// size counts the subscriptions that are open.
	size int
	// kept has the messages that a new subscriber is owed, oldest first.
	kept []*Message
}

// subscription covers the messages with the IDs from first up to, but not including, end.
type subscription struct{ first, end uint64 }

const open = math.MaxUint64

// covers reports whether a message was meant for a node. The audience may be nil.
func (a *audience) covers(node int32, m *Message) bool {
	if a == nil || node == m.sender {
		return false
	}
	s := a.subscriptions[node]
	return s.first <= m.ID && m.ID < s.end
}

func (a *audience) has(node int32) bool { return a.subscriptions[node].end == open }

// address gives a new message its audience, and returns how many nodes that is.
func (all *audiences) address(m *Message, sent nodes.Message) int {
	a := all.byAddress[sent.Address]
	if a == nil {
		return 0
	}
	m.audience = a
	if sent.Kept > 0 {
		a.kept = append(a.kept[max(len(a.kept)+1-sent.Kept, 0):], m)
	}
	if a.has(m.sender) {
		return a.size - 1
	}
	return a.size
}

// subscribe replaces a node's addresses, from the message with the next ID on. It returns the earlier
// messages that the node is now owed.
func (all *audiences) subscribe(node int32, addresses []nodes.Address, nextID uint64) (owed []*Message) {
	for _, old := range all.byNode[node] {
		if a := all.byAddress[old]; a.has(node) && !slices.Contains(addresses, old) {
			a.subscriptions[node] = subscription{a.subscriptions[node].first, nextID}
			a.size--
		}
	}
	for _, address := range addresses {
		a := all.byAddress[address]
		if a == nil {
			a = &audience{subscriptions: map[int32]subscription{}}
			all.byAddress[address] = a
		}
		if a.has(node) {
			continue
		}
		if _, before := a.subscriptions[node]; !before {
			all.byNode[node] = append(all.byNode[node], address)
		}
		first := nextID
		for _, m := range a.kept {
			first = min(first, m.ID)
			if node != m.sender && !a.covers(node, m) && !m.reached.has(node) {
				owed = append(owed, m)
			}
		}
		a.subscriptions[node] = subscription{first, open}
		a.size++
	}
	return owed
}

// remove forgets a node that has left the session.
func (all *audiences) remove(node int32) {
	for _, address := range all.byNode[node] {
		a := all.byAddress[address]
		if a.has(node) {
			a.size--
		}
		delete(a.subscriptions, node)
		if len(a.subscriptions) == 0 {
			delete(all.byAddress, address)
		}
	}
	delete(all.byNode, node)
}
