package tally

import (
	"cmp"
	"time"
)

// memory is how long a packet is known after it was last on the air, at least.
const memory = 5 * time.Minute

// packets knows, of the packets that are still going round, who started each and whom it has reached.
type packets struct {
	young, old map[uint64]*packet
	turnAt     time.Duration
	lastID     uint64
	last       *packet
	first      *packet // of the run
}

type packet struct {
	origin  int32
	reached nodeSet
	message *Message // that it carries, or nil
	// begun is when its message was taken, or else when it went on the air.
	begun time.Duration
	// restsAt is when it goes no further, unless it is sent on before then. It is 0 until it has been sent.
	restsAt time.Duration
}

func (p *packet) reach(node int32) bool { return p.reached.add(node) }

// find returns the packet, which from has started if it is not known.
func (p *packets) find(id uint64, from int32, now time.Duration) *packet {
	if now >= p.turnAt {
		if now >= p.turnAt+memory {
			p.young = nil
		}
		p.old, p.young, p.turnAt, p.last = p.young, map[uint64]*packet{}, now+memory, nil
	}
	if p.last != nil && id == p.lastID {
		return p.last
	}
	found := p.young[id]
	if found == nil {
		found = p.old[id]
		if found == nil {
			found = &packet{origin: from}
			p.first = cmp.Or(p.first, found)
		}
		p.young[id] = found
	}
	p.lastID, p.last = id, found
	return found
}

// nodeSet is a set of node numbers, in pages, so that a packet that stays local in a large mesh is cheap.
type nodeSet []*[8]uint64

func (s nodeSet) has(node int32) bool {
	page := int(node >> 9)
	return page < len(s) && s[page] != nil && s[page][node>>6&7]>>(node&63)&1 != 0
}

// add reports whether the node is new to the set.
func (s *nodeSet) add(node int32) bool {
	page, word, bit := int(node>>9), node>>6&7, uint64(1)<<(node&63)
	if page >= len(*s) {
		*s = append(*s, make(nodeSet, page+1-len(*s))...)
	}
	if (*s)[page] == nil {
		(*s)[page] = new([8]uint64)
	}
	w := &(*s)[page][word]
	fresh := *w&bit == 0
	*w |= bit
	return fresh
}
