package record

import (
	"fmt"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// floods returns a scene of 432 nodes, and a function that records the next transmission of a
// series of floods, each with some receivers and a 60-byte payload.
func floods(b *testing.B, receivers int) (*scene, func()) {
	names := make([]string, 432)
	for i := range names {
		names[i] = fmt.Sprint(i, " Hill")
	}
	s := newScene(b, nil, "", names...)
	tx := &engine.Transmission{Radio: radio, Packet: &engine.Packet{}, Receptions: make([]engine.Reception, receivers)}
	e := &event.Event{Kind: event.Transmitted, Transmission: tx}
	return s, func() {
		tx.From = int32(tx.ID % 300)
		if e.Relay = tx.From != 0; !e.Relay {
			e.PacketID++
			tx.Packet.Data = fmt.Appendf(nil, "text||flood %-48d", e.PacketID)
		}
		for i := range tx.Receptions {
			tx.Receptions[i] = engine.Reception{Station: tx.From + 1 + int32(i), Outcome: engine.Outcome((int(tx.From) + i) % 3), RSSI: -110, SNR: 3, With: tx.ID}
		}
		s.pass(100 * time.Millisecond)
		tx.ID, tx.Start, tx.End, e.At = tx.ID+1, s.time()-time.Second/10, s.time(), s.time()
		s.Observe(e)
	}
}

func BenchmarkRecord(b *testing.B) {
	for _, receivers := range []int{2, 10, 50} {
		b.Run(fmt.Sprint(receivers, " receivers"), func(b *testing.B) {
			_, next := floods(b, receivers)
			for b.Loop() {
				next()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*receivers), "ns/reception")
		})
	}
}

func BenchmarkCreateAndClose(b *testing.B) {
	store := newStore(b, b.TempDir(), Limits{})
	for i := 0; b.Loop(); i++ {
		s := startScene(store, fmt.Sprint(i))
		playJourney(s)
		s.Close(&pb.Session{})
	}
}

func BenchmarkTenMillionReceptions(b *testing.B) {
	const receivers = 25
	s, next := floods(b, receivers)
	for range 10_000_000 / receivers {
		next()
	}
	s.Close(nil)
	ctx := b.Context()
	packets := func(q *pb.Query) func(*Recording) { return func(r *Recording) { must(r.Packets(ctx, q)) } }
	for _, c := range []struct {
		name string
		ask  func(*Recording)
	}{
		{"last 5 minutes", packets(&pb.Query{Start: "-5m"})},
		{"an hour by node and text", packets(&pb.Query{Start: "2h", End: "3h", Node: "77 Hill", Contains: "flood"})},
		{"all", packets(nil)},
		{"all by node", packets(&pb.Query{Node: "77 Hill"})},
		{"all by text", packets(&pb.Query{Contains: "flood 500 "})},
		{"events", func(r *Recording) { must(r.Events(ctx, &pb.Query{Type: "mark"})) }},
		{"timeline", func(r *Recording) { must(r.Timeline(ctx, nil)) }},
		{"describe", func(r *Recording) { must(r.Describe(ctx)) }},
		{"trace", func(r *Recording) { r.Trace("flood 500 ") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.ask(must(toyStore(s.store.dir, Limits{}).Open("one"))) // with nothing kept from the last time
			}
		})
	}
}
