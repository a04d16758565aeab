//go:build unix

package server_test

import (
	"encoding/hex"
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/record"
)

// BenchmarkRecordingShare compares the CPU time of a built-in run with that of recording as many transmissions.
func BenchmarkRecordingShare(b *testing.B) {
	for _, reach := range []int{2, 25} {
		b.Run(fmt.Sprint(2*reach, " neighbours"), func(b *testing.B) {
			var running, recording time.Duration
			for b.Loop() {
				wb := recordedSession(b, meshbench.Definition(ring(400, reach)), meshbench.Firmware("builtin"))
				running += cpuTime(func() { runFor(b, wb, 5*time.Hour) })
				recording += recordAgain(b, wb)
			}
			b.ReportMetric(100*float64(recording)/float64(running), "%recording")
		})
	}
}

// ring is repeaters that each hear those within reach on either side, and a companion that floods every 30 s.
func ring(size, reach int) *pb.Fixture {
	mesh := meshbench.NewMesh("ring").Companion("Alice").Chain(10, "Alice", "0")
	for i := range size {
		mesh.Repeater(fmt.Sprint(i))
		for step := 1; step <= reach; step++ {
			mesh.Chain(15-20*float64(step)/float64(reach), fmt.Sprint(i), fmt.Sprint((i+step)%size))
		}
	}
	mesh.Traffic = []*pb.Traffic{{Every: durationpb.New(30 * time.Second), From: "Alice", Text: "a message of the usual length"}}
	return mesh.Fixture
}

// recordAgain repeats the run's first flood, which stays in the cache as a running session's events do.
func recordAgain(b *testing.B, wb *meshbench.Workbench) time.Duration {
	store := answer(record.NewStore(b.TempDir(), record.Limits{}))(b)
	defer store.Close()
	sample := answer(wb.Recorder.Packets(b.Context(), &pb.Query{After: new(uint64(0)), Max: 400}))(b)
	var events []event.Event
	for _, p := range sample.Packets {
		tx := &engine.Transmission{ID: p.Id, End: p.Airtime.AsDuration(), Packet: &engine.Packet{Data: answer(hex.DecodeString(p.Hex))(b)}}
		for i, got := range p.Receptions {
			tx.Receptions = append(tx.Receptions, engine.Reception{
				Station: int32(i), Outcome: engine.Outcome(got.Outcome - 1), RSSI: float32(got.RssiDbm), SNR: float32(got.SnrDb), With: got.CollidedWith,
			})
		}
		events = append(events, event.Event{Kind: event.Transmitted, At: p.At.AsDuration(), Transmission: tx, PacketID: 1 << 63})
	}
	again := answer(store.Create(&pb.Origin{Session: "again"}, nil))(b)
	return cpuTime(func() {
		for i := range int(sample.TotalMatched) {
			again.Observe(&events[i%len(events)])
		}
		answer(again, again.Close(nil))(b)
	})
}

// cpuTime returns the time that all the process's threads spend while work runs.
func cpuTime(work func()) time.Duration {
	var before, after syscall.Rusage
	runtime.GC()
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	work()
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}
