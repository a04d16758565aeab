package record

import (
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/server/event"
)

// move is a node's change of place, with the fault that put it there if one did.
type move struct {
	at    time.Duration
	fault string
}

// addEarlierMoves takes in those from before the window, which may still be in force.
func (x *index) addEarlierMoves() error {
	return x.scan(x.kept.cursor, x.from.cursor, func(r *row) bool {
		if r.kind() == kindEvent && event.Note(r.bytes(fieldType)) == event.Moved {
			x.addEvent(r)
		}
		return true
	})
}

// movedBy returns the fault that had a node out of its place at a time, or "".
func (x *index) movedBy(node int32, at time.Duration) string {
	for _, m := range slices.Backward(x.moves[node]) {
		if m.at <= at {
			return m.fault
		}
	}
	return ""
}

// movedEnds names, as clauses to add to a reason, the faults that had moved a receiver or the senders of some hops.
func (tr *tree) movedEnds(receiver int32, hops ...*hop) string {
	var clauses []string
	for _, h := range hops {
		for _, node := range []int32{receiver, h.node()} {
			if fault := tr.movedBy(node, h.at()-h.span()); fault != "" {
				clauses = append(clauses, "; the fault "+fault+" had moved "+tr.name(node))
			}
		}
	}
	slices.Sort(clauses)
	return strings.Join(slices.Compact(clauses), "")
}
