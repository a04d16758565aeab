package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
)

// ledgerSize bounds the messages and arrivals that a Ledger holds, counted together.
const ledgerSize = 500_000

// Ledger follows each message from its sender to its receivers. Past its size it forgets the oldest.
type Ledger struct {
	// Messages is oldest first.
	Messages []*Message
	// Forgotten counts the messages that are no longer in Messages.
	Forgotten uint64

	byKey    map[string]*Message
	size     int
	watchers []*func(*Message)
}

// Message is one message and what became of it.
type Message struct {
	event.Message
	Arrivals []Arrival
	Discards []Discard
	Acked    bool
	AckedAt  time.Duration
	// Departure is the first packet that its sender started after taking it. It is zero until there is one.
	Departure Span
	// Taken and AckTaken say that an arrival of it, and its acknowledgement, have met a wait.
	Taken, AckTaken bool

	key     string
	reached nodeSet
	delivery
}

// Span is a stretch of simulated time.
type Span struct{ Start, End time.Duration }

// Arrival is a message at one node.
type Arrival struct {
	Message *Message
	Node    int32
	Hops    int32
	At      time.Duration
	// Taken says that it has met a wait.
	Taken bool
}

// Sent enters a message, and reports whether it is new and not a retry.
func (l *Ledger) Sent(m nodes.Message, now time.Duration) (*Message, bool) {
	if known := l.byKey[m.Key]; known != nil {
		return known, false
	}
	if l.byKey == nil {
		l.byKey = map[string]*Message{}
	}
	for l.size >= ledgerSize {
		oldest := l.Messages[0]
		delete(l.byKey, oldest.key)
		l.Messages[0], l.Messages = nil, l.Messages[1:]
		l.size -= 1 + len(oldest.Arrivals) + len(oldest.Discards)
		l.Forgotten++
	}
	entry := &Message{key: m.Key, Message: event.Message{
		ID: l.Forgotten + uint64(len(l.Messages)) + 1, From: m.From, To: m.To, Channel: m.Channel, Text: m.Text, SentAt: now,
	}}
	l.byKey[m.Key], l.Messages = entry, append(l.Messages, entry)
	l.size++
	return entry, true
}

// Arrived enters an arrival, and reports whether it is the first of that message at that node.
func (l *Ledger) Arrived(m nodes.Message, node int32, now time.Duration) (*Message, bool) {
	entry, unknown := l.Sent(m, now)
	entry.Outside = entry.Outside || unknown
	if !entry.reached.add(node) {
		return entry, false
	}
	entry.Arrivals = append(entry.Arrivals, Arrival{Message: entry, Node: node, Hops: int32(m.Hops), At: now})
	l.size++
	l.changed(entry)
	return entry, true
}

// Acked enters an acknowledgement, and reports whether it is the first of a known message.
func (l *Ledger) Acked(key string, now time.Duration) (*Message, bool) {
	entry := l.byKey[key]
	if entry == nil || entry.Acked {
		return entry, false
	}
	entry.Acked, entry.AckedAt = true, now
	l.changed(entry)
	return entry, true
}

// Watch has changed called with each message as it arrives somewhere or is acknowledged, until stop is.
func (l *Ledger) Watch(changed func(*Message)) (stop func()) {
	l.watchers = append(l.watchers, &changed)
	return func() {
		l.watchers = slices.DeleteFunc(l.watchers, func(other *func(*Message)) bool { return other == &changed })
	}
}

func (l *Ledger) changed(m *Message) {
	for _, watcher := range l.watchers {
		(*watcher)(m)
	}
}

// At returns the arrivals at one node, oldest first.
func (l *Ledger) At(node int32) (arrivals []Arrival) {
	for _, m := range l.Messages {
		if i := slices.IndexFunc(m.Arrivals, func(a Arrival) bool { return a.Node == node }); i >= 0 {
			arrivals = append(arrivals, m.Arrivals[i])
		}
	}
	slices.SortStableFunc(arrivals, func(a, b Arrival) int { return cmp.Compare(a.At, b.At) })
	return arrivals
}

// Find returns the message with that key, or nil.
func (l *Ledger) Find(key string) *Message { return l.byKey[key] }

// Numbered returns the message with that ID, or nil.
func (l *Ledger) Numbered(id uint64) *Message {
	if id <= l.Forgotten || id > l.Forgotten+uint64(len(l.Messages)) {
		return nil
	}
	return l.Messages[id-l.Forgotten-1]
}

// ID returns the number of the message with that key, or 0.
func (l *Ledger) ID(key string) uint64 {
	if entry := l.Find(key); entry != nil {
		return entry.ID
	}
	return 0
}
