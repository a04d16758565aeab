package record

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// index says where a window has the records of each packet and message. One pass makes it, for any number of traces.
type index struct {
	*window
	packets  map[uint64]*packet
	messages []*message // oldest first
	byID     map[uint64]*message
	byKey    map[string]*message
	alike    map[wording][]*message // oldest first
	// answers has the packets that bear a receipt, and replies the others without text, by their ends.
	answers map[string][]*packet
	replies map[[2]string][]*packet

	// senders has the transmissions by their ids, from firstID on.
	senders []sender
	firstID uint64

	power      map[int32][]powerEvent
	moves      map[int32][]move
	settingsOf map[int32][]*pb.StoredFact_Settings // oldest first
	// droppers has, for format 2, the lose_packets fault that fired at a time.
	droppers map[time.Duration]string
	// corruptions has those of each packet, oldest first, and corruptedInto the one that made a packet.
	corruptions   map[uint64][]*corruption
	corruptedInto map[uint64]*corruption
}

// packet is all that was on the air with one packet id.
type packet struct {
	id      uint64
	start   time.Duration
	cursors []uint64 // of its transmissions, and of later reports
	receipt string
	message *message // nil if it has no text
}

// message is a text and the packets that carry it. Its id is 0 unless a record of a step has named it.
type message struct {
	id uint64
	wording
	packets    []*packet
	deliveries []delivery
	// discards has why a node lost it before its app took it.
	discards map[int32]nodes.Reason
	// sender took it to send at sentAt. It is event.NoNode if the window does not have that.
	sender int32
	sentAt time.Duration
	keyed  bool
}

// wording is what a message shows of itself. A post's `to` is its room.
type wording struct{ from, to, text string }

type delivery struct {
	node int32
	at   time.Duration
}

type sender struct {
	node   int32
	packet *packet
	end    time.Duration
}

// powerEvent is a node's coming or going, with the fault behind it if there was one.
type powerEvent struct {
	note   event.Note
	cursor uint64
	at     time.Duration
	fault  string
}

func newIndex(w *window) (*index, error) {
	x := &index{
		window: w, packets: map[uint64]*packet{}, byID: map[uint64]*message{}, byKey: map[string]*message{},
		alike: map[wording][]*message{}, answers: map[string][]*packet{}, replies: map[[2]string][]*packet{},
		power: map[int32][]powerEvent{}, droppers: map[time.Duration]string{}, moves: map[int32][]move{},
		settingsOf:  map[int32][]*pb.StoredFact_Settings{},
		corruptions: map[uint64][]*corruption{}, corruptedInto: map[uint64]*corruption{},
	}
	for _, change := range w.settings {
		x.settingsOf[change.Node] = append(x.settingsOf[change.Node], change)
	}
	if err := x.addEarlierMoves(); err != nil {
		return nil, err
	}
	return x, w.each(func(r *row) bool {
		switch r.kind() {
		case kindPacket:
			x.addTransmission(r)
		case kindReport:
			if p := x.packets[r.packetID()]; p != nil && len(p.cursors) < maxHops {
				p.cursors = append(p.cursors, r.cursor)
			}
		case kindMessage:
			x.addStep(r)
		case kindEvent:
			x.addEvent(r)
		}
		return true
	})
}

func (x *index) addTransmission(r *row) {
	p := x.packets[r.packetID()]
	if p == nil {
		p = x.addPacket(r)
	}
	if len(p.cursors) < maxHops {
		p.cursors = append(p.cursors, r.cursor)
	}
	// Records are in the order that transmissions end, and ids in the order that they begin.
	const mostAtOnce = 1 << 16
	if x.senders == nil {
		x.firstID = r.id() - min(r.id(), mostAtOnce)
	}
	if i := r.id() - x.firstID; i <= uint64(len(x.senders))+mostAtOnce {
		x.senders = append(x.senders, make([]sender, max(int(i)+1-len(x.senders), 0))...)
		x.senders[i] = sender{r.node(), p, r.at()}
	}
}

// sender returns who made a transmission. Its packet is nil if the window does not have it.
func (x *index) sender(id uint64) sender {
	if i := id - x.firstID; i < uint64(len(x.senders)) {
		return x.senders[i]
	}
	return sender{}
}

func (x *index) addPacket(r *row) *packet {
	info := x.decodePacket(r)
	p := &packet{id: r.packetID(), start: r.at() - r.span(), receipt: info.Receipt}
	x.packets[p.id] = p
	if info.Answers != "" {
		x.answers[info.Answers] = append(x.answers[info.Answers], p)
	}
	if info.Text != "" || info.Message != "" {
		p.message = x.messageOf(r, &info)
		p.message.packets = append(p.message.packets, p)
	} else if ends := [2]string{info.From, info.To}; info.Answers == "" && info.To != "" {
		x.replies[ends] = append(x.replies[ends], p)
	}
	return p
}

