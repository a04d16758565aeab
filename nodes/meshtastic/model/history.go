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
	// asked is the next hop that the packet named when this node last had to do with it.
	asked  byte
	relays [6]byte // the latest first
}

const historySize = 2 * wire.DefaultNodes

func (s *sighting) relayedBy(relay byte) bool {
	return s != nil && relay != 0 && slices.Contains(s.relays[:], relay)
}

// note records a transmission of a packet.
func (h *history) note(header wire.Header) *sighting {
	s := h.byKey[header.Key()]
	if s == nil {
		s = h.spare()
		*s = sighting{key: header.Key(), asked: header.NextHop}
		h.byKey[s.key] = s
	}
	if !s.relayedBy(header.Relay) {
		copy(s.relays[1:], s.relays[:])
		s.relays[0] = header.Relay
	}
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
