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

// draw writes a trace for people.
func (t *tracer) draw(trees []*tree) string {
	var parts []string
	if t.trimmed() {
		parts = append(parts, fmt.Sprintf("Records up to %s were trimmed.\n", Seconds(t.kept.at)))
	}
	if len(trees) == 0 {
		parts = append(parts, t.drawNothing())
	} else if shown := uint64(len(t.journeys)); shown < t.total {
		parts = append(parts, fmt.Sprintf("%d packets match; these are the last %d.\n", t.total, shown))
	}
	for _, tr := range trees {
		parts = append(parts, tr.draw())
	}
	return strings.Join(parts, "\n")
}

func (t *tracer) drawNothing() string {
	span := fmt.Sprintf("between %s and %s", Seconds(t.from.at), Seconds(t.to.at))
	switch r := t.unsent; {
	case t.req.GetText() == "":
		return fmt.Sprintf("Packet %s was not on the air %s.\n", text.Printable(t.req.GetPacketId()), span)
	case r != nil:
		return fmt.Sprintf("%s took \"%s\" to send at %s, but no packet with that text had left it by %s.\n",
			text.Printable(t.name(r.node())), text.Printable(r.text(fieldData)), Seconds(r.at()), Seconds(t.to.at))
	}
	return fmt.Sprintf("No packet %s holds \"%s\". No node sent it, or the session lacks its key.\n", span, text.Printable(t.req.GetText()))
}

// drawing is the lines of one tree.
type drawing struct {
	*tree
	terse   bool // leaves out the copies that came to nodes that had the packet anyway
	lines   []string
	skipped int
}

func (tr *tree) draw() string {
	lines := []string{Summary(tr.of.first)}
	if tr.of.isAnswer {
		lines[0] = "the answer, " + lines[0]
	}
	d := tr.drawing(false)
	if d.skipped > 0 {
		d = tr.drawing(true)
		lines = append(lines, "(without the copies that came to nodes that had it anyway)")
	}
	if lines = append(lines, d.lines...); d.skipped > 0 {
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
			d.line("", fmt.Sprintf("%s %s at %s", tr.name(h.node()), verb, Seconds(h.at())))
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
	all := d.group(h)
	if len(h.steps) == 0 {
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
				d.line(indent+below, "and again at "+Seconds(next.at()))
			}
			d.branches(indent+below, next)
		}
	}
}

// group puts the nodes that did the same on one line, and those that lead on last.
func (d *drawing) group(h *hop) []*branch {
	var leaves, forks []*branch
	byText := map[string]*branch{}
	for i := range h.steps {
		s := &h.steps[i]
		if d.terse && d.spare(s) {
			continue
		}
		name, words := d.name(s.got.node()), d.tell(s)
		next := slices.DeleteFunc(slices.Clone(s.children), func(h *hop) bool { return !h.shown || d.terse && !d.leadsOn(h) })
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

// leadsOn reports whether a hop came to any node that needed it.
func (d *drawing) leadsOn(h *hop) bool {
	for i := range h.steps {
		if !d.spare(&h.steps[i]) {
			return true
		}
	}
	return false
}

// tell says what a node made of a hop.
func (d *drawing) tell(s *step) string {
	heard := fmt.Sprintf("SNR %.1f dB", s.got.snr())
	crowded := len(s.hop.steps) > maxListed && !d.isTarget(s) // so figures are left out, and nodes share a line
	switch s.fate {
	case pb.Fate_FATE_FORWARDED:
		if !d.isTarget(s) && !slices.ContainsFunc(s.children, func(h *hop) bool { return h.shown }) {
			return "forwarded it on another branch"
		} else if d.terse && !d.isTarget(s) && !d.delivered(s) && !slices.ContainsFunc(s.children, d.leadsOn) {
			return "forwarded it to no one new"
		}
		words := fmt.Sprintf("forwarded at %s (%s)", Seconds(s.children[0].at()), heard)
		if d.delivered(s) {
			return "delivered, and " + words
		}
		return words
	case pb.Fate_FATE_DELIVERED:
		if crowded {
			return "delivered at " + Seconds(s.hop.at())
		}
		return fmt.Sprintf("delivered at %s (%s)", Seconds(s.hop.at()), heard)
	case pb.Fate_FATE_NOT_FORWARDED:
		if d.of.isAnswer && d.isTarget(s) {
			return fmt.Sprintf("received at %s (%s)", Seconds(s.hop.at()), heard)
		}
		return "received, not forwarded: " + d.why(s)
	case pb.Fate_FATE_DUPLICATE:
		return "dropped as a duplicate"
	}
	if !d.has(s.got.node()) {
		if s.got.outcome() == engine.TooWeak && crowded {
			return "missed: too weak"
		}
		return "missed: " + d.why(s)
	}
	return "missed this copy (" + strings.ReplaceAll(codec.Word(pb.Outcome(s.got.outcome()+1)), "_", " ") + "), but had another"
}

// verdict sums a tree up.
func (tr *tree) verdict() string {
	var delivered []string
	for node := range tr.of.delivered {
		delivered = append(delivered, tr.name(node))
	}
	slices.Sort(delivered)
	words := fmt.Sprintf("%s reached %s", count(len(tr.hops), "transmission"), count(len(tr.holders), "node"))
	if len(delivered) > 0 {
		words += "; delivered to " + list(delivered)
	}
	target := tr.of.first.To
	if len(tr.targets) > 0 {
		target = tr.name(tr.targets[0])
	}
	if numbers, _ := tr.numbers(target); numbers != nil && !slices.ContainsFunc(numbers, tr.has) {
		words += "; it did not reach " + target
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