// messageOf returns the message that a new packet with text is part of, which may be new too.
func (x *index) messageOf(r *row, info *nodes.PacketInfo) *message {
	if m := x.byKey[info.Message]; m != nil {
		return m
	}
	words := wording{info.From, info.To, info.Text}
	var m *message
	switch {
	case info.Author != "":
		m = x.latest(wording{info.Author, info.From, info.Text})
	case info.Message != "":
		m = x.awaiting(wording{x.name(r.node()), info.To, info.Text}, r.at()-r.span())
	}
	if m == nil {
		m = x.addMessage(words)
	}
	if info.Message != "" {
		m.keyed, x.byKey[info.Message] = true, m
	}
	return m
}

func (x *index) addMessage(words wording) *message {
	m := &message{wording: words, sender: event.NoNode}
	x.messages, x.alike[words] = append(x.messages, m), append(x.alike[words], m)
	return m
}

func (x *index) latest(words wording) *message {
	if alike := x.alike[words]; len(alike) > 0 {
		return alike[len(alike)-1]
	}
	return nil
}

// awaiting finds a message that was recorded without its key, as in format 2.
// A node sends what it has taken in order, unless it loses power first.
func (x *index) awaiting(words wording, start time.Duration) (oldest *message) {
	for _, m := range slices.Backward(x.alike[words]) {
		outage := x.outageAfter(m.sender, m.sentAt)
		if m.keyed || m.sender == event.NoNode || outage != nil && outage.at <= start {
			break
		}
		oldest = m
	}
	return oldest
}

func (x *index) addStep(r *row) {
	words := wording{r.text(fieldFrom), r.text(fieldTo), r.text(fieldData)}
	m := x.byID[r.id()]
	switch step := string(r.bytes(fieldType)); {
	case step == stepSent:
		m = x.addMessage(words)
		m.id, m.sender, m.sentAt, x.byID[r.id()] = r.id(), r.node(), r.at(), m
		if key := r.text(fieldKey); key != "" {
			m.keyed, x.byKey[key] = true, m
		}
	case step == stepDelivered:
		if m == nil { // it was sent before the window, or by no node of the session
			m = x.latest(words)
			if m == nil || m.id != 0 {
				m = x.addMessage(words)
			}
			m.id, x.byID[r.id()] = r.id(), m
		}
		m.deliveries = append(m.deliveries, delivery{r.node(), r.at()})
		delete(m.discards, r.node())
	case step == stepDiscarded && m != nil:
		m.deliveries = slices.DeleteFunc(m.deliveries, func(d delivery) bool { return d.node == r.node() })
		if m.discards == nil {
			m.discards = map[int32]nodes.Reason{}
		}
		m.discards[r.node()] = nodes.Reason(r.numbers[fieldReason])
	}
}

func (x *index) addEvent(r *row) {
	node, note := r.node(), event.Note(r.bytes(fieldType))
	switch {
	case outages[note] != "" || note == event.PowerOn || note == addedNote:
		x.power[node] = append(x.power[node], powerEvent{note: note, cursor: r.cursor, at: r.at()})
	case note == event.Moved:
		x.moves[node] = append(x.moves[node], move{r.at(), changeOfRow(r).place.GetFault()})
	case note == event.Fault:
		x.addFault(r)
	}
}

// addFault reads the note that a fault has started, which follows what it did, or that it has fired.
func (x *index) addFault(r *row) {
	id, about, _ := strings.Cut(r.text(fieldData), ": ")
	if !x.hasReasons() && strings.HasPrefix(about, "lost a packet") {
		x.droppers[r.at()] = id
	}
	if change, ok := event.ParseCorruption(about); ok {
		c := &corruption{change, id, r.node(), r.at()}
		x.corruptions[c.Was], x.corruptedInto[c.Now] = append(x.corruptions[c.Was], c), c
	}
	events := x.power[r.node()]
	if len(events) == 0 {
		return
	}
	last := &events[len(events)-1]
	if last.at != r.at() || last.fault != "" {
		return
	}
	f := startedFault(r)
	restarts := f.GetReboot() != nil || f.GetWipeFlash() != nil
	cuts := f.GetPowerCut() != nil || f.GetSilentPowerCut() != nil
	if restarts && last.note == event.Restarted || cuts && last.note == event.PowerOff {
		last.fault = id
	}
}

// outages are the events that make a node forget a packet that it was holding.
var outages = map[event.Note]string{
	event.PowerOff: "was switched off", event.Restarted: "was restarted",
	event.Failed: "failed", event.Removed: "was removed",
}

// eventsAround returns a node's power events before a time, and those from then on.
func (x *index) eventsAround(node int32, at time.Duration) (before, after []powerEvent) {
	events := x.power[node]
	i, _ := slices.BinarySearchFunc(events, at, func(e powerEvent, at time.Duration) int { return cmp.Compare(e.at, at) })
	return events[:i], events[i:]
}

// outageAfter returns a node's first outage at or after a time, or nil.
func (x *index) outageAfter(node int32, at time.Duration) *powerEvent {
	_, after := x.eventsAround(node, at)
	if i := slices.IndexFunc(after, func(e powerEvent) bool { return outages[e.note] != "" }); i >= 0 {
		return &after[i]
	}
	return nil
}

func (e *powerEvent) String() string {
	return outages[e.note] + byFault(e.fault) + " at " + text.Seconds(e.at)
}
