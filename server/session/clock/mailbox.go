package clock

import (
	"slices"
	"sync"
	"sync/atomic"
)

// mailKind is a set of the kinds of work that a loop is sent.
type mailKind uint8

const (
	change mailKind = 1 << iota // may do anything, so it waits for the end of an instant
	read                        // changes nothing, so it may run while an instant is held
	resume                      // goes on with a task

	anyMail = change | read | resume
)

type mail struct {
	kind mailKind
	do   func()
}

// mailbox carries work to the loop, in order. Posting never blocks, so the loop may post to itself.
type mailbox struct {
	mu     sync.Mutex
	queue  []mail
	count  atomic.Int64
	signal chan struct{}
}

func newMailbox() *mailbox { return &mailbox{signal: make(chan struct{}, 1)} }

func (b *mailbox) post(kind mailKind, do func()) {
	b.mu.Lock()
	b.queue = append(b.queue, mail{kind, do})
	b.count.Add(1)
	b.mu.Unlock()
	select {
	case b.signal <- struct{}{}:
	default:
	}
}

// take returns the oldest work of those kinds, or nil.
func (b *mailbox) take(kinds mailKind) func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.queue, func(m mail) bool { return m.kind&kinds != 0 })
	if i < 0 {
		return nil
	}
	do := b.queue[i].do
	copy(b.queue[1:], b.queue[:i])
	b.queue[0] = mail{}
	b.queue = b.queue[1:]
	b.count.Add(-1)
	return do
}

func (b *mailbox) hasMail() bool { return b.count.Load() > 0 }
