package board

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/cortexm"
)

// Where a FreeRTOS task's control block has its fields. An image has no symbols, but the block has two list items that
// each point back at it, and so can be found.
const (
	savedPointerField = 0
	stateOwnerField   = 16
	eventOwnerField   = 36
	stackField        = 48
	nameField         = 52
	nameSize          = 8
	controlBlockSize  = nameField + nameSize
)

// stackFill is what FreeRTOS fills a new stack with.
const stackFill = 0xA5

// task is the offset of a control block in RAM.
type task uint32

type ram []byte

func (r ram) field(t task, offset task) uint32 { return binary.LittleEndian.Uint32(r[t+offset:]) }

func (r ram) isTask(t task) bool {
	address := cortexm.RAMBase + uint32(t)
	return r.field(t, stateOwnerField) == address && r.field(t, eventOwnerField) == address &&
		r.field(t, stackField)-cortexm.RAMBase < uint32(len(r))
}

func (r ram) tasks() (tasks []task) {
	for t := task(0); int(t)+controlBlockSize <= len(r); t += 4 {
		if r.isTask(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (r ram) name(t task) string {
	name, _, _ := bytes.Cut(r[t+nameField:][:nameSize], []byte{0})
	return strings.TrimSpace(strings.ToValidUTF8(string(name), "?"))
}

// stack returns RAM from the far end of a task's stack, which grows downward.
func (r ram) stack(t task) []byte { return r[r.field(t, stackField)-cortexm.RAMBase:] }

func (r ram) unused(t task) int {
	return max(slices.IndexFunc(r.stack(t), func(b byte) bool { return b != stackFill }), 0) &^ 3
}

// overflowed reports whether a task has written to the last word of its stack, or was switched out beyond it.
func (r ram) overflowed(t task) bool {
	if !r.isTask(t) {
		return false
	}
	beyond := r.field(t, savedPointerField) < r.field(t, stackField)
	return beyond || !bytes.HasPrefix(r.stack(t), []byte{stackFill, stackFill, stackFill, stackFill})
}

// Stacks implements nodes.Multitasker.
func (n *Node) Stacks() (stacks []nodes.Stack) {
	if n.life == nil {
		return n.lastStacks
	}
	memory := ram(n.chip.RAM())
	for _, t := range memory.tasks() {
		stacks = append(stacks, nodes.Stack{Task: memory.name(t), Unused: memory.unused(t)})
	}
	slices.SortStableFunc(stacks, func(a, b nodes.Stack) int { return strings.Compare(a.Task, b.Task) })
	return stacks
}
