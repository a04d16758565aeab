package roster

import (
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// getsMessages reports whether the node takes messages from the simulated air.
func (n *Node) getsMessages() bool {
	return n.spec.SimulatedAir && (n.spec.GetRole() == pb.Role_ROLE_COMPANION || n.spec.GetRole() == pb.Role_ROLE_ROOM)
}

// audience returns how many nodes a message is meant for.
func (r *Roster) audience(sent nodes.Message) int {
	if sent.To != "" {
		if to := r.byName[sent.To]; to != nil && to.getsMessages() {
			return 1
		}
		return 0
	}
	const everyone = ""
	if r.audiences == nil {
		r.audiences = map[string]int{}
		for _, n := range r.present {
			if n.getsMessages() && n.spec.GetRole() == pb.Role_ROLE_COMPANION {
				r.audiences[everyone]++
				for _, c := range n.spec.GetChannels() {
					r.audiences[c.GetName()]++
				}
			}
		}
	}
	n, named := r.audiences[sent.Channel]
	if !named {
		n = r.audiences[everyone]
	}
	return max(n-1, 0)
}
