package native

import (
	"bytes"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// memory is what a forecast knows of the firmware's own: the packets that it has seen, and its key.
type memory struct {
	flash nodes.Flash
	key   []byte // nil if it could not be read
	fresh bool

	// The firmware keeps 160, so it drops whatever is among these.
	floods [64]uint64
	oldest int
}

// isNew notes a packet, and reports false if the firmware is sure to drop it as a duplicate.
func (m *memory) isNew(p *wire.Parsed) bool {
	var id uint64
	if p.Route.Flood() {
		id = p.ID
		if slices.Contains(m.floods[:], id) {
			return false
		}
	}
	m.floods[m.oldest] = id
	m.oldest = (m.oldest + 1) % len(m.floods)
	return true
}

func (m *memory) mayHaveNewKey() { m.fresh = false }

// concerns reports whether the node may answer a packet, or be the next hop of a direct one.
func (m *memory) concerns(p *wire.Parsed) bool {
	if !p.Route.Flood() && p.Type != wire.TypeTrace && p.Path.Hops() > 0 {
		return m.mayBe(p.Path.Hop(0))
	}
	switch p.Type {
	case wire.TypeAck, wire.TypeAdvert, wire.TypeGroupText, wire.TypeGroupData:
		return false
	case wire.TypeRequest, wire.TypeResponse, wire.TypeText, wire.TypeAnonRequest, wire.TypePath:
		return m.mayBe(p.Payload[:min(1, len(p.Payload))])
	}
	return true
}

func (m *memory) mayBe(hash []byte) bool {
	if !m.fresh {
		m.key, m.fresh = nil, true
		file, _ := m.flash.Read(wire.IdentityFile)
		if id, ok := wire.ParseIdentityFile(file); ok {
			m.key = id.Public[:]
		}
	}
	return m.key == nil || bytes.HasPrefix(m.key, hash)
}

// timers is the seconds of the minute in which the firmware may advert by itself. Its advert timers run
// for whole minutes, from its boot, from a command, or from the last advert.
type timers uint64

const secondsPerMinute = 60

func second(t time.Duration) timers { return 1 << (max(t, 0) / time.Second % secondsPerMinute) }

// mark notes that a timer may have started at a time, or in the short tick that follows.
func (m *timers) mark(t time.Duration) { *m |= second(t) | second(t+idleSlot+10*time.Millisecond) }

func (m timers) has(t time.Duration) bool { return m&second(t) != 0 }

// next returns the next tick after clock that keeps those in a marked second a step apart.
func (m timers) next(clock, step time.Duration) time.Duration {
	start := floor(clock, time.Second)
	if m.has(start) {
		return min(clock+step, start+time.Second)
	}
	for start += time.Second; !m.has(start) && start < clock+time.Minute; {
		start += time.Second
	}
	return start
}
