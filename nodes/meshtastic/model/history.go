package model

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
)

// history is the packets that the node has lately heard or sent. The oldest gives way.
type history struct {
	byKey map[uint64]*sighting
	ring  []*sighting
	next  int
}

// sighting is what the node remembers of a packet.
type sighting struct {
	key uint64
	// asked is the next hop that the packet named when it was first seen.
	asked byte
	// mostHops is the highest hop limit that it has had, and sentHops that of this node's own copy.
	mostHops, sentHops uint8
	// relays has this node, if it sent the packet, and those that were then heard to carry it on. The latest is first.
	relays [6]byte
}

const historySize = 2 * wire.DefaultNodes

func (s *sighting) relayedBy(relay byte) bool {
	return s != nil && relay != 0 && slices.Contains(s.relays[:], relay)
}

func (s *sighting) relayCount() (count int) {
	for _, relay := range s.relays {
		count += int(bit(relay != 0))
	}
	return count
}

func (s *sighting) addRelay(relay byte) {
	if !s.relayedBy(relay) {
		copy(s.relays[1:], s.relays[:])
		s.relays[0] = relay
	}
}

// heard records a packet from the air, of which s is the sighting so far, or nil. One without an id is always new.
func (h *history) heard(header wire.Header, s *sighting, me byte) {
	switch {
	case header.ID == 0:
	case s == nil:
		h.add(header)
	default:
		s.mostHops = max(s.mostHops, header.HopLimit)
		if s.relayedBy(me) && (header.HopLimit == s.sentHops || header.HopLimit+1 == s.sentHops) {
			s.addRelay(header.Relay)
		}
	}
}

// sent records a packet that this node has queued.
func (h *history) sent(header wire.Header) {
	s := h.byKey[header.Key()]
	if s == nil {
		s = h.add(header)
		s.asked = 0
	}
	s.sentHops = header.HopLimit
	s.addRelay(header.Relay)
}

func (h *history) add(header wire.Header) *sighting {
	s := h.spare()
	*s = sighting{key: header.Key(), asked: header.NextHop, mostHops: header.HopLimit}
	h.byKey[s.key] = s
	return s
}

func (h *history) spare() *sighting {
	if h.byKey == nil {
		h.byKey = map[uint64]*sighting{}
	}
	if len(h.ring) < historySize {
		h.ring = append(h.ring, &sighting{})
		return h.ring[len(h.ring)-1]
	}
	s := h.ring[h.next]
	h.next = (h.next + 1) % historySize
	delete(h.byKey, s.key)
	return s
}

// retract takes back the note of a relay that was cancelled.
func (h *history) retract(key uint64, relay byte) {
	if s := h.byKey[key]; s.relayedBy(relay) {
		s.relays[slices.Index(s.relays[:], relay)] = 0
	}
}
