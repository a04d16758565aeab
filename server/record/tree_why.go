package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// why explains a step that did not lead on, and says how that is known.
func (tr *tree) why(s *step) (string, pb.Basis) {
	switch s.fate {
	case pb.Fate_FATE_MISSED:
		return tr.whyMissed(s)
	case pb.Fate_FATE_NOT_FORWARDED:
		if tr.leftUntaken(s) {
			return "no delivery followed, and the bench cannot tell why: the node gave no reason", pb.Basis_BASIS_UNKNOWN
		}
		return tr.whyNotForwarded(s)
	case pb.Fate_FATE_DISCARDED:
		if !tr.discards(s) {
			return tr.whyNotForwarded(s)
		}
		words := nodes.Words(s.discarded)
		if !obvious(s.refused) && !tr.isAddressee(s) {
			kept, _ := tr.whyNotForwarded(s)
			words += "; not forwarded: " + kept
		}
		return words, pb.Basis_BASIS_REPORTED
	case pb.Fate_FATE_DELIVERED:
		if !obvious(s.refused) && s.refused != 0 || s.corrupted != nil {
			return tr.whyNotForwarded(s)
		}
	case pb.Fate_FATE_FORWARDED:
		if tr.discards(s) {
			return nodes.Words(s.discarded), pb.Basis_BASIS_REPORTED
		}
	}
	return "", pb.Basis_BASIS_UNSPECIFIED
}

// obvious reports whether a reason for not relaying goes without saying, for a node that the packet is for.
func obvious(why nodes.Reason) bool {
	return why == nodes.Addressed || why == nodes.Companion || why == nodes.PathEnded
}

// leftUntaken reports whether a node that gives no reasons has received a message for it, and never taken it.
func (tr *tree) leftUntaken(s *step) bool {
	m, node := tr.of.message, s.got.node()
	if m == nil || m.id == 0 || !s.inferred || !tr.took(node) || int(node) >= len(tr.nodes) {
		return false
	}
	role := tr.nodes[node].GetRole()
	takes := role == pb.Role_ROLE_COMPANION || role == pb.Role_ROLE_ROOM && tr.isAddressee(s)
	meant := tr.isAddressee(s) || tr.head.To == "" && tr.isTarget(s)
	return takes && meant && !slices.ContainsFunc(m.deliveries, func(d delivery) bool { return d.node == node })
}

func (tr *tree) whyNotForwarded(s *step) (words string, basis pb.Basis) {
	switch {
	case s.corrupted != nil:
		return s.corrupted.String(), pb.Basis_BASIS_REPORTED
	case s.refused == 0:
		return tr.whyHeld(s), pb.Basis_BASIS_UNKNOWN
	case s.yieldedTo != nil && s.refused == nodes.Yielded:
		return "it heard " + tr.name(s.yieldedTo.node()) + " relay the packet first", pb.Basis_BASIS_REPORTED
	}
	tr.withDecoder(func(d nodes.Decoder) { words = d.Explain(tr.receiver(s), s.hop.data(), s.refused) })
	switch {
	case !s.inferred || s.refused == nodes.NoFirmware:
		return words, pb.Basis_BASIS_REPORTED
	case tr.hasReasons():
		return words + " (inferred)", pb.Basis_BASIS_INFERRED
	}
	return words + " (inferred from the fixture)", pb.Basis_BASIS_INFERRED
}

// whyHeld says what is known of a packet that a node has neither relayed nor been seen to refuse.
func (tr *tree) whyHeld(s *step) string {
	const longestDelay = 30 * time.Second // that a relay waits for its turn, as a rule
	at := s.hop.at()
	if outage := tr.outageAfter(s.got.node(), at); outage != nil && outage.at-at < longestDelay {
		return fmt.Sprintf("it had not done so when it %v", outage)
	}
	if since := tr.to.at - at; since < longestDelay {
		return fmt.Sprintf("it may still be waiting for its turn, %s later", text.Seconds(since))
	}
	return "the bench cannot tell why: the node gave no reason, and no setting that is known forbids it"
}

func (tr *tree) whyMissed(s *step) (string, pb.Basis) {
	causes := causesAt(s.hop.losses, s.index)
	cause := tr.cause(s.hop.node(), s.got, causes)
	words := ""
	switch outcome := s.got.outcome(); {
	case outcome == engine.TooWeak && (cause == "" || s.got.snr() >= deadSNR):
		words = weakness(s, slices.ContainsFunc(causes, byChance)) + tr.movedEnds(s.got.node(), s.hop)
	case outcome == engine.Collided && tr.endedBefore(s.rival, s.hop):
		return "drowned by a signal that the recording does not name", pb.Basis_BASIS_UNKNOWN
	case outcome == engine.Collided && s.rival != 0:
		words = tr.collision(s.rival)
	case outcome == engine.Transmitting:
		words = "it was transmitting"
	case cause != "":
		return cause, pb.Basis_BASIS_REPORTED
	default:
		return tr.whyMissedWithoutCause(s)
	}
	if cause != "" {
		words += "; " + cause
	}
	return words, pb.Basis_BASIS_REPORTED
}

