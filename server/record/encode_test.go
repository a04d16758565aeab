package record

import (
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func TestAnyPacketIsReadAsItWasSent(t *testing.T) {
	dir := t.TempDir()
	store := newStore(t, dir, small)
	rapid.Check(t, func(t *rapid.T) {
		s := startScene(store, "one")
		defer os.RemoveAll(s.Path())
		defer s.Close(nil)
		bodies := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 10, 200), 1, 3).Draw(t, "bodies")
		var sent []*engine.Transmission
		for range rapid.IntRange(1, 60).Draw(t, "packets") {
			data := slices.Concat(rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "path"), rapid.SampledFrom(bodies).Draw(t, "body"))
			tx := &engine.Transmission{ID: 20_000, Packet: &engine.Packet{Data: data}, Receptions: rapid.SliceOfN(anyReception, 0, 4).Draw(t, "receptions")}
			s.emit(event.Event{Kind: event.Transmitted, Transmission: tx, PacketID: rapid.Uint64Range(0, 2).Draw(t, "id")})
			if sent = append(sent, tx); rapid.IntRange(0, 9).Draw(t, "flush") == 9 {
				s.Flush()
			}
		}
		page := must(s.Packets(t.Context(), nil)).Packets
		var rows []*row
		if err := must(s.window(t.Context(), "", "")).each(func(r *row) bool { rows = append(rows, r.clone()); return true }); err != nil {
			t.Fatal(err)
		}
		for i, tx := range sent {
			if want := hex.EncodeToString(tx.Packet.Data); page[i].Hex != want || hex.EncodeToString(rows[i].data()) != want {
				t.Fatalf("packet %d is %s on a page and %x in a scan, want %s", i, page[i].Hex, rows[i].data(), want)
			}
			if got := slices.Collect(rows[i].receptions()); !slices.EqualFunc(got, tx.Receptions, equalReception) {
				t.Fatalf("packet %d has the receptions %x, want %v", i, got, tx.Receptions)
			}
			rest := tx.Receptions
			for got, rival := range rows[i].receptionsWithRivals {
				if got.outcome() == engine.Collided && rival != rest[0].With {
					t.Fatalf("packet %d has the rival %d for %v", i, rival, rest[0])
				}
				rest = rest[1:]
			}
		}
	})
}

// anyReception as a rule fits the short form.
var anyReception = rapid.Custom(func(t *rapid.T) engine.Reception {
	snr := rapid.Float32Range(-40, 200).Draw(t, "snr")
	return engine.Reception{
		Station: rapid.SampledFrom([]int32{0, 1, 2, 400, 8191, 8192}).Draw(t, "node"),
		Outcome: engine.Outcome(rapid.IntRange(0, 5).Draw(t, "outcome")),
		With:    rapid.SampledFrom([]uint64{0, 19_936, 19_937, 19_999, 20_001, 20_064, 20_065, 1 << 40}).Draw(t, "rival"),
		SNR:     snr, RSSI: snr + rapid.SampledFrom([]float32{-120.041, -120.041, -120.041, -120.05, -200, 3}).Draw(t, "noise"),
	}
})

func equalReception(got reception, want engine.Reception) bool {
	return got.node() == want.Station && got.outcome() == want.Outcome &&
		math.Abs(got.snr()-float64(want.SNR)) < 0.0051 && math.Abs(got.rssi()-float64(want.RSSI)) < 0.0111
}

func TestAFloodStoresItsPayloadOnceAndFourBytesForAReception(t *testing.T) {
	s := newScene(t, nil, "")
	crowd := slices.Repeat([]engine.Reception{heard(bob)}, 50)
	for hop := range 100 {
		tx := &engine.Transmission{Packet: &engine.Packet{Data: fmt.Append(nil, hop, strings.Repeat("x", 200))}, Receptions: crowd}
		s.emit(event.Event{Kind: event.Transmitted, Transmission: tx})
	}
	equal(t, "close", s.Close(&pb.Session{}), nil)
	if each := diskUse(s.Path()) / 100; each > 4*50+100 {
		t.Errorf("a transmission takes %d bytes", each)
	}
}
