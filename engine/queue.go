package engine

import (
	"math/bits"
	"time"
)

// What happens at one instant happens in this order: a packet that ends is off the air before a node
// that wakes can start another.
const (
	phaseEnd uint64 = iota << 62
	phaseTimer
	phaseWake
)

// entry is something that is due at a time.
type entry struct {
	index int32 // in its heap, or -1
	later bool  // which heap
	what  any   // a *Station that wakes, a *flight that ends, or a func() to call
}

type slot struct {
	at    time.Duration
	order uint64 // a phase, and a number that breaks ties within it
	entry *entry
}

func (a *slot) before(b *slot) bool { return a.countBefore(b) == 1 }

// countBefore is before as 0 or 1, without a branch: which of two entries comes first cannot be predicted.
func (a *slot) countBefore(b *slot) int {
	_, borrow := bits.Sub64(a.order, b.order, 0)
	_, borrow = bits.Sub64(uint64(a.at), uint64(b.at), borrow) // no time is negative
	return int(borrow)
}

// queue is what is due. Most nodes of a large mesh have nothing to do for minutes, and are kept apart, so that the
// heap that is worked on all the time stays small.
type queue struct{ soon, later heap }

// horizon is how far ahead an entry can be set for it to be soon.
const horizon = 20 * time.Second

func (q *queue) heapOf(e *entry) *heap {
	if e.later {
		return &q.later
	}
	return &q.soon
}

// first returns what is due next. If nothing is, it has no entry and is at Never.
func (q *queue) first() slot {
	switch {
	case len(q.soon) > 0 && (len(q.later) == 0 || q.soon[0].before(&q.later[0])):
		return q.soon[0]
	case len(q.later) > 0:
		return q.later[0]
	}
	return slot{at: Never}
}

// set schedules e, in place of any time that it had.
func (q *queue) set(e *entry, now, at time.Duration, order uint64) {
	if later := at-now > horizon; later != e.later {
		q.remove(e)
		e.later = later
	}
	h := q.heapOf(e)
	if e.index < 0 {
		e.index = int32(len(*h))
		*h = append(*h, slot{})
	}
	h.settle(int(e.index), slot{at, order, e})
}

func (q *queue) remove(e *entry) {
	if e.index >= 0 {
		q.heapOf(e).remove(e)
	}
}

// heap has entries that can be moved. It holds the keys inline, which container/heap cannot:
// this is the engine's hottest structure.
type heap []slot

// children is how many a slot has. With more than two, fewer entries are touched on the way down.
const children = 4

func (q *heap) remove(e *entry) {
	i, n := int(e.index), len(*q)-1
	last := (*q)[n]
	(*q)[n] = slot{}
	*q, e.index = (*q)[:n], -1
	if i < n {
		q.settle(i, last)
	}
}

// settle puts s where it belongs, starting from the hole at i.
func (q *heap) settle(i int, s slot) {
	h := *q
	move := func(from int) {
		h[i] = h[from]
		h[i].entry.index, i = int32(i), from
	}
	for i > 0 && s.before(&h[(i-1)/children]) {
		move((i - 1) / children)
	}
	for children*i+1 < len(h) {
		child := children*i + 1
		for other := child + 1; other < min(children*(i+1)+1, len(h)); other++ {
			child += (other - child) * h[other].countBefore(&h[child])
		}
		if !h[child].before(&s) {
			break
		}
		move(child)
	}
	h[i], s.entry.index = s, int32(i)
}
