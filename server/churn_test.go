package server_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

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
