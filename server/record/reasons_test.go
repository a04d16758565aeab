package record

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// Compare holds what would be inferred of each reception against what a model did and reported.
// It counts the inferences by their reasons.
func (r *Recording) Compare(ctx context.Context, counts map[nodes.Reason]int) (contradictions []string) {
	t := must(r.tracer(ctx, "", ""))
	for _, p := range t.packets {
		tr := must(t.grow(p, nil))
		for _, h := range tr.hops {
			for _, s := range h.fresh {
				var inferred nodes.Reason
				tr.withDecoder(func(d nodes.Decoder) { inferred = d.WhyNotRelayed(tr.receiver(s), h.data()) })
				counts[inferred]++
				switch {
				case inferred == 0 || !s.inferred && s.refused == inferred:
				case !s.inferred && (s.refused == nodes.Addressed || nodes.Unread(s.refused)):
					// These come first, and do not show from outside.
				case inferred == nodes.Addressed && s.discarded != 0: // it is for the node, which cannot tell
				default:
					contradictions = append(contradictions, fmt.Sprintf(
						"#%d at %s: inferred %q; it was %v, reported: %v, %q", h.id(), tr.name(s.got.node()),
						nodes.Words(inferred), s.fate, !s.inferred, nodes.Words(s.refused)))
				}
			}
		}
	}
	return contradictions
}

func TestReasonsAreReadAsTheyWereWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var reports []engine.Report
		for at := int32(0); random.IntN(20) > 0; at += random.Int32N(200) * random.Int32N(2) {
			reports = append(reports, engine.Report{Reception: at, Reason: engine.Reason(1 + 64*random.IntN(3))})
		}
		if got := parseReasons(appendReasons(nil, reports)); !slices.Equal(got, reports) {
			t.Fatalf("wrote %v, read %v", reports, got)
		}
	}
}

func FuzzParseReasons(f *testing.F) {
	f.Add([]byte{1, 2, 4, 0x81})
	f.Fuzz(func(t *testing.T, data []byte) {
		if reports := parseReasons(data); len(reports) > len(data) {
			t.Errorf("%d bytes hold %d reports", len(data), len(reports))
		}
	})
}

func TestAReportJoinsItsPacketWhateverComesBetween(t *testing.T) {
	crowd := slices.Repeat([]engine.Reception{lost(carol, engine.TooWeak, 0)}, 5000) // whose record has a longer length
	for name, c := range map[string]struct {
		others  []engine.Reception
		between func(*scene)
	}{
		"nothing":        {nil, func(*scene) {}},
		"another record": {nil, func(s *scene) { s.log(east, "between") }},
		"a flush":        {nil, func(s *scene) { s.Flush() }},
		"a large record": {crowd, func(s *scene) { s.log(east, "between") }},
	} {
		s := newScene(t, nil, "")
		s.send(alice, "text||hi", append([]engine.Reception{heard(west), heard(east)}, c.others...)...)
		c.between(s)
		tx := &engine.Transmission{ID: s.sent, Reports: []engine.Report{{Reception: 1, Reason: nodes.Looped}}}
		s.emit(event.Event{Kind: event.Reported, Transmission: tx, PacketID: toyID("text||hi")})
		s.log(east, "after")
		step := must(s.Journeys(t.Context(), &pb.TraceRequest{Text: "hi"})).Journeys[0].Hops[0].Steps[1]
		equal(t, name, fmt.Sprint(step.Reason, ", ", step.Basis), "loop detection, BASIS_REPORTED")
		equal(t, name, texts(must(s.Logs(t.Context(), &pb.Query{Max: 1})).Lines), "after")
	}
}

// BenchmarkDenseTrace follows a flood that each of 2,000 nodes relays to all the others.
func BenchmarkDenseTrace(b *testing.B) {
	const size = 2000
	names, got := make([]string, size), make([]engine.Reception, 0, size)
	for i := range names {
		names[i] = fmt.Sprint(i, " Hill")
	}
	s := newScene(b, nil, "", names...)
	for from := range int32(size) {
		got = got[:0]
		for to := range int32(size) {
			if from > 0 && to%2 == 0 && to != from {
				got = append(got, lost(to, engine.Collided, uint64(from)))
			} else if to != from {
				got = append(got, heard(to))
			}
		}
		s.transmit(from, from > 0, "text||hi", got)
	}
	s.Close(nil)
	debug.FreeOSMemory()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		s.Trace("hi")
	}
	runtime.ReadMemStats(&after)
	// No trace can hold more at once than it allocates in all.
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/1e6, "MB/trace")
}

// BenchmarkExplainEachMessage is flat in ns/message if many explanations take linear time.
func BenchmarkExplainEachMessage(b *testing.B) {
	for _, messages := range []uint64{200, 2000, 20_000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			s := newScene(b, nil, "")
			for id := range messages {
				m := &event.Message{ID: id + 1, From: "Alice", To: "Bob", Text: fmt.Sprint("number ", id)}
				s.emit(event.Event{Kind: event.MessageSent, Node: alice, Message: m, Key: m.Text})
				s.send(alice, "text|Bob|"+m.Text, heard(east))
				s.relay(east, "text|Bob|"+m.Text, heard(alice), lost(bob, engine.Collided, s.sent))
			}
			for b.Loop() {
				explainer := s.Explainer(b.Context())
				for id := range messages {
					explainer.Explain(id+1, "Bob")
				}
			}
			b.ReportMetric(float64(b.Elapsed()/time.Duration(b.N))/float64(messages), "ns/message")
		})
	}
}
