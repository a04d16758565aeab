package link

import (
	"cmp"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Passage is what became of a frame between an app and its node.
type Passage struct {
	Fate pb.FrameFate
	// Fault is the id of the fault that dropped, changed or held it.
	Fault string
	// Arrived is what reached the other end, if that is not the frame as it was.
	Arrived []byte
	// Late says that the frame was reported before, as held, and HeldFor how long ago.
	Late    bool
	HeldFor time.Duration
}

// frame is a token of the stream on its way through a Pipe.
type frame struct {
	pipe          *Pipe
	data, arrived []byte
	// pending counts its bytes that are in the stages.
	pending int
	// written says that the Write that completed it is over, which it was at writtenAt.
	written   bool
	writtenAt time.Duration

	lost     pb.FrameFate // how it lost bytes, if it has
	harmedBy string
	heldBy   string // the last stage that it came to
}

func (f *frame) arrive(data []byte) {
	f.arrived = append(f.arrived, data...)
	f.settle(len(data))
}

func (f *frame) lose(size int, how pb.FrameFate, fault string) {
	f.lost, f.harmedBy = how, cmp.Or(fault, f.harmedBy)
	f.settle(size)
}

func (f *frame) settle(size int) {
	f.pending -= size
	if f.pending == 0 && f.written {
		passage := f.passage()
		passage.Fault = cmp.Or(passage.Fault, f.heldBy)
		passage.Late, passage.HeldFor = true, f.pipe.Now()-f.writtenAt
		f.pipe.Report(f.data, passage)
	}
}

// finishWrite reports the frame for the first time.
func (f *frame) finishWrite() {
	f.written, f.writtenAt = true, f.pipe.Now()
	if f.pending > 0 {
		f.pipe.Report(f.data, Passage{Fate: pb.FrameFate_FRAME_FATE_HELD, Fault: f.heldBy})
	} else {
		f.pipe.Report(f.data, f.passage())
	}
}

// passage is for a frame with nothing pending.
func (f *frame) passage() Passage {
	switch {
	case f.lost == 0 && f.harmedBy == "":
		return Passage{Fate: pb.FrameFate_FRAME_FATE_DELIVERED}
	case f.lost == 0, f.lost == pb.FrameFate_FRAME_FATE_DROPPED && len(f.arrived) > 0:
		return Passage{Fate: pb.FrameFate_FRAME_FATE_CHANGED, Fault: f.harmedBy, Arrived: f.arrived}
	case f.lost == pb.FrameFate_FRAME_FATE_DROPPED:
		return Passage{Fate: f.lost, Fault: f.harmedBy}
	}
	return Passage{Fate: f.lost, Arrived: f.arrived}
}
