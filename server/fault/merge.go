package fault

import (
	"cmp"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/link"
)

type mergeStage struct {
	stream
	window time.Duration
	held   link.Chunk
	timer  *engine.Timer
}

func (m *mergeStage) Write(c link.Chunk) {
	m.held = m.held.Join(c)
	if m.timer == nil {
		m.timer = m.After(m.window, m.Flush)
	}
}

func (m *mergeStage) Flush() {
	m.timer.Stop()
	held := m.held
	m.held, m.timer = link.Chunk{}, nil
	m.next(held)
}

func merge(f *pb.MergeFault) (Start, error) {
	window := cmp.Or(f.GetWindow().AsDuration(), 100*time.Millisecond)
	return inStream(func(s stream) link.Stage { return &mergeStage{stream: s, window: window} }), positive("merge", "a window", window)
}
