package check

import (
	"slices"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Reply returns the check that a node has reported a message which one of the senders, or anyone if there are none,
// sent after the question: the message with that id, which was asked at that time.
func Reply(node int32, name string, senders []string, question uint64, asked time.Duration) *Check {
	c := &messageCheck{MessageAssertion: &pb.MessageAssertion{To: name}, to: node, since: asked, reported: true}
	c.only = func(m *tally.Message) bool {
		mayReply := m.From != name && (len(senders) == 0 || slices.Contains(senders, m.From))
		return mayReply && m.ID > question && (m.To == "" || m.To == name || len(m.Arrivals) > 0)
	}
	return c.check()
}
