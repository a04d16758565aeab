package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// answerWithin is how soon after a direct message its recipient's next packet counts as the answer.
	answerWithin = 10 * time.Second
	// longestPacket is more than any packet's airtime, so rivals end within it of each other.
	longestPacket = 2 * time.Minute
	// maxHops bounds the transmissions that a journey holds, for a packet that is sent again and again.
	maxHops = 50_000
)

// Trace explains for people where the newest messages that contain a text went, or why it cannot.
func (r *Recording) Trace(words string) string { return r.TraceTo(words, "") }

// TraceTo is Trace for the branches that lead to one node.
func (r *Recording) TraceTo(words, node string) string {
	res, err := r.Journeys(context.Background(), &pb.TraceRequest{Text: words, Node: node})
	if err != nil {
		return "There is no trace: " + text.Printable(err.Error()) + "\n"
	}
	return res.Text
}

// Journeys answers recorder.trace.
func (r *Recording) Journeys(ctx context.Context, req *pb.TraceRequest) (*pb.TraceResponse, error) {
	most, err := limit("max", req.GetMax(), 4, 100)
	if err != nil {
		return nil, err
	}
	w, err := r.window(ctx, req.GetStart(), req.GetEnd())
	if err != nil {
		return nil, err
	}
	t := &tracer{window: w, req: req, senders: map[uint64]sender{}}
	if t.targets, err = w.numbers(req.GetNode()); err != nil {
		return nil, err
	}
	for _, step := range []func() error{func() error { return t.find(most) }, t.collect, t.findRivals} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	res := &pb.TraceResponse{TotalMatched: t.total, Window: w.describe()}
	var trees []*tree
	for _, j := range t.journeys {
		trees = append(trees, t.grow(j, t.targets))
		if j.answer != nil {
			trees = append(trees, t.grow(j.answer, []int32{j.hops[0].node()}))
		}
	}
	res.Text = t.draw(trees)
	for _, tree := range trees {
		res.Journeys = append(res.Journeys, tree.journey(maxSteps/len(trees)))
	}
	return res, nil
}

// tracer gathers what a trace needs, in three passes over the recording.
type tracer struct {
	*window
	req     *pb.TraceRequest
	targets []int32

	journeys []*journey
	total    uint64
	unsent   *row              // the last time that a node took such a message to send
	senders  map[uint64]sender // of the transmissions that others collided with, by id
	outages  map[int32][]*row  // the events that stopped a node, by its number
}

type sender struct {
	node     int32
	packetID uint64
}

// journey is the records of one packet.
type journey struct {
	packetID uint64
	first    *pb.Packet
	hops     []*row
	isAnswer bool

	recipientAt map[int32]time.Duration // when each node first received it
	delivered   map[int32]bool
	answer      *journey
}

// find picks the newest packets that match.
func (t *tracer) find(most int) error {
	match, err := t.matcher()
	if err != nil {
		return err
	}
	seen := map[uint64]bool{}
	return t.each(func(r *row) bool {
		if r.kind() == kindMessage && string(r.bytes(fieldType)) == stepSent && t.req.GetText() != "" && strings.Contains(r.text(fieldData), t.req.GetText()) {
			t.unsent = r.clone()
		}
		if r.kind() != kindPacket || !match(r) || seen[r.packetID()] {
			return true
		}
		if r.flag() && t.total > maxVerdicts {
			return true // a relay of a packet that was counted, and then forgotten below
		}
		if len(seen) >= maxVerdicts {
			clear(seen)
			for _, j := range t.journeys {
				seen[j.packetID] = true
			}
		}
		seen[r.packetID()] = true
		t.total++
		t.journeys = append(t.journeys, newJourney(r))
		t.journeys = t.journeys[max(len(t.journeys)-most, 0):]
		return true
	})
}

func newJourney(first *row) *journey {
	return &journey{packetID: first.packetID(), hops: []*row{first.clone()}, recipientAt: map[int32]time.Duration{}, delivered: map[int32]bool{}}
}

