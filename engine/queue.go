package engine

import "time"

// What happens at one instant happens in this order: a packet that ends is off the air before a node
// that wakes can start another.
const (
	phaseEnd uint64 = iota << 62
	phaseTimer
	phaseWake
)

// entry is something that is due at a time.
type entry struct {
	index int // in the heap, or -1
	// One of these is set.
	ending  *flight
	call    func()
	station *Station
}

type slot struct {
	at    time.Duration
	order uint64 // a phase, and a number that breaks ties within it
	entry *entry
}

func (a slot) before(b slot) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

// queue is a heap whose entries can be moved. It holds the keys inline, which container/heap cannot:
// this is the engine's hottest structure.
type queue []slot

// set schedules e, in place of any time that it had.
func (q *queue) set(e *entry, at time.Duration, order uint64) {
	if e.index < 0 {
		e.index = len(*q)
		*q = append(*q, slot{})
	}
	q.settle(e.index, slot{at, order, e})
}

func (q *queue) remove(e *entry) {
	if e.index < 0 {
		return
	}
	i, n := e.index, len(*q)-1
	last := (*q)[n]
	(*q)[n] = slot{}
	*q, e.index = (*q)[:n], -1
	if i < n {
		q.settle(i, last)
	}
}

// settle puts s where it belongs, starting from the hole at i.
func (q *queue) settle(i int, s slot) {
	h := *q
	move := func(from int) {
		h[i] = h[from]
		h[i].entry.index, i = i, from
	}
	for i > 0 && s.before(h[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(s) {
			break
		}
		move(child)
	}
	h[i], s.entry.index = s, i
}
