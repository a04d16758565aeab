package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	maxLines  = 150 // of one tree
	maxListed = 6   // names on one line
)

// drawing is the lines of one tree.
type drawing struct {
	*tree
	terse   bool // leaves out the copies that came to nodes that had the packet anyway
	lines   []string
	skipped int
}

func (tr *tree) draw() string {
	lines := []string{text.Summary(tr.head)}
	if tr.isAnswer {
		lines[0] = "the answer, " + lines[0]
	}
	if c := tr.corruptedInto[tr.of.id]; c != nil {
		lines = append(lines, text.Printable(fmt.Sprintf("the fault %s made it out of packet %016x", c.fault, c.Was)))
	}
	d := tr.drawing(false)
	if d.skipped > 0 {
		d = tr.drawing(true)
		lines = append(lines, "(without the copies that came to nodes that had it anyway)")
	}
	lines = append(lines, d.lines...)
	if d.skipped > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more lines; trace to one node to see its branch", d.skipped))
	}
	return strings.Join(append(lines, text.Printable(tr.verdict())), "\n") + "\n"
}

func (tr *tree) drawing(terse bool) *drawing {
	d := &drawing{tree: tr, terse: terse}
	for _, h := range tr.hops {
		if h.cause == nil && h.shown {
			verb := "sent it"
			if h.flag() {
				verb = "relayed it"
			}
			d.line("", fmt.Sprintf("%s %s at %s", tr.name(h.node()), verb, text.Seconds(h.at())))
			d.branches("", h)
		}
	}
	return d
}

func (d *drawing) line(indent, words string) {
	if len(d.lines) < maxLines {
		d.lines = append(d.lines, indent+text.Printable(words))
	} else {
		d.skipped++
	}
}

// branch is one line under a hop: a node, or several that did the same.
type branch struct {
	names []string
	words string
	hops  []*hop
}

func (d *drawing) branches(indent string, h *hop) {
	if d.skipped > 0 && !d.terse {
		return // it will be drawn again, in brief
	}
	all := d.group(h)
	if h.size == 0 {
		d.line(indent+"└─ ", "no node was in range on the same radio settings")
	}
	for i, b := range all {
		fork, below := "├─ ", "│  "
		if i == len(all)-1 {
			fork, below = "└─ ", "   "
		}
		d.line(indent+fork, list(b.names)+": "+b.words)
		for j, next := range b.hops {
			if j > 0 {
				d.line(indent+below, "and again at "+text.Seconds(next.at()))
			}
			d.branches(indent+below, next)
		}
	}
}

// group puts the nodes that did the same on one line, and those that lead on last.
func (d *drawing) group(h *hop) []*branch {
	if d.terse && !h.leadsOn() {
		return nil
	}
	var leaves, forks []*branch
	byText := map[string]*branch{}
	for s := range h.steps {
		if d.terse && d.spare(s) {
			continue
		}
		name, words := d.name(s.got.node()), d.tell(s)
		next := slices.DeleteFunc(slices.Clone(s.children), d.hides)
		switch same := byText[words]; {
		case len(next) > 0 || d.isTarget(s):
			forks = append(forks, &branch{[]string{name}, words, next})
		case same != nil:
			same.names = append(same.names, name)
		default:
			byText[words] = &branch{names: []string{name}, words: words}
			leaves = append(leaves, byText[words])
		}
	}
	return append(leaves, forks...)
}

func (d *drawing) hides(h *hop) bool { return !h.shown || d.terse && !h.leadsOn() }

// leadsOn reports whether a hop came to any node that needed it.
func (h *hop) leadsOn() bool { return h.needed > 0 }

// tell says what a node made of a hop.
func (d *drawing) tell(s *step) string {
	heard := func() string { return fmt.Sprintf("SNR %.1f dB", s.got.snr()) }
	crowded := s.hop.size > maxListed && !d.isTarget(s) // so figures are left out, and nodes share a line
	switch s.fate {
	case pb.Fate_FATE_FORWARDED:
		if !d.isTarget(s) && !slices.ContainsFunc(s.children, func(h *hop) bool { return h.shown }) {
			return "forwarded it on another branch"
		} else if d.terse && !d.isTarget(s) && !s.delivered && !slices.ContainsFunc(s.children, (*hop).leadsOn) {
			return "forwarded it to no one new"
		}
		words := fmt.Sprintf("forwarded at %s (%s)", text.Seconds(s.children[0].at()), heard())
		if s.delivered {
			return "delivered, and " + words
		} else if d.discards(s) && (d.isAddressee(s) || d.isTarget(s)) {
			return words + ", but discarded: " + d.reason(s)
		}
		return words
	case pb.Fate_FATE_DELIVERED:
		words := "delivered at " + text.Seconds(s.hop.at())
		if !crowded {
			words += " (" + heard() + ")"
		}
		if why := d.reason(s); why != "" {
			words += ", not forwarded: " + why
		}
		return words
	case pb.Fate_FATE_NOT_FORWARDED:
		if d.isAnswer && d.isTarget(s) {
			return fmt.Sprintf("received at %s (%s)", text.Seconds(s.hop.at()), heard())
		}
		if d.leftUntaken(s) {
			return "received, but " + d.reason(s)
		}
		return "received, not forwarded: " + d.reason(s)
	case pb.Fate_FATE_DISCARDED:
		return "received, and discarded: " + d.reason(s)
	case pb.Fate_FATE_DUPLICATE:
		return "dropped as a duplicate"
	}
	if !d.has(s.got.node()) {
		if s.got.outcome() == engine.TooWeak && crowded && len(causesAt(s.hop.losses, s.index)) == 0 {
			return "missed: too weak"
		}
		if crowded && onlyByChance(causesAt(s.hop.losses, s.index)) {
			return "missed: lost to fading or bit errors"
		}
		return "missed: " + d.reason(s)
	}
	return missedCopy[s.got.outcome()]
}

// missedCopy has the words for each outcome, of the eight that a record can hold.
var missedCopy = func() (words [8]string) {
	for i := range words {
		words[i] = "missed this copy (" + strings.ReplaceAll(codec.Word(pb.Outcome(i+1)), "_", " ") + "), but had another"
	}
	return words
}()

func (d *drawing) reason(s *step) string {
	words, _ := d.why(s)
	return words
}

// verdict sums a tree up.
func (tr *tree) verdict() string {
	var delivered []string
	for node, s := range tr.holders {
		if s.delivered {
			delivered = append(delivered, tr.name(node))
		}
	}
	slices.Sort(delivered)
	words := fmt.Sprintf("%s reached %s", count(len(tr.hops), "transmission"), count(len(tr.holders), "node"))
	if len(delivered) > 0 {
		words += "; delivered to " + list(delivered)
	}
	target := tr.head.To
	if len(tr.targets) > 0 {
		target = tr.name(tr.targets[0])
	}
	numbers, _ := tr.numbers(target) // there are none, if it is no node of the session
	if numbers == nil || slices.ContainsFunc(numbers, tr.has) {
		return words + "."
	}
	words += "; it did not reach " + target
	if why := tr.whyUnreached(numbers); why != "" {
		words += ", " + why
	}
	return words + "."
}

func list(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed-1], ", "), len(names)-maxListed+1)
	}
	return strings.Join(names, ", ")
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}
