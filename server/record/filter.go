package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// filter is a query's conditions, apart from its window.
type filter struct {
	view           *view
	query          *pb.Query
	kinds          [kindCount]bool
	nodes, senders []int32
	types          []string
	pattern        *regexp.Regexp
	// verdicts says by packet id whether the type and text match, so that a flood is decoded once.
	verdicts map[uint64]bool
}

const (
	maxVerdicts = 1 << 14
	maxPattern  = 4096
)

// newFilter selects the kinds given, or else those that the query names or implies.
func newFilter(v *view, q *pb.Query, kinds ...pb.RecordKind) (*filter, error) {
	f := &filter{view: v, query: q, verdicts: map[uint64]bool{}}
	err := f.setKinds(kinds)
	if err != nil {
		return nil, err
	}
	if f.nodes, err = v.numbers(q.GetNode()); err != nil {
		return nil, err
	}
	if f.senders, err = v.numbers(q.GetSender()); err != nil {
		return nil, err
	}
	if err := f.setTypes(); err != nil {
		return nil, err
	}
	if len(q.GetPattern()) > maxPattern {
		return nil, apierr.Limit.Errorf("pattern has %d bytes, and can have at most %d", len(q.GetPattern()), maxPattern)
	} else if q.GetPattern() != "" {
		if f.pattern, err = regexp.Compile(q.GetPattern()); err != nil {
			return nil, apierr.Invalid.Errorf("pattern: %w; for plain text, use contains", err)
		}
	}
	return f, nil
}

func (f *filter) setKinds(kinds []pb.RecordKind) error {
	q := f.query
	if len(kinds) == 0 {
		kinds = q.GetKinds()
	}
	for _, k := range kinds {
		if k < pb.RecordKind(kindPacket) || k > pb.RecordKind(kindMessage) {
			return apierr.Invalid.Errorf("kinds takes packet, frame, log, event and message")
		}
	}
	onlyPackets, onlyFrames := q.GetSender() != "" || q.GetOutcome() != 0, q.GetDirection() != 0
	for k := kindPacket; k <= kindMessage; k++ {
		f.kinds[k] = (len(kinds) == 0 || slices.Contains(kinds, pb.RecordKind(k))) &&
			(!onlyPackets || k == kindPacket) && (!onlyFrames || k == kindFrame)
	}
	if f.kinds == [kindCount]bool{} {
		return apierr.Invalid.Errorf("sender and outcome select only packets, and direction only frames")
	}
	f.kinds[kindLateFrame] = f.kinds[kindFrame]
	f.kinds[kindBenchFrame] = f.kinds[kindFrame] && q.GetBench()
	return nil
}

// setTypes refuses a type that no record of the filter's kinds can have, since it would silently match nothing.
func (f *filter) setTypes() error {
	f.types = strings.FieldsFunc(
		strings.ToLower(f.query.GetType()),
		func(r rune) bool { return strings.ContainsRune("|, ", r) },
	)
	if len(f.types) == 0 {
		return nil
	}
	protocol, err := f.view.protocol()
	if err != nil {
		return err
	}
	var known []string
	for k, types := range [kindCount][]string{
		kindPacket: protocol.PacketTypes(), kindFrame: append(slices.Clone(protocol.FrameNames()), "text"),
		kindEvent: eventTypes, kindMessage: {stepSent, stepDelivered, stepAcked, stepDiscarded},
	} {
		if f.kinds[k] {
			known = append(known, types...)
		}
	}
	for _, typ := range f.types {
		// Protocols name what they have no name for by its number.
		if !slices.Contains(known, typ) && !strings.HasPrefix(typ, "unknown_") {
			hint := cmp.Or(
				apierr.Suggest(typ, slices.Values(known)),
				"; the types are: "+cmp.Or(strings.Join(known, ", "), "none"),
			)
			return apierr.Invalid.Errorf("no such record has the type %q%s", typ, hint)
		}
	}
	return nil
}

var eventTypes = []string{
	string(event.Served), string(event.Dropped), string(event.Attached), string(event.Detached), string(event.PowerOn),
	string(event.PowerOff), string(event.Restarted), string(event.Failed), string(event.Fault), string(event.Lifted),
	addedNote, string(event.Moved), string(event.Removed), string(event.Warning), string(event.Mark),
	string(event.Ready),
}

// fork returns a copy, with a view of its own, for another goroutine.
func (f *filter) fork() *filter {
	forked := *f
	forked.view, forked.verdicts = new(*f.view), map[uint64]bool{}
	return &forked
}

// count returns how many records of the filter's kinds lie between two positions.
func (f *filter) count(from, to position) (n uint64) {
	for k, wanted := range f.kinds {
		if wanted {
			n += to.kinds[k] - from.kinds[k]
		}
	}
	return n
}

// byKindAlone reports whether count gives the number of matches.
func (f *filter) byKindAlone() bool {
	return f.nodes == nil && f.senders == nil && f.query.GetOutcome() == 0 && f.query.GetDirection() == 0 &&
		!f.readsContent()
}

func (f *filter) readsContent() bool {
	return len(f.types) > 0 || f.pattern != nil || f.query.GetContains() != ""
}

func (f *filter) match(r *row) bool {
	k := r.kind()
	switch {
	case !f.kinds[k]:
		return false
	case k == kindPacket:
		return f.matchPacket(r)
	case f.nodes != nil && !slices.Contains(f.nodes, r.node()):
		return false
	case f.query.GetDirection() != 0 && f.query.GetDirection() != direction(r):
		return false
	case !f.readsContent():
		return true
	case k == kindFrame || k == kindBenchFrame || k == kindLateFrame:
		info := f.view.decodeFrame(r)
		return f.matchContent(info.Name, info.Text)
	}
	return f.matchContent(string(r.bytes(fieldType)), r.text(fieldData))
}

func (f *filter) matchPacket(r *row) bool {
	if f.senders != nil && !slices.Contains(f.senders, r.node()) || !f.matchReceptions(r) {
		return false
	}
	if !f.readsContent() {
		return true
	}
	verdict, ok := f.verdicts[r.packetID()]
	if !ok {
		if len(f.verdicts) >= maxVerdicts {
			clear(f.verdicts)
		}
		info := f.view.decodePacket(r)
		verdict = f.matchContent(info.Type, info.Text)
		f.verdicts[r.packetID()] = verdict
	}
	return verdict
}

func (f *filter) matchReceptions(r *row) bool {
	outcome := engine.Received
	if asked := f.query.GetOutcome(); asked != 0 {
		outcome = engine.Outcome(asked - 1)
	} else if f.nodes == nil || slices.Contains(f.nodes, r.node()) {
		return true
	}
	if f.nodes != nil {
		_, found := receptionAt(r, f.nodes, outcome)
		return found
	}
	for got := range r.receptions() {
		if got.outcome() == outcome {
			return true
		}
	}
	return false
}

// receptionAt finds a packet's reception at one of some nodes, with that outcome.
func receptionAt(r *row, nodes []int32, outcome engine.Outcome) (reception, bool) {
	for _, node := range nodes {
		wanted := pack(&engine.Reception{Station: node, Outcome: outcome}).fate()
		for got := range r.receptions() {
			if got.fate() == wanted {
				return got, true
			}
		}
	}
	return 0, false
}

func (f *filter) matchContent(typ, text string) bool {
	return (len(f.types) == 0 || slices.Contains(f.types, typ)) &&
		strings.Contains(text, f.query.GetContains()) &&
		(f.pattern == nil || f.pattern.MatchString(text))
}