// weakness gives the SNR of a copy that noise has lost. Near the floor that is by chance, on either side of it.
func weakness(s *step, byChance bool) string {
	sf := s.hop.radio().SpreadingFactor
	floor := rf.Radio{SF: int(sf)}.Floor()
	if byChance || rf.DB(s.got.snr()) > floor-0.05 {
		return fmt.Sprintf("lost to noise, SNR %.1f dB where SF%d has its floor at %.1f", s.got.snr(), sf, floor)
	}
	return fmt.Sprintf("too weak, SNR %.1f dB where SF%d needs %.1f", s.got.snr(), sf, floor)
}

// endedBefore finds the false rivals of format 2, which has the last signal to arrive, even if that was long over.
func (tr *tree) endedBefore(id uint64, h *hop) bool {
	rival := tr.sender(id)
	return rival.packet != nil && rival.end <= h.at()-h.span()
}

func (tr *tree) collision(id uint64) string {
	switch rival := tr.sender(id); rival.packet {
	case nil:
		return "collided with another packet"
	case tr.of:
		return "collided with the copy that " + tr.name(rival.node) + " sent"
	default:
		return "collided with a packet that " + tr.name(rival.node) + " sent"
	}
}

// whyMissedWithoutCause makes what it can of the events, for format 2.
func (tr *tree) whyMissedWithoutCause(s *step) (string, pb.Basis) {
	at := s.hop.at()
	switch outcome := s.got.outcome(); {
	case outcome == engine.Collided:
		return "drowned by an emitter's noise", pb.Basis_BASIS_REPORTED
	case outcome == engine.Faulted && tr.droppers[at] != "":
		return "the fault " + tr.droppers[at] + " dropped it", pb.Basis_BASIS_INFERRED
	case outcome == engine.Faulted:
		return "a fault dropped it", pb.Basis_BASIS_REPORTED
	}
	before, _ := tr.eventsAround(s.got.node(), at-s.hop.span())
	if n := len(before); n > 0 && (before[n-1].note == event.PowerOff || before[n-1].note == event.Failed) {
		return fmt.Sprintf("it %v", &before[n-1]), pb.Basis_BASIS_INFERRED
	}
	if outage := tr.outageAfter(s.got.node(), at-s.hop.span()); outage != nil && outage.at <= at {
		return fmt.Sprintf("it %v", outage), pb.Basis_BASIS_INFERRED
	}
	if outage := tr.outageAfter(s.hop.node(), at); outage != nil && outage.at == at {
		return fmt.Sprintf("%s %v", tr.name(s.hop.node()), outage), pb.Basis_BASIS_INFERRED
	}
	return "one end was off or was retuned, and the recording does not say which", pb.Basis_BASIS_UNKNOWN
}

// whyUnreached says why no copy was strong enough for the node with these numbers. It returns "" if one was,
// or if a fault was in the way: the tree then has the reason.
func (tr *tree) whyUnreached(numbers []int32) string {
	listed, unlucky, faded, mistuned := false, false, false, false
	for _, h := range tr.hops {
		for s := range h.steps {
			if !slices.Contains(numbers, s.got.node()) {
				continue
			}
			causes := causesAt(h.losses, s.index)
			if onlyByChance(causes) {
				unlucky = true
				faded = faded || slices.Contains(causes, engine.Cause{Kind: engine.Faded})
			} else if s.got.outcome() != engine.TooWeak || len(causes) > 0 {
				return ""
			}
			listed = true
		}
		for _, node := range h.losses.GetMistuned() {
			mistuned = mistuned || slices.Contains(numbers, int32(node))
		}
	}
	before, after := tr.eventsAround(numbers[len(numbers)-1], tr.hops[len(tr.hops)-1].at())
	moved := tr.movedEnds(numbers[len(numbers)-1], tr.hops...)
	switch {
	case faded:
		return "which was in range, but lost each copy to fading or bit errors" + moved
	case unlucky:
		return "which was at the edge of range, and lost each copy to noise" + moved
	case mistuned:
		return "which was in range, but on other radio settings"
	case len(before) > 0 && before[len(before)-1].note == event.Removed:
		return "which " + before[len(before)-1].String()
	case len(after) > 0 && after[0].note == addedNote:
		return "which joined only at " + text.Seconds(after[0].at)
	case !tr.hasReasons() && listed:
		return "which got no copy that was strong enough"
	case tr.stoppedShort():
		return "and no node in range of it sent a copy" + moved
	case !tr.hasReasons():
		return "which was out of range of every node that sent it, or on other radio settings"
	}
	return "which was out of range of every node that sent it" + moved
}

// stoppedShort reports whether a node that might have taken the packet further missed it or kept it.
func (tr *tree) stoppedShort() bool {
	for _, h := range tr.hops {
		for s := range h.steps {
			switch {
			case tr.spare(s) || s.fate == pb.Fate_FATE_FORWARDED:
			case s.refused == nodes.Companion || s.refused == nodes.NoFirmware:
			case s.got.outcome() != engine.TooWeak || len(causesAt(h.losses, s.index)) > 0:
				return true
			}
		}
	}
	return false
}
