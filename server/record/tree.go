package record

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// maxSteps keeps the journeys of an answer within maxAnswer.
const maxSteps = 12_000

// outages are the events that make a node forget a packet that it was holding.
var outages = map[string]string{
	string(event.PowerOff): "lost power", string(event.Restarted): "restarted", string(event.Failed): "failed", string(event.Removed): "was removed",
}

// tree is a journey with each reception judged.
type tree struct {
	*tracer
	of      *journey
	hops    []*hop
	holders map[int32]*step // the reception that each node acted on
	targets []int32         // the nodes that the trace is about, if not all
}

// hop is a transmission.
type hop struct {
	*row
	cause *step // nil if the sender started the packet
	steps []step
	shown bool
}

// step is a hop at one node.
type step struct {
	hop      *hop
	got      reception
	rival    uint64
	fate     pb.Fate
	reason   string // why the node's settings keep it from relaying
	children []*hop
}

func (t *tracer) grow(j *journey, targets []int32) *tree {
	tr := &tree{tracer: t, of: j, holders: map[int32]*step{}, targets: targets}
	for _, r := range j.hops {
		h := &hop{row: r}
		if held := tr.holders[r.node()]; held != nil && r.flag() {
			h.cause, held.fate, held.children = held, pb.Fate_FATE_FORWARDED, append(held.children, h)
		}
		for got, rival := range r.receptionsWithRivals {
			h.steps = append(h.steps, step{hop: h, got: got, rival: rival})
		}
		for i := range h.steps {
			tr.judge(&h.steps[i])
		}
		tr.hops = append(tr.hops, h)
	}
	for node, held := range tr.holders {
		if j.delivered[node] && held.fate != pb.Fate_FATE_FORWARDED {
			held.fate = pb.Fate_FATE_DELIVERED
		}
	}
	tr.prune()
	return tr
}

// judge decides a step as far as the past shows. A later hop may yet make it a forwarded one.
func (tr *tree) judge(s *step) {
	node, first := s.got.node(), tr.of.hops[0]
	held := tr.holders[node]
	switch {
	case s.got.outcome() != engine.Received:
		s.fate = pb.Fate_FATE_MISSED
		return
	case node == first.node() && !first.flag(), held != nil && (held.reason == "" || held.fate == pb.Fate_FATE_FORWARDED):
		s.fate = pb.Fate_FATE_DUPLICATE
		return
	}
	// A node that overheard a routed packet before its turn has not taken it yet.
	tr.withDecoder(func(d nodes.Decoder) {
		at := nodes.Receiver{Name: tr.name(node), Unfollowed: true}
		if why := d.WhyNotRelayed(at, s.hop.data()); why != 0 {
			s.reason = d.Explain(at, s.hop.data(), why)
		}
	})
	if held != nil && s.reason != "" && (s.reason == held.reason || tr.of.first.Route != "direct") {
		s.fate = pb.Fate_FATE_DUPLICATE
		return
	}
	s.fate, tr.holders[node] = pb.Fate_FATE_NOT_FORWARDED, s
}

// prune picks the hops to show. For a target that has the packet, they are the way that it came. For one
// that has not, they are the ways to every hop that it missed, or the whole tree if none was in its range.
func (tr *tree) prune() {
	var ends []*hop
	for _, node := range tr.targets {
		if held := tr.holders[node]; held != nil {
			ends = append(ends, held.hop)
			continue
		}
		for _, h := range tr.hops {
			if slices.ContainsFunc(h.steps, func(s step) bool { return s.got.node() == node }) {
				ends = append(ends, h)
			}
		}
	}
	// Where the target was out of range or only just in it, the cause lies with the nodes in between.
	if !tr.reachedTarget() && !slices.ContainsFunc(ends, tr.audibleAtTarget) {
		ends = tr.hops
	}
	for _, h := range ends {
		for h.shown = true; h.cause != nil && !h.cause.hop.shown; h.shown = true {
			h = h.cause.hop
		}
	}
}

func (tr *tree) reachedTarget() bool {
	return slices.ContainsFunc(tr.targets, func(node int32) bool { return tr.holders[node] != nil })
}

