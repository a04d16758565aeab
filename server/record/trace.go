package record

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// replyWithin is how soon after a request its recipient's next packet to the sender counts as the answer.
	replyWithin = 10 * time.Second
	// maxHops bounds the transmissions that a journey holds, for a packet that is sent again and again.
	maxHops = 50_000
	// maxTries bounds the packets of one trace, maxAnswers the answers to each, and maxOthers the messages it names.
	maxTries, maxAnswers, maxOthers = 100, 3, 100
)

// Explainer tells people where messages went. It reads the recording once, when it is first asked,
// and after that only the records of each message. One goroutine uses it.
type Explainer struct {
	tracer func() (*tracer, error)
}

// Explainer returns one that has read nothing yet.
func (r *Recording) Explainer(ctx context.Context) *Explainer {
	return &Explainer{sync.OnceValues(func() (*tracer, error) { return r.tracer(ctx, "", "") })}
}

// Explain draws the way of the message with that id, to one node unless that is "", or says why it cannot.
func (e *Explainer) Explain(message uint64, node string) string {
	const mostTries = 8
	t, err := e.tracer()
	var res *pb.TraceResponse
	if err == nil {
		res, err = t.trace(&pb.TraceRequest{MessageId: message, Node: node}, mostTries, 0)
	}
	if err != nil {
		return "There is no trace: " + text.Printable(err.Error()) + "\n"
	}
	return res.Text
}

// Journeys answers recorder.trace.
func (r *Recording) Journeys(ctx context.Context, req *pb.TraceRequest) (*pb.TraceResponse, error) {
	most, err := limit("max", req.GetMax(), maxTries, maxTries)
	if err != nil {
		return nil, err
	}
	given := []bool{req.GetText() != "", req.GetPacketId() != "", req.GetMessageId() != 0}
	if len(slices.DeleteFunc(given, func(is bool) bool { return !is })) != 1 {
		return nil, apierr.Invalid.Errorf("give either the text of the message to trace, its message_id, or a packet_id")
	}
	t, err := r.tracer(ctx, req.GetStart(), req.GetEnd())
	if err != nil {
		return nil, err
	}
	return t.trace(req, most, maxSteps)
}

// tracer makes traces of one window.
type tracer struct {
	*index
	rows rowCache
}

func (r *Recording) tracer(ctx context.Context, start, end string) (*tracer, error) {
	w, err := r.window(ctx, start, end)
	if err != nil {
		return nil, err
	}
	x, err := newIndex(w)
	return &tracer{x, rowCache{view: w.view}}, err
}

// subject is what a request has picked: a message with its packets, or one packet.
type subject struct {
	message *message // nil for a packet without text
	packets []*packet
	others  []*message // that have the text too, newest first
}

// trace follows the newest packets of the subject, and gives the API up to so many steps of them.
// It holds one tree at a time, since that of a flood in a dense mesh is large.
func (t *tracer) trace(req *pb.TraceRequest, most, steps int) (*pb.TraceResponse, error) {
	targets, err := t.numbers(req.GetNode())
	if err != nil {
		return nil, err
	}
	s, err := t.pick(req)
	if err != nil {
		return nil, err
	}
	res := &pb.TraceResponse{TotalMatched: uint64(len(s.packets))}
	tries := s.packets[max(len(s.packets)-most, 0):]
	steps /= max(2*len(tries)-1, 1)
	var drawn []string
	credited := map[int32]bool{}
	for _, p := range slices.Backward(tries) {
		texts, journeys, err := t.follow(p, targets, credited, steps)
		if err != nil {
			return nil, err
		}
		drawn, res.Journeys = slices.Concat(texts, drawn), slices.Concat(journeys, res.Journeys)
	}
	if s.message != nil {
		res.MessageId = s.message.id
	}
	for _, m := range s.others {
		if m.id != 0 && len(res.OtherMessageIds) < maxOthers {
			res.OtherMessageIds = append(res.OtherMessageIds, m.id)
		}
	}
	res.Text, res.Window = strings.Join(append(t.preface(req, s, res, len(tries)), drawn...), "\n"), t.describe()
	return res, nil
}

// follow draws a packet and its answers. credited has the nodes whose deliveries belong to later packets.
func (t *tracer) follow(
	p *packet, targets []int32, credited map[int32]bool, steps int,
) (texts []string, journeys []*pb.Journey, err error) {
	add := func(tr *tree, steps int) {
		texts = append(texts, tr.draw())
		if steps > 0 {
			journeys = append(journeys, tr.journey(steps))
		}
	}
	tr, err := t.grow(p, targets)
	if tr == nil {
		return nil, nil, err
	}
	tr.credit(credited)
	add(tr, steps)
	answers, asker := tr.answers(), []int32{tr.hops[0].node()}
	for _, answer := range answers {
		tr, err = t.grow(answer, asker)
		if err != nil {
			return nil, nil, err
		}
		if tr != nil {
			tr.isAnswer = true
			add(tr, steps/len(answers))
		}
	}
	return texts, journeys, nil
}

