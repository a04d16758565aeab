package record

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/server/event"
)

// This file finds the reception that led to a relay. That is the node's first, unless the sender has tried again.

// corruption is a relay that a fault has turned into another packet.
type corruption struct {
	event.Corruption
	fault string
	node  int32
	at    time.Duration // when it began
}

func (c *corruption) String() string {
	return fmt.Sprintf("the fault %s corrupted it, and it went on as packet %016x", c.fault, c.Now)
}

// noteRetry remembers the sender's retry at a node that is done with the packet. It counts as a duplicate unless the
// node is seen to act on it.
func (tr *tree) noteRetry(s *step) {
	held := tr.holders[s.got.node()]
	if held != nil && (len(held.children) > 0 || held.refused != 0 || held.corrupted != nil) {
		tr.retries[s.got.node()] = s
	}
}

// actedOn returns the reception behind what a node does with the packet next, or nil if it has had none.
func (tr *tree) actedOn(node int32) *step {
	retry := tr.retries[node]
	if retry == nil {
		return tr.holders[node]
	}
	byIndex := func(s *step, index int) int { return cmp.Compare(s.index, index) }
	if i, found := slices.BinarySearchFunc(retry.hop.fresh, retry.index, byIndex); !found {
		retry.hop.fresh = slices.Insert(retry.hop.fresh, i, retry)
	}
	return retry
}

// corruptBefore gives the corruptions that began before a time to their receptions, and returns the rest.
func (tr *tree) corruptBefore(at time.Duration, all []*corruption) []*corruption {
	for ; len(all) > 0 && all[0].at < at; all = all[1:] {
		if s := tr.actedOn(all[0].node); s != nil {
			s.corrupted = all[0]
		}
	}
	return all
}
