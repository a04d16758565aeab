package core

import "slices"

// seenLimit is how many packets a node remembers.
const seenLimit = 160

// seen is the hashes of the latest packets.
type seen struct {
	newest uint64 // most duplicates are of this one
	ring   []uint64
	next   int
}

func (s *seen) has(id uint64) bool {
	if id == s.newest {
		return true
	}
	for _, old := range slices.Backward(s.ring[:s.next]) {
		if old == id {
			return true
		}
	}
	return slices.Contains(s.ring[s.next:], id)
}

func (s *seen) add(id uint64) {
	if s.next == seenLimit {
		s.next = 0
	}
	if s.next == len(s.ring) {
		s.ring = append(s.ring, 0)
	}
	s.newest, s.ring[s.next] = id, id
	s.next++
}

func (s *seen) forget(id uint64) {
	if i := slices.Index(s.ring, id); i >= 0 {
		s.newest, s.ring[i] = 0, 0
	}
}
