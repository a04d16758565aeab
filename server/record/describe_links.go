package record

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const maxLinks = 50_000

// link is the last packet of a sender that one node received whole.
type link struct {
	got  reception
	sent time.Duration // when the packet began
}

// addPacket counts a packet, and takes from it who hears its sender. A node that it did not reach, or reached too
// weakly, no longer does. One that lost it by chance, as in a collision, keeps the link that it had.
func (m *mesh) addPacket(r *row) {
	if !m.knows(r.node()) {
		return
	}
	n := &m.nodes[r.node()]
	n.transmissions++
	n.airtime += r.span()
	n.radio = append(n.radio[:0], r.bytes(fieldRadio)...)
	heardBy, sent, next := n.spare[:0], r.at()-r.span(), 0
	for got := range r.receptions() {
		switch {
		case !m.knows(got.node()) || got.outcome() == engine.TooWeak:
		case got.outcome() == engine.Received:
			m.nodes[got.node()].receptions++
			heardBy = append(heardBy, link{got, sent})
		default:
			if i := findLink(n.heardBy, next, got.node()); i >= 0 {
				heardBy, next = append(heardBy, n.heardBy[i]), i+1
			}
		}
	}
	n.heardBy, n.spare = heardBy, n.heardBy
}

// findLink returns the index of a receiver, or -1. Receivers come in the same order each time, so it looks from the
// index after the last find first.
func findLink(known []link, from int, node int32) int {
	same := func(l link) bool { return l.got.node() == node }
	if i := slices.IndexFunc(known[from:], same); i >= 0 {
		return from + i
	}
	return slices.IndexFunc(known[:from], same)
}

// stands reports whether a node is on, and is where it was when a link carried its packet.
func (m *mesh) stands(node int32, l link) bool {
	return m.has(node) && !m.states[node].GetOff() && l.sent >= m.nodes[node].steadyFrom
}

// links returns the strongest links that fit in some bytes.
func (m *mesh) links(room int) []*pb.Link {
	type sentLink struct {
		from int
		got  reception
	}
	var all []sentLink
	for from, n := range m.nodes {
		for _, l := range n.heardBy {
			if m.stands(int32(from), l) && m.stands(l.got.node(), l) {
				all = append(all, sentLink{from, l.got})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b sentLink) int { return cmp.Compare(b.got.snr(), a.got.snr()) })
	var links []*pb.Link
	for _, l := range all[:min(len(all), maxLinks)] {
		from, to := m.nodes[l.from].spec.GetName(), m.nodes[l.got.node()].spec.GetName()
		link := &pb.Link{From: from, To: to, SnrDb: l.got.snr(), OneWay: true}
		room -= proto.Size(link) + 3
		if room < 0 {
			break
		}
		links = append(links, link)
	}
	return links
}
