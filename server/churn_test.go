package server_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"pgregory.net/rapid"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// keptPerNode adds and removes a companion that many times, and returns the bytes of heap that each leaves.
func keptPerNode(t testing.TB, times int) float64 {
	m := open(t, yaml(t, quiet))
	churn := func(times int) float64 {
		for range times {
			spec := &pb.Node{Name: "Visitor", Role: pb.Role_ROLE_COMPANION}
			node, err := m.AddNode(t.Context(), spec, &pb.Link{From: "Visitor", To: "East", SnrDb: 5})
			ok(t, err)
			m.advance(time.Second)
			ok(t, node.Remove(t.Context()))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := churn(100)
	return (churn(times) - before) / float64(times)
}

func TestARemovedNodeLeavesOnlyItsCountsAndHistory(t *testing.T) {
	if kept := keptPerNode(t, 1000); kept > 1500 {
		t.Errorf("each node leaves %.0f bytes", kept)
	}
}

func BenchmarkAddAndRemoveANode(b *testing.B) {
	for _, times := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(times), func(b *testing.B) { b.ReportMetric(keptPerNode(b, times), "B-kept/node") })
	}
}

func TestALinkCannotNameARemovedNode(t *testing.T) {
	m := open(t, yaml(t, quiet))
	ok(t, m.Node("East").Remove(t.Context()))
	spec := &pb.Node{Name: "Visitor", Role: pb.Role_ROLE_COMPANION}
	if _, err := m.AddNode(t.Context(), spec, &pb.Link{From: "Visitor", To: "East"}); !errors.Is(err, meshbench.ErrInvalid) {
		t.Errorf("it gives %v", err)
	}
}

const placedNodes = `
nodes:
  - {name: Alice, role: companion, lat: 56.30, lon: -2.8}
  - {name: East, role: repeater, lat: 56.31, lon: -2.8}
  - {name: West, role: repeater, lat: 56.32, lon: -2.8}
  - {name: Bob, role: companion, lat: 56.33, lon: -2.8, echo: true}
`

// Each call names the node %[1]q, and perhaps another. Many are refused, and none may end the session.
var callsAmidRemovals = [][2]string{
	{"bench.remove_node", `{"node": %[1]q}`},
	{"bench.add_node", `{"node": {"name": %[1]q, "role": "companion", "lat": 56.315, "lon": -2.8}}`},
	{"bench.add_node", `{"node": {"name": %[1]q, "role": "repeater"}, "links": [{"from": %[1]q, "to": %[2]q}]}`},
	{"bench.move_node", `{"node": %[1]q, "lat": 56.34, "lon": -2.81}`},
	{"bench.budget", `{"from": %[1]q, "to": %[2]q}`},
	{"bench.fault", `{"kind": "cut_link", "node": %[1]q, "to": %[2]q, "duration": "1s"}`},
	{"bench.fault", `{"kind": "power_cut", "node": %[1]q, "duration": "1s"}`},
	{"bench.fault", `{"kind": "emitter", "node": %[1]q, "duration": "1s"}`},
	{"bench.fault", `{"kind": "corrupt_relay", "node": %[1]q}`},
	{"console.send", `{"node": %[1]q, "text": "hello"}`},
	{"console.send", `{"node": %[1]q, "to": %[2]q, "text": "hello"}`},
	{"recorder.trace", `{"text": "hello", "node": %[1]q}`},
	{"bench.check", `{"assertions": [{"message": {"from": %[1]q, "to": %[2]q, "never": true}}]}`},
}

func TestNodesComeAndGoAmidTrafficAndFaults(t *testing.T) {
	const link = "links: [{from: Alice, to: Bob, snr_db: 1}]"
	daemon := newDaemon(t)
	accepted := map[[2]string]bool{}
	rapid.Check(t, func(r *rapid.T) {
		fixture := rapid.SampledFrom([]string{quiet, placedNodes, "air: {fill_in: true}" + placedNodes + link})
		wb, err := daemon.Open(t.Context(), yaml(t, fixture.Draw(r, "fixture")))
		ok(t, err)
		defer wb.Close()
		m, names := mesh{wb, t}, rapid.SampledFrom([]string{"Alice", "East", "West", "Bob"})
		for range 20 {
			call := rapid.SampledFrom(callsAmidRemovals).Draw(r, "call")
			_, err := m.try(call[0], fmt.Sprintf(call[1], names.Draw(r, "node"), names.Draw(r, "other")))
			accepted[call] = accepted[call] || err == nil
			pause := rapid.SampledFrom([]time.Duration{time.Millisecond, 200 * time.Millisecond, 2 * time.Second})
			if err := errors.Join(m.Advance(t.Context(), pause.Draw(r, "pause")), m.lookAround()); err != nil {
				r.Fatal(err)
			}
		}
	})
	for _, call := range callsAmidRemovals {
		if !accepted[call] {
			t.Errorf("%s was never accepted", call)
		}
	}
}

func (m mesh) lookAround() (err error) {
	for _, method := range []string{"bench.nodes", "bench.links", "bench.faults"} {
		_, failed := m.try(method, "{}")
		err = errors.Join(err, failed)
	}
	return err
}