func (tr *tree) audibleAtTarget(h *hop) bool {
	return slices.ContainsFunc(h.steps, func(s step) bool { return tr.isTarget(&s) && s.got.outcome() != engine.TooWeak })
}

func (tr *tree) isTarget(s *step) bool { return slices.Contains(tr.targets, s.got.node()) }

// has reports whether a node has had the packet, from this hop or any other.
func (tr *tree) has(node int32) bool { return tr.holders[node] != nil || node == tr.of.hops[0].node() }

// spare reports whether a step changed nothing, since its node had the packet from another hop.
func (tr *tree) spare(s *step) bool {
	return !tr.isTarget(s) && tr.holders[s.got.node()] != s && tr.has(s.got.node())
}

func (tr *tree) delivered(s *step) bool {
	return tr.holders[s.got.node()] == s && tr.of.delivered[s.got.node()]
}

// why explains a step that did not lead on.
func (tr *tree) why(s *step) string {
	switch s.fate {
	case pb.Fate_FATE_MISSED:
		return tr.whyMissed(s)
	case pb.Fate_FATE_NOT_FORWARDED:
		return cmp.Or(s.reason, tr.whyHeld(s))
	}
	return ""
}

func (tr *tree) whyMissed(s *step) string {
	switch s.got.outcome() {
	case engine.TooWeak:
		sf := s.hop.radio().SpreadingFactor
		return fmt.Sprintf("too weak, SNR %.1f dB where SF%d needs %.1f", s.got.snr(), sf, rf.Radio{SF: int(sf)}.Floor())
	case engine.Collided:
		switch rival := tr.senders[s.rival]; {
		case s.rival == 0:
			return "drowned by an emitter's noise"
		case rival.node < 0:
			return "collided with another packet"
		case rival.packetID == tr.of.packetID:
			return "collided with the copy that " + tr.name(rival.node) + " sent"
		default:
			return "collided with a packet that " + tr.name(rival.node) + " sent"
		}
	case engine.Transmitting:
		return "it was transmitting"
	case engine.PoweredOff:
		return "it or the sender was switched off or retuned"
	}
	return "a fault dropped it"
}

// whyHeld explains a packet that a node's settings would have let it relay.
func (tr *tree) whyHeld(s *step) string {
	const longestDelay = 30 * time.Second // that a relay waits for its turn, as a rule
	for _, e := range tr.outages[s.got.node()] {
		if e.cursor > s.hop.cursor && e.at()-s.hop.at() < longestDelay {
			return fmt.Sprintf("it %s at %s", outages[string(e.bytes(fieldType))], Seconds(e.at()))
		}
	}
	if since := tr.to.at - s.hop.at(); since < longestDelay {
		return fmt.Sprintf("it may still be waiting for its turn, %s later", Seconds(since))
	}
	return "nothing in the fixture forbids it, so its settings changed, its queue was full or it left the packet to another relay"
}

// journey gives the tree for the API. Past most steps, it leaves out spare ones first.
func (tr *tree) journey(most int) *pb.Journey {
	out := &pb.Journey{Packet: tr.of.first, Answer: tr.of.isAnswer, Reached: uint32(len(tr.holders))}
	room, roomForSpares := most, most
	for _, h := range tr.hops {
		for i := range h.steps {
			if h.shown && !tr.spare(&h.steps[i]) {
				roomForSpares--
			}
		}
	}
	for _, h := range tr.hops {
		if !h.shown {
			continue
		}
		if room < 0 || len(out.Hops) == most {
			out.Omitted += uint32(len(h.steps))
			continue
		}
		hop := &pb.Hop{Id: h.id(), Node: tr.name(h.node()), At: durationpb.New(h.at())}
		if h.cause != nil {
			hop.Parent = h.cause.hop.id()
		}
		for i := range h.steps {
			s := &h.steps[i]
			if tr.spare(s) {
				if roomForSpares--; roomForSpares < 0 {
					out.Omitted++
					continue
				}
			}
			hop.Steps = append(hop.Steps, &pb.Step{Reception: tr.reception(s.got, s.rival), Fate: s.fate, Reason: tr.why(s), Delivered: tr.delivered(s)})
		}
		out.Hops, room = append(out.Hops, hop), room-len(hop.Steps)
	}
	return out
}
