package record

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// tree is one packet's way through the mesh, with each reception judged.
type tree struct {
	*tracer
	of       *packet
	head     *pb.Packet // its first transmission
	isAnswer bool
	hops     []*hop
	holders  map[int32]*step // the reception that each node acted on
	retries  map[int32]*step // the sender's last retry at each node that was done with the packet
	targets  []int32         // the nodes that the trace is about, if not all
}

// hop is a transmission.
type hop struct {
	*row
	cause  *step // nil if the sender started the packet
	losses *pb.StoredLosses
	// fresh has the steps that are neither duplicates nor misses, in order. Those two are nearly all, and are not kept.
	fresh []*step
	// size counts its steps, and needed those that are not spare.
	size, needed int
	shown        bool
}

// step is a hop at one node.
type step struct {
	hop   *hop
	index int
	got   reception
	rival uint64
	fate  pb.Fate

	refused   nodes.Reason // why it did not relay the packet
	discarded nodes.Reason // why it did not take it
	inferred  bool         // refused was not reported
	yieldedTo *hop
	corrupted *corruption
	delivered bool
	children  []*hop
}

// steps is an iterator. A duplicate or a miss is valid during its turn only.
func (h *hop) steps(yield func(*step) bool) {
	fresh, other, index := h.fresh, &step{hop: h}, 0
	for got, rival := range h.receptionsWithRivals {
		s := other
		if len(fresh) > 0 && fresh[0].index == index {
			s, fresh = fresh[0], fresh[1:]
		} else {
			s.index, s.got, s.rival, s.fate = index, got, rival, pb.Fate_FATE_DUPLICATE
			if got.outcome() != engine.Received {
				s.fate = pb.Fate_FATE_MISSED
			}
		}
		if !yield(s) {
			return
		}
		index++
	}
}

// grow returns nil for a packet whose records have been trimmed meanwhile.
func (t *tracer) grow(p *packet, targets []int32) (*tree, error) {
	var rows []*row
	reasons := map[uint64][]byte{} // by transmission
	for _, cursor := range p.cursors {
		r, err := t.rows.row(cursor)
		if err != nil {
			return nil, err
		}
		if r == nil {
			continue
		}
		rows = append(rows, r)
		if stored := r.bytes(fieldReasons); len(stored) > 0 {
			reasons[r.id()] = stored
		}
	}
	if len(rows) == 0 || rows[0].kind() != kindPacket {
		return nil, nil
	}
	tr := &tree{tracer: t, of: p, head: t.packet(rows[0], true), targets: targets}
	tr.holders, tr.retries = map[int32]*step{}, map[int32]*step{}
	corruptions := t.corruptions[p.id]
	for _, r := range rows {
		corruptions = tr.corruptBefore(r.at(), corruptions)
		if r.kind() == kindPacket {
			tr.addHop(r, parseReasons(reasons[r.id()]))
		} else if held, why := tr.holders[r.node()], nodes.Reason(r.numbers[fieldReason]); held != nil && why != 0 {
			held.take(why)
		}
	}
	tr.corruptBefore(math.MaxInt64, corruptions)
	for _, h := range tr.hops {
		for _, s := range h.fresh {
			s.fate = tr.fateOf(s)
		}
	}
	tr.prune()
	return tr, nil
}

func (tr *tree) addHop(r *row, reports []engine.Report) {
	h := &hop{row: r, losses: r.losses()}
	tr.hops = append(tr.hops, h)
	if tr.holders[r.node()] != nil && r.flag() {
		h.cause = tr.actedOn(r.node())
		h.cause.children = append(h.cause.children, h)
	}
	for got := range r.receptions() {
		own := 0
		for own < len(reports) && int(reports[own].Reception) <= h.size {
			own++
		}
		if got.outcome() == engine.Received {
			tr.receive(h, h.size, got, reports[:own])
		}
		reports = reports[own:]
		h.size++
	}
}

// receive judges a packet that has arrived whole, by what the node said of it or else by its settings.
func (tr *tree) receive(h *hop, index int, got reception, reports []engine.Report) {
	node := got.node()
	retry := tr.isSparedRetry(h, node)
	if tr.has(node) && !retry {
		yields := slices.ContainsFunc(reports, func(r engine.Report) bool { return r.Reason == nodes.Yielded })
		if tr.holders[node] != nil && yields {
			held := tr.actedOn(node)
			held.take(nodes.Yielded)
			held.yieldedTo = h
		}
		if !h.flag() {
			tr.noteRetry(&step{hop: h, index: index, got: got})
		}
		return
	}
	s := &step{hop: h, index: index, got: got}
	h.fresh, tr.holders[node] = append(h.fresh, s), s
	for _, r := range reports {
		s.take(r.Reason)
	}
	if m := tr.of.message; m != nil && s.discarded == 0 {
		s.discarded = m.discards[node]
	}
	if s.refused == 0 {
		tr.withDecoder(func(d nodes.Decoder) { s.refused = d.WhyNotRelayed(tr.receiver(s), h.data()) })
		s.inferred = true
	}
	if retry && nodes.SparesRetries(s.refused) {
		s.refused = 0
	}
}

// isSparedRetry reports whether a hop is the sender's retry, which a node that refused the packet takes anew.
func (tr *tree) isSparedRetry(h *hop, node int32) bool {
	held := tr.holders[node]
	return held != nil && !h.flag() && nodes.SparesRetries(held.refused) && len(held.children) == 0
}

