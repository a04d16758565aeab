package fault

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

var merge = &Kind{
	directions: eitherWay,
	check:      func(f *pb.Fault, _ *World) error { return positive("merge", "a window", mergeWindow(f)) },
	start:      inStream(func(s stream) link.Stage { return &mergeStage{stream: s} }),
	target:     anyBytes,

	group: pb.FaultGroup_FAULT_GROUP_TIMING,
	draw: func(d draw) *pb.Fault {
		return d.shaping(&pb.Fault{Kind: &pb.Fault_Merge{Merge: &pb.MergeFault{Window: d.span(10*ms, 200*ms)}}})
	},
}

func mergeWindow(f *pb.Fault) time.Duration {
	return cmp.Or(f.GetMerge().GetWindow().AsDuration(), 100*ms)
}

type mergeStage struct {
	stream
	held  link.Chunk
	timer *engine.Timer
}

func (m *mergeStage) Write(c link.Chunk) {
	m.held = m.held.Join(c)
	if m.timer == nil {
		m.timer = m.After(mergeWindow(m.Fault), m.Flush)
	}
}

func (m *mergeStage) Flush() {
	m.timer.Stop()
	held := m.held
	m.held, m.timer = link.Chunk{}, nil
	m.next(held)
}