func (t *tracer) pick(req *pb.TraceRequest) (subject, error) {
	var s subject
	switch {
	case req.GetPacketId() != "":
		return t.pickPacket(req.GetPacketId())
	case req.GetMessageId() != 0:
		s.message = t.byID[req.GetMessageId()]
	case isTransmissionNumber(req.GetText()):
		return t.pickPacket(req.GetText())
	default:
		s.message, s.others = t.pickMessage(req.GetText())
	}
	if s.message != nil {
		s.packets = s.message.packets
	}
	return s, nil
}

// isTransmissionNumber reports whether a text is written as `meshctl packets` writes a transmission's id.
func isTransmissionNumber(words string) bool {
	digits, marked := strings.CutPrefix(words, "#")
	_, err := strconv.ParseUint(digits, 10, 64)
	return marked && err == nil
}

func (t *tracer) pickPacket(name string) (subject, error) {
	const shortestHex = 12 // that a packet id is likely to have without its leading zeros
	var p *packet
	number, numberErr := strconv.ParseUint(strings.TrimPrefix(name, "#"), 10, 64)
	id, idErr := strconv.ParseUint(name, 16, 64)
	switch {
	case numberErr == nil && (idErr != nil || len(name) < shortestHex):
		p = t.sender(number).packet
	case idErr == nil:
		p = t.packets[id]
	default:
		return subject{}, apierr.Invalid.Errorf("packet_id is %q, and must be 16 hex digits "+
			"or a transmission's number such as #17, as recorder.packets gives them", name)
	}
	if p == nil {
		return subject{}, nil
	}
	return subject{message: p.message, packets: []*packet{p}}, nil
}

// pickMessage prefers a message to another packet with text, then the very text to a longer one, then the newest.
func (t *tracer) pickMessage(words string) (picked *message, others []*message) {
	merit := func(m *message) (merit int) {
		if m.id != 0 || m.keyed {
			merit += 2
		}
		if m.text == words {
			merit++
		}
		return merit
	}
	for _, m := range slices.Backward(t.messages) {
		if !strings.Contains(m.text, words) {
			continue
		}
		others = append(others, m)
		if picked == nil || merit(m) > merit(picked) {
			picked = m
		}
	}
	return picked, slices.DeleteFunc(others, func(m *message) bool { return m == picked })
}

// preface says what a reader must know before the trees, or why there are none.
func (t *tracer) preface(req *pb.TraceRequest, s subject, res *pb.TraceResponse, shown int) (parts []string) {
	add := func(format string, args ...any) {
		parts = append(parts, text.Printable(fmt.Sprintf(format, args...))+"\n")
	}
	if t.trimmed() {
		add("Records up to %s were trimmed.", text.Seconds(t.kept.at))
	}
	if len(res.OtherMessageIds) > 0 {
		ids := make([]string, len(res.OtherMessageIds))
		for i, id := range res.OtherMessageIds {
			ids[i] = fmt.Sprint(id)
		}
		add("Other messages have that text too, and can be traced by their ids: %s.", list(ids))
	}
	span := fmt.Sprintf("between %s and %s", text.Seconds(t.from.at), text.Seconds(t.to.at))
	switch m := s.message; {
	case shown < len(s.packets):
		add("The message has %d packets; these are the last %d.", len(s.packets), shown)
	case shown > 0:
	case m != nil:
		add("%s", t.whyUnsent(m))
	case req.GetMessageId() != 0:
		add("No record %s has message %d.", span, req.GetMessageId())
	case req.GetText() == "" || isTransmissionNumber(req.GetText()):
		add("Packet %s was not on the air %s.", req.GetPacketId()+req.GetText(), span)
	default:
		add("No packet %s holds \"%s\". No node sent it, or the session lacks its key.", span, req.GetText())
	}
	return parts
}

// whyUnsent tells of a message that has no packet.
func (t *tracer) whyUnsent(m *message) string {
	if m.sender < 0 {
		return fmt.Sprintf("\"%s\" was delivered to %s at %s, but no packet with it was on the simulated air from %s on.",
			m.text, t.name(m.deliveries[0].node), text.Seconds(m.deliveries[0].at), text.Seconds(t.first()))
	}
	took := fmt.Sprintf("%s took \"%s\" to send at %s", t.name(m.sender), m.text, text.Seconds(m.sentAt))
	if outage := t.outageAfter(m.sender, m.sentAt); outage != nil {
		return fmt.Sprintf("%s, and had not sent it when it %v.", took, outage)
	}
	return fmt.Sprintf("%s, but no packet with that text had left it by %s.", took, text.Seconds(t.to.at))
}