// take notes a reason that the node has reported.
func (s *step) take(why nodes.Reason) {
	if nodes.Discards(why) {
		s.discarded = why
	} else {
		s.refused, s.inferred = why, false
	}
}

// receiver returns a step's node with the settings that it had then.
func (tr *tree) receiver(s *step) nodes.Receiver {
	at := nodes.Receiver{Name: tr.name(s.got.node()), Unfollowed: !tr.hasReasons()}
	changes := tr.settingsOf[s.got.node()]
	later, _ := slices.BinarySearchFunc(changes, s.hop.at(), func(c *pb.StoredFact_Settings, at time.Duration) int {
		return cmp.Compare(time.Duration(c.At), at)
	})
	if later > 0 {
		at.Settings = changes[later-1].Data
	}
	return at
}

func (tr *tree) fateOf(s *step) pb.Fate {
	switch {
	case len(s.children) > 0:
		return pb.Fate_FATE_FORWARDED
	case tr.discards(s) || nodes.Unread(s.refused) && tr.isAddressee(s):
		return pb.Fate_FATE_DISCARDED
	}
	return pb.Fate_FATE_NOT_FORWARDED
}

func (tr *tree) isAddressee(s *step) bool { return tr.head.To == tr.name(s.got.node()) }

// discards leaves out a node that tried the packet only because its key starts as the addressee's does.
func (tr *tree) discards(s *step) bool {
	byChance := s.discarded == nodes.NotAContact || s.discarded == nodes.NotAClient
	return s.discarded != 0 && (tr.isAddressee(s) || tr.head.To == "" && !byChance)
}

// credit gives the packet those deliveries of its message that it came in time for, and that no later packet has.
func (tr *tree) credit(credited map[int32]bool) {
	if tr.of.message == nil {
		return
	}
	for _, d := range tr.of.message.deliveries {
		s := tr.holders[d.node]
		if s == nil || credited[d.node] || s.hop.at() > d.at || !tr.has(d.node) || tr.discards(s) {
			continue
		}
		if tr.head.To != "" && !tr.isAddressee(s) { // such as a member who overhears a room's packet for another
			continue
		}
		credited[d.node], s.delivered = true, true
		if s.fate != pb.Fate_FATE_FORWARDED {
			s.fate = pb.Fate_FATE_DELIVERED
		}
	}
}

// answers returns the packets that bear this one's receipt. A request has none, so its answer is told by time.
func (tr *tree) answers() []*packet {
	if tr.of.receipt != "" {
		all := tr.index.answers[tr.of.receipt]
		all = all[firstFrom(all, tr.of.start):]
		return all[:min(len(all), maxAnswers)]
	}
	addressees, _ := tr.numbers(tr.head.To) // there is none, if it is no node of the session
	for _, node := range addressees {
		if !tr.has(node) || tr.holders[node] == nil {
			continue
		}
		at, replies := tr.holders[node].hop.at(), tr.replies[[2]string{tr.head.To, tr.head.From}]
		if i := firstFrom(replies, at); i < len(replies) && replies[i].start-at <= replyWithin {
			return replies[i : i+1]
		}
	}
	return nil
}

// firstFrom returns the index of the first packet that began at or after a time.
func firstFrom(packets []*packet, at time.Duration) int {
	return sort.Search(len(packets), func(i int) bool { return packets[i].start >= at })
}

// prune picks the hops to show. For a target that has the packet, they are the way that it came. For one
// that has not, they are the ways to every hop that it missed, or the whole tree if none was in its range.
func (tr *tree) prune() {
	var ends []*hop
	audible := false
	for _, h := range tr.hops {
		for s := range h.steps {
			if !tr.spare(s) {
				h.needed++
			}
			if node := s.got.node(); tr.isTarget(s) && (tr.holders[node] == s || !tr.took(node)) {
				ends, audible = append(ends, h), audible || s.got.outcome() != engine.TooWeak
			}
		}
	}
	// Where the target was out of range or only just in it, the cause lies with the nodes in between.
	overheard := func(node int32) bool { return tr.holders[node] != nil && !tr.took(node) }
	if !audible || slices.ContainsFunc(tr.targets, overheard) {
		ends = tr.hops
	}
	for _, h := range ends {
		for h.shown = true; h.cause != nil && !h.cause.hop.shown; h.shown = true {
			h = h.cause.hop
		}
	}
}

func (tr *tree) isTarget(s *step) bool { return slices.Contains(tr.targets, s.got.node()) }

// took reports whether a node has acted on a copy, and not just overheard one or had no room for it.
func (tr *tree) took(node int32) bool {
	held := tr.holders[node]
	return held != nil && (!nodes.Passing(held.refused) || len(held.children) > 0)
}

// has reports whether a node has had the packet, from any hop or as its sender.
func (tr *tree) has(node int32) bool {
	first := tr.hops[0]
	return tr.took(node) || node == first.node() && !first.flag()
}

// spare reports whether a step changed nothing, since its node had the packet from another hop.
func (tr *tree) spare(s *step) bool {
	acted := tr.holders[s.got.node()] == s || len(s.children) > 0 || s.corrupted != nil
	return !tr.isTarget(s) && !acted && tr.has(s.got.node())
}
