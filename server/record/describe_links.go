package record

import (
	"cmp"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const maxLinks = 50_000

// link is the last packet of a sender that one node received whole.
type link struct {
	got  reception
	sent time.Duration // when the packet began
	loss float64       // that faults added to its path
}

// addPacket counts a packet, and takes from it who hears its sender. A node that it did not reach, or reached too
// weakly, no longer does. One that lost it by chance, as in a collision or a fade, keeps the link that it had,
// and so does one that a fault kept it from, for when that is lifted.
func (m *mesh) addPacket(r *row) {
	if !m.knows(r.node()) {
		return
	}
	n := &m.nodes[r.node()]
	n.transmissions++
	n.airtime += r.span()
	n.radio = append(n.radio[:0], r.bytes(fieldRadio)...)
	heardBy, sent, next := n.spare[:0], r.at()-r.span(), 0
	met := m.obstacles.metBy(r.id())
	var losses *pb.StoredLosses // read if they are needed
	index := -1
	for got := range r.receptions() {
		index++
		switch {
		case !m.knows(got.node()):
		case got.outcome() == engine.Received:
			m.nodes[got.node()].receptions++
			heardBy = append(heardBy, link{got, sent, met.loss(r.node(), got.node())})
		default:
			i := findLink(n.heardBy, next, got.node())
			weak := got.outcome() == engine.TooWeak
			if i >= 0 && weak && losses == nil {
				losses = r.losses()
			}
			if i >= 0 && (!weak || onlyByChance(causesAt(losses, index))) {
				heardBy, next = append(heardBy, n.heardBy[i]), i+1
			}
		}
	}
	for _, old := range n.heardBy {
		if met.loss(r.node(), old.got.node()) > 0 && findLink(heardBy, 0, old.got.node()) < 0 {
			heardBy = append(heardBy, old)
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

// standing returns the links that would carry a packet now, with the SNR that the faults in force leave them.
func (m *mesh) standing() (all []standingLink) {
	inForce := m.obstacles.metBy(unsent)
	for i := range m.nodes {
		from, n := int32(i), &m.nodes[i]
		radio := &pb.StoredRadio{}
		_ = proto.Unmarshal(n.radio, radio) // it has passed its block's checksum
		sender := rf.Radio{
			Freq: rf.Hz(radio.GetFreqHz()), Bandwidth: rf.Hz(radio.GetBandwidthHz()),
			SF: int(radio.GetSpreadingFactor()), CR: int(radio.GetCodingRate()),
		}
		for _, l := range n.heardBy {
			to := l.got.node()
			added := inForce.loss(from, to) - l.loss
			snr := l.got.snr() - added
			if m.stands(from, l) && m.stands(to, l) && (added <= 0 || sender.Decodes(rf.DB(snr))) {
				all = append(all, standingLink{from, to, snr})
			}
		}
	}
	return all
}

type standingLink struct {
	from, to int32
	snr      float64
}

// links returns the strongest links that fit in some bytes.
func (m *mesh) links(room int) []*pb.Link {
	all := m.standing()
	slices.SortStableFunc(all, func(a, b standingLink) int { return cmp.Compare(b.snr, a.snr) })
	var links []*pb.Link
	for _, l := range all[:min(len(all), maxLinks)] {
		from, to := m.nodes[l.from].spec.GetName(), m.nodes[l.to].spec.GetName()
		link := &pb.Link{From: from, To: to, SnrDb: math.Round(100*l.snr) / 100, OneWay: true}
		room -= proto.Size(link) + 3
		if room < 0 {
			break
		}
		links = append(links, link)
	}
	return links
}
