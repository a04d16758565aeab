package engine

import (
	"unsafe"

	"github.com/meshbenchd/meshbench/engine/cache"
)

// What a World has the processor fetch ahead. A Node does best to keep what it needs most in its first bytes.
const (
	stationToHear = unsafe.Offsetof(Station{}.receiver) + unsafe.Offsetof(receiver{}.radio)
	nodeToDetect  = cache.Line
	nodeToReceive = 4 * cache.Line
	nodeToAdvance = 11 * cache.Line
)

// newAlignedStation pads a station to whole lines, so that the allocator starts it on one.
func newAlignedStation() *Station {
	const size = unsafe.Sizeof(Station{})
	return &new(struct {
		Station
		_ [cache.Line - size%cache.Line]byte
	}).Station
}

// layOut makes blank stations in some order, and returns them by number.
func layOut(order []int) []*Station {
	stations := make([]*Station, len(order))
	for _, id := range order {
		stations[id] = newAlignedStation()
	}
	return stations
}

// nextStation returns a blank station for the next number.
func (w *World) nextStation() (s *Station) {
	if len(w.laidOut) == 0 {
		return newAlignedStation()
	}
	s, w.laidOut[0], w.laidOut = w.laidOut[0], nil, w.laidOut[1:]
	return s
}

// cachedStations is how many stations a processor's caches hold anyway.
const cachedStations = 512

func (w *World) outgrowsCaches() bool { return len(w.stations) > cachedStations }

// fetchNext fetches for the entry that is due next, and begins on those of which one comes after it.
func (w *World) fetchNext() {
	soon := w.queue.soon
	if len(soon) <= children || !w.outgrowsCaches() {
		return
	}
	for _, next := range soon[1 : 1+children] {
		cache.Prefetch(next.entry, cache.Line) // with the node's address, or the flight's hearings
	}
	switch what := soon[0].entry.what.(type) {
	case *Station:
		what.fetchToWake()
	case *flight:
		cache.Prefetch(what, unsafe.Sizeof(flight{}))
		cache.PrefetchItems(what.hearings)
		cache.Prefetch(what.Packet, 2*cache.Line) // with the Memo of a relayed one
	}
}

func (s *Station) fetchToWake() {
	cache.Prefetch(s, unsafe.Sizeof(Station{}))
	cache.PrefetchValue(s.node, nodeToAdvance)
	cache.Prefetch(s.board, cache.Line)
}

func (w *World) fetchFarEnds(links []link) {
	if w.outgrowsCaches() {
		for i := range links {
			cache.Prefetch(links[i].to, stationToHear)
		}
	}
}

func (w *World) fetchHearers(f *flight) {
	if w.outgrowsCaches() {
		cache.Prefetch(f.from, cache.Line)
		for i := range f.hearings {
			cache.Prefetch(f.hearings[i].at, stationToHear)
		}
		cache.PrefetchItems(f.Receptions)
		cache.PrefetchItems(f.Losses)
		cache.PrefetchItems(f.Packet.Data)
	}
}

// fetchSender fetches for Sent, once a packet's end has been worked out at its hearers.
func (w *World) fetchSender(f *flight) {
	if f.from != nil && w.outgrowsCaches() {
		cache.PrefetchValue(f.from.node, nodeToAdvance)
		cache.Prefetch(f.from.board, cache.Line/4)
	}
}

// fetchToSend fetches for a packet that a waking station is about to launch.
func (s *Station) fetchToSend() {
	if s.world.outgrowsCaches() {
		cache.Prefetch(s.outgoing, cache.Line)
		cache.PrefetchItems(s.cachedLinks)
	}
}

// fetchNode fetches for a call that only tells a node of the channel.
func (s *Station) fetchNode() {
	if s.world.outgrowsCaches() {
		cache.PrefetchValue(s.node, nodeToDetect)
	}
}

// fetchNodeAndPort fetches for Receive.
func (s *Station) fetchNodeAndPort() {
	if s.world.outgrowsCaches() {
		cache.PrefetchValue(s.node, nodeToReceive)
		cache.Prefetch(s.board, cache.Line/4)
	}
}
