package tally_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

func TestDeliveriesAndRelaysAgreeWithAPlainCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counted, anyNode := tally.New(), rapid.SampledFrom([]int32{0, 1, 63, 64, 511, 512, 1500})
		for range 1501 {
			counted.Observe(&event.Event{Kind: event.Joined, Spec: &pb.Node{}})
		}
		origins, reached, relays := map[uint64]int32{}, map[[2]uint64]bool{}, uint64(0)
		// Under five minutes, across the moment at which the tally ages its packets.
		for now := 4 * time.Minute; now < 8*time.Minute; now += time.Duration(rapid.IntRange(1, 30).Draw(t, "gap")) * time.Second {
			id, from, to := rapid.Uint64Range(0, 3).Draw(t, "packet"), anyNode.Draw(t, "from"), anyNode.Draw(t, "to")
			got := engine.Reception{Station: to, Outcome: rapid.SampledFrom([]engine.Outcome{engine.Received, engine.Collided}).Draw(t, "outcome")}
			counted.Relayed(99, 0, now-4*time.Minute)
			counted.Observe(&event.Event{
				Kind: event.Transmitted, At: now, PacketID: id, Relay: counted.Relayed(id, from, now),
				Transmission: &engine.Transmission{From: from, Packet: &engine.Packet{}, Receptions: []engine.Reception{got}},
			})
			if origin, known := origins[id]; !known {
				origins[id] = from
			} else if origin != from {
				relays++
			}
			if got.Outcome == engine.Received {
				reached[[2]uint64{id, uint64(to)}] = true
			}
		}
		if c := counted.Counts(0, time.Hour); c.GetDeliveries() != uint64(len(reached)) || c.GetRelays() != relays {
			t.Fatalf("got %v, want %d deliveries and %d relays", c, len(reached), relays)
		}
	})
}

func TestTheLedgerCountsARetryOnceAndForgetsTheOldest(t *testing.T) {
	var ledger tally.Ledger
	first := nodes.Message{Key: "0"}
	_, sent := ledger.Sent(first, 0)
	_, retried := ledger.Sent(first, 1)
	_, arrived := ledger.Arrived(first, 3, 2)
	_, again := ledger.Arrived(first, 3, 3)
	if !sent || retried || !arrived || again || len(ledger.At(3)) != 1 {
		t.Errorf("sent %v, retried %v, arrived %v, again %v", sent, retried, arrived, again)
	}
	for i := 1; i < 600_000; i++ {
		ledger.Sent(nodes.Message{Key: fmt.Sprint(i)}, 0)
	}
	if len(ledger.Messages) != 500_000 || ledger.Forgotten != 100_000 || ledger.ID("0") != 0 || ledger.ID("599999") != 600_000 {
		t.Errorf("it holds %d and has forgotten %d", len(ledger.Messages), ledger.Forgotten)
	}
}
