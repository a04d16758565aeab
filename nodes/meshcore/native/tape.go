package native

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
)

// tape is the input that a build has not been sent yet, with the ticks that put each part at its time.
// It goes out in one write when the node next has to run. Its times are whole milliseconds.
type tape struct {
	data  []byte
	clock time.Duration // the last tick
	ticks int           // how many the build has not answered

	doneAt    time.Duration // when the build's own packet ends, or engine.Never
	lastEvent time.Duration // the end of the last packet, sent or heard, after which the radio listened anew
	unread    bool          // the radio holds an event that the firmware has had no tick to read
	busy      bool          // what the radio was last told
}

// seek moves to a time, unless the tape is there or past it.
func (t *tape) seek(to time.Duration) {
	if t.doneAt <= to {
		at := t.doneAt
		t.doneAt = engine.Never
		t.radioEvent(at, bridge.TxDone, nil)
	}
	if to > t.clock {
		t.tick(to)
	}
}

// finish ends the tape with a tick, at a time or at the tape's own.
func (t *tape) finish(to time.Duration) {
	t.seek(to)
	if t.unread || t.ticks == 0 {
		t.tick(t.clock)
	}
}

func (t *tape) tick(to time.Duration) {
	t.data = bridge.AppendTime(t.data, bridge.Tick, to)
	t.clock, t.unread = to, false
	t.ticks++
}

// radioEvent adds a packet's end. The radio holds one event, and takes a frame only once the firmware
// has set it to listen again, so two always have a tick between them.
func (t *tape) radioEvent(at time.Duration, kind bridge.Kind, payload []byte) {
	t.seek(at)
	if t.unread {
		t.tick(t.clock)
	}
	t.data = bridge.Append(t.data, kind, payload)
	t.unread, t.lastEvent = true, t.clock
}

func (t *tape) setBusy(busy bool) {
	if busy == t.busy {
		return
	}
	t.busy = busy
	state := []byte{0}
	if busy {
		state[0] = 1
	}
	t.data = bridge.Append(t.data, bridge.Busy, state)
}

func (t *tape) uart(at time.Duration, data []byte) {
	t.seek(at)
	t.data = bridge.Append(t.data, bridge.UARTIn, data)
}