func (t *tracer) matcher() (func(*row) bool, error) {
	if (t.req.GetText() == "") == (t.req.GetPacketId() == "") {
		return nil, apierr.Invalid.Errorf("give either the text of the message to trace, or a packet_id")
	}
	if t.req.GetText() != "" {
		f, err := newFilter(t.view, &pb.Query{Contains: t.req.GetText()})
		return f.match, err
	}
	id, err := strconv.ParseUint(t.req.GetPacketId(), 16, 64)
	if err != nil {
		return nil, apierr.Invalid.Errorf("packet_id is %q, and must be 16 hex digits, as recorder.packets gives it", t.req.GetPacketId())
	}
	return func(r *row) bool { return r.packetID() == id }, nil
}

// collect follows the packets to the end of the window, with their deliveries and their answers.
func (t *tracer) collect() error {
	if len(t.journeys) == 0 {
		return nil
	}
	byID := map[uint64]*journey{}
	for _, j := range t.journeys {
		j.first, byID[j.packetID] = t.packet(j.hops[0], true), j
	}
	t.outages = map[int32][]*row{}
	return t.scan(t.journeys[0].hops[0].cursor-1, t.to.cursor, func(r *row) bool {
		switch r.kind() {
		case kindPacket:
			j := byID[r.packetID()]
			if j == nil && !r.flag() {
				if j = t.answerOf(r); j != nil {
					byID[j.packetID] = j
				}
			}
			if j != nil {
				j.add(r)
			}
		case kindMessage:
			if string(r.bytes(fieldType)) == stepDelivered {
				t.deliver(r)
			}
		case kindEvent:
			if _, ok := outages[string(r.bytes(fieldType))]; ok {
				t.outages[r.node()] = append(t.outages[r.node()], r.clone())
			}
		}
		return true
	})
}

func (j *journey) add(r *row) {
	if len(j.hops) >= maxHops || r.cursor < j.hops[0].cursor {
		return
	}
	if r.cursor > j.hops[0].cursor {
		j.hops = append(j.hops, r.clone())
	}
	for got := range r.receptions() {
		if _, had := j.recipientAt[got.node()]; !had && got.outcome() == engine.Received {
			j.recipientAt[got.node()] = r.at()
		}
	}
}

// answerOf starts a journey if a new packet is the first from the recipient of a direct message.
func (t *tracer) answerOf(r *row) *journey {
	for _, j := range slices.Backward(t.journeys) {
		at, had := j.recipientAt[r.node()]
		if j.answer != nil || !had || j.first.To != t.name(r.node()) || r.at()-r.span()-at > answerWithin {
			continue
		}
		if first := t.packet(r, true); first.Text == "" && (first.To == "" || first.To == j.first.Node) {
			j.answer = newJourney(r)
			j.answer.first, j.answer.isAnswer = first, true
			return j.answer
		}
	}
	return nil
}

// deliver credits a delivery to the last packet with that text that had reached the node.
func (t *tracer) deliver(r *row) {
	for _, j := range slices.Backward(t.journeys) {
		if _, had := j.recipientAt[r.node()]; had && j.first.Text != "" && strings.HasSuffix(j.first.Text, r.text(fieldData)) {
			j.delivered[r.node()] = true
			return
		}
	}
}

// findRivals looks up who sent the transmissions that the hops collided with.
func (t *tracer) findRivals() error {
	var last time.Duration
	for _, j := range t.journeys {
		for _, hop := range slices.Concat(j.hops, cmp.Or(j.answer, &journey{}).hops) {
			for _, rival := range hop.receptionsWithRivals {
				if rival != 0 {
					t.senders[rival], last = sender{node: -1}, max(last, hop.at())
				}
			}
		}
	}
	if len(t.senders) == 0 {
		return nil
	}
	first := t.journeys[0].hops[0].at() - longestPacket
	from, err := t.seek(func(at time.Duration, _ int64) bool { return at >= first })
	if err != nil {
		return fmt.Errorf("looking for collisions: %w", err)
	}
	return t.scan(from.cursor, t.end.cursor, func(r *row) bool {
		if _, wanted := t.senders[r.id()]; wanted && r.kind() == kindPacket {
			t.senders[r.id()] = sender{r.node(), r.packetID()}
		}
		return r.at() <= last+longestPacket
	})
}
