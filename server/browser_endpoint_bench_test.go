package server_test

import (
	"slices"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// BenchmarkReplyOverWebSocket asks two companions of one paced mesh for the time, in turn: one over TCP, and one
// over ws. It reports the median of each, and fails if that over ws is 1 ms longer.
func BenchmarkReplyOverWebSocket(b *testing.B) {
	m := open(b, yaml(b, quiet), meshbench.Firmware("builtin"), meshbench.Live())
	conn, err := testapp.WebSocket(m.call("bench.serve", `{"node":"Bob","kind":"ws"}`)["addr"].(string))
	ok(b, err)
	apps := []*testapp.App{m.attach("Alice"), testapp.Over(b, conn)}
	took := make([][]time.Duration, len(apps))
	for b.Loop() {
		for i, app := range apps {
			began := time.Now()
			app.Ask(wire.CmdGetDeviceTime)
			took[i] = append(took[i], time.Since(began))
		}
	}
	median := func(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }
	tcp, ws := median(took[0]), median(took[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(tcp.Microseconds()), "µs/tcp")
	b.ReportMetric(float64(ws.Microseconds()), "µs/ws")
	if ws-tcp >= time.Millisecond {
		b.Errorf("a reply takes %v over ws, and %v over TCP", ws, tcp)
	}
}
