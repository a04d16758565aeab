package board

import (
	"errors"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
)

// HardFault is the failure of a board whose CPU has stopped, with its registers and the address. A real board would
// restart without a word.
type HardFault struct{ *cortexm.Fault }

func (f *HardFault) Error() string {
	if f.Kind == cortexm.Unmodelled {
		return "the firmware was stopped by an " + f.Fault.Error()
	}
	return "the firmware had a hard fault: " + f.Fault.Error()
}

func (f *HardFault) Unwrap() error { return f.Fault }

// StackOverflow is the failure of a board on which a task has used up its stack. A real board would run on, with
// whatever lay beyond that overwritten.
type StackOverflow struct{ Task string }

func (o *StackOverflow) Error() string {
	return fmt.Sprintf("the firmware overflowed the stack of its task %q", o.Task)
}

// ErrHang is the failure of firmware that has stopped looking after its radio.
var ErrHang = errors.New("the firmware hangs")

const (
	// hangTime is how long firmware may leave its radio alone. MeshCore measures the noise every 2 s.
	hangTime = 8 * time.Second
	// taskSearchPeriod is how often RAM is searched for new tasks.
	taskSearchPeriod = time.Second
)

// watch is what is known of the firmware's health.
type watch struct {
	tasks      []task
	searchedAt time.Duration
	// excusedAt is the last time at which the firmware had a reason to leave its radio alone.
	excusedAt time.Duration
}

// examine returns why the board, which has run until now, cannot go on. stopped is the chip's error, or nil.
// An overflow comes first, since it is the cause of whatever follows it.
func (n *Node) examine(now time.Duration, stopped error) error {
	memory := ram(n.chip.RAM())
	if stopped != nil || now-n.searchedAt >= taskSearchPeriod {
		n.tasks, n.searchedAt = memory.tasks(), now
	}
	for _, t := range n.tasks {
		if memory.overflowed(t) {
			return &StackOverflow{Task: memory.name(t)}
		}
	}
	if fault, ok := errors.AsType[*cortexm.Fault](stopped); ok {
		return &HardFault{fault}
	}
	if errors.Is(stopped, nrf52840.ErrSystemOff) {
		return nodes.ErrSwitchedOff
	}
	if stopped != nil {
		return fmt.Errorf("the firmware %w", stopped)
	}
	if n.sending || n.chip.Asleep() && n.circuit.radio.Listening() {
		n.excusedAt = now
	}
	if now >= n.hangsAt() {
		return fmt.Errorf("%w: it has left its radio alone for %v (%s)", ErrHang, hangTime, n.chip.Place())
	}
	return nil
}

func (n *Node) hangsAt() time.Duration {
	return max(n.circuit.usedAt, n.excusedAt, n.storage.busyUntil()) + hangTime
}
