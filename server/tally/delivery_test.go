package tally_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Nodes subscribe, send, retry and receive in any order, also what was never sent or not meant for them.
func TestExpectedArrivalsAgreeWithAPlainCount(t *testing.T) {
	type arrival struct {
		key  string
		node int32
	}
	rapid.Check(t, func(t *rapid.T) {
		counted, now := tally.New(), time.Duration(0)
		anyNode, anyAddress := rapid.Int32Range(0, 3), rapid.SampledFrom([]nodes.Address{{ID: "channel"}, {ID: "room"}})
		anyKey := rapid.Map(rapid.IntRange(0, 9), func(i int) string { return fmt.Sprint(i) })
		subscribed, known, owed := map[int32][]nodes.Address{}, map[string]bool{}, map[arrival]bool{}
		senders, posts := map[string]int32{}, []string{}
		owe := func(key string, node int32) {
			if node != senders[key] {
				owed[arrival{key, node}] = true
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"subscribe": func(t *rapid.T) {
				node, address := anyNode.Draw(t, "node"), anyAddress.Draw(t, "address")
				subscribed[node] = append(subscribed[node], address)
				counted.Subscribe(node, subscribed[node], now)
				for _, key := range posts {
					if address.ID == "room" {
						owe(key, node)
					}
				}
			},
			"send": func(t *rapid.T) {
				node := anyNode.Draw(t, "node")
				m := nodes.Message{Key: anyKey.Draw(t, "key"), Address: anyAddress.Draw(t, "address")}
				if m.Address.ID == "room" {
					m.Kept = 32
				}
				counted.CountSent(m, node, now)
				if known[m.Key] {
					return
				}
				known[m.Key], senders[m.Key] = true, node
				subscribers := 0
				for other, addresses := range subscribed {
					for _, address := range addresses {
						if address == m.Address {
							subscribers++
							owe(m.Key, other)
						}
					}
				}
				if m.Kept > 0 && subscribers > 0 { // or else there is no room
					posts = append(posts, m.Key)
				}
			},
			"arrive": func(t *rapid.T) {
				key, node := anyKey.Draw(t, "key"), anyNode.Draw(t, "node")
				known[key] = true
				if m, fresh := counted.CountArrival(nodes.Message{Key: key}, node, now); fresh {
					counted.Observe(&event.Event{Kind: event.MessageDelivered, At: now, Message: &m.Message})
				}
				if _, sent := senders[key]; sent {
					owed[arrival{key, node}] = true
				}
			},
			"": func(t *rapid.T) {
				now += time.Second
				c := counted.Counts(0, now)
				if c.MessagesExpected != uint64(len(owed)) || c.MessagesDelivered+c.MessagesPending > c.MessagesExpected {
					t.Fatalf("got %v, and want %d expected", c, len(owed))
				}
			},
		})
	})
}
