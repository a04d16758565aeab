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
	byNode map[string]map[string]int
}

func (h *headroom) lower(node string, stacks []nodes.Stack) {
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

func (h *headroom) of(node string) (stacks []*pb.TaskStack) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, task := range slices.Sorted(maps.Keys(h.byNode[node])) {
		stacks = append(stacks, &pb.TaskStack{Task: task, HeadroomBytes: uint32(h.byNode[node][task])})
	}
	return stacks
}

func (h *headroom) forget(node string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byNode, node)
}

// Headroom returns the unused bytes of each task's stack by node, as of a moment ago. Any goroutine may call it.
func (r *Roster) Headroom() map[string]map[string]int {
	r.headroom.mu.Lock()
	defer r.headroom.mu.Unlock()
	copied := map[string]map[string]int{}
	for node, tasks := range r.headroom.byNode {
		copied[node] = maps.Clone(tasks)
	}
	return copied
}

// Stacks returns the least that each of the node's tasks has left of its stack. Only a board has any.
func (n *Node) Stacks() []*pb.TaskStack {
	if _, ok := n.device.(nodes.Multitasker); !ok {
		return nil
	}
	n.readStacks()
	return n.roster.headroom.of(n.Name())
}

func (n *Node) readStacks() {
	if device, ok := n.device.(nodes.Multitasker); ok && n.life == On {
		n.roster.headroom.lower(n.Name(), device.Stacks())
	}
}

// watchStacks reads them until the node stops.
func (n *Node) watchStacks() {
	if _, ok := n.device.(nodes.Multitasker); ok {
		n.readStacks()
		n.nextReading = n.roster.World.After(stackInterval, n.watchStacks)
	}
}
