package roster

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// stackInterval is how old the metrics' figures for a stack may be. Everything else reads them anew.
const stackInterval = time.Second

// headroom is the least that each task has left of its stack, through its node's restarts.
// Any goroutine may read it.
type headroom struct {
	mu     sync.Mutex
	byNode map[int32]map[string]int
}

func (h *headroom) lower(node int32, stacks []nodes.Stack) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byNode[node] == nil {
		h.byNode[node] = map[string]int{}
	}
	for _, s := range stacks {
		if least, known := h.byNode[node][s.Task]; !known || s.Unused < least {
			h.byNode[node][s.Task] = s.Unused
		}
	}
}

func (h *headroom) of(node int32) (stacks []*pb.TaskStack) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, task := range slices.Sorted(maps.Keys(h.byNode[node])) {
		stacks = append(stacks, &pb.TaskStack{Task: task, HeadroomBytes: uint32(h.byNode[node][task])})
	}
	return stacks
}

// Headroom returns the unused bytes of each task's stack by node, as of a moment ago. Any goroutine may call it.
func (r *Roster) Headroom() map[int32]map[string]int {
	r.headroom.mu.Lock()
	defer r.headroom.mu.Unlock()
	copied := map[int32]map[string]int{}
	for node, tasks := range r.headroom.byNode {
		copied[node] = maps.Clone(tasks)
	}
	return copied
}

// Stacks returns the least that each task of a node has left of its stack, also once the node is removed.
// Only a board has any.
func (r *Roster) Stacks(node int32) []*pb.TaskStack {
	r.nodes[node].readStacks()
	return r.headroom.of(node)
}

func (n *Node) readStacks() {
	if device, ok := n.device.(nodes.Multitasker); ok && n.life == On {
		n.roster.headroom.lower(n.ID(), device.Stacks())
	}
}

// watchStacks reads them until the node stops.
func (n *Node) watchStacks() {
	if _, ok := n.device.(nodes.Multitasker); ok {
		n.readStacks()
		n.nextReading = n.roster.World.After(stackInterval, n.watchStacks)
	}
}
