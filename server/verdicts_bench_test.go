package server_test

import (
	"fmt"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Each benchmark has two sizes, the second ten times the first. Its cost should be ten times as high too.

func BenchmarkFailingMessageAssertions(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			m, req := open(b, yaml(b, quiet), meshbench.Firmware("builtin")), &pb.CheckRequest{}
			ok(b, m.Node("West").PowerOff(b.Context()))
			for i := range n {
				text := fmt.Sprintf("message %d.", i)
				ok(b, m.Node("Alice").Post(b.Context(), "", text))
				m.advance(10 * time.Second)
				req.Assertions = append(req.Assertions, meshbench.Arrived(text, "Bob"))
			}
			b.ReportAllocs()
			for b.Loop() {
				reply, err := m.Bench.Check(b.Context(), req)
				if ok(b, err); reply.GetAssertions()[n-1].GetExplanation() == "" {
					b.Fatal("the last failure is not explained")
				}
			}
		})
	}
}

func BenchmarkAnUnmetWait(b *testing.B) {
	const chatter = trio + "traffic: [{every: 5s, from: Alice, text: chatter}]"
	calls := []struct{ name, method, params string }{
		{"until", "bench.advance", `{"duration":"%dh","until":{"message":{"text":"chatter","acked":true}}}`},
		{"messages", "console.messages", `{"wait":"%dh","node":"Bob","contains":"something else"}`},
	}
	for _, call := range calls {
		for _, hours := range []int{2, 20} {
			b.Run(fmt.Sprintf("%s/%dh", call.name, hours), func(b *testing.B) {
				daemon := newDaemon(b)
				b.ReportAllocs()
				for b.Loop() {
					m := openIn(b, daemon, yaml(b, chatter), meshbench.Firmware("builtin"))
					_, err := m.try(call.method, fmt.Sprintf(call.params, hours))
					if now := m.about().GetNow().AsDuration(); now != time.Duration(hours)*time.Hour {
						b.Fatalf("the wait ended at %v: %v", now, err)
					}
					ok(b, m.Close())
				}
			})
		}
	}
}
