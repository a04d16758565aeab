package check

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/tally"
)

// byDiscard judges a message that the node in question lost before its app took it, and reports false of any other.
// That is no arrival, whatever the node acknowledged; nor does it show that the mesh keeps the message from the node.
func (c *messageCheck) byDiscard(m *tally.Message, run Run) (finding, bool) {
	i := slices.IndexFunc(m.Discards, func(d tally.Discard) bool { return c.to == event.NoNode || d.Node == c.to })
	if i < 0 {
		return finding{}, false
	}
	d := m.Discards[i]
	detail := fmt.Sprintf("sent at %v and reached %s, which discarded it at %v: %s",
		brief(m.SentAt), run.Nodes[d.Node].Name, brief(d.At), nodes.Words(d.Why))
	if c.Never {
		return finding{inconclusive("%s", detail), outOfBounds}, true
	}
	return finding{verdict(false, "%s", detail), outOfBounds}, true
}
