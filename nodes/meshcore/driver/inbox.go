package driver

import (
	"cmp"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// queued is an entry of a companion's queue for its app. The firmware announces a message whether or not it has
// kept it, so the driver follows the queue by the firmware's rule.
type queued struct {
	// Message has no Key if the entry is something else, or is not reported until the bench takes it.
	nodes.Message
	onChannel bool
}

func (c *companion) inboxSize() int {
	if c.spec.Modelled {
		return cmp.Or(int(c.spec.GetMaxQueuedMessages()), wire.UsualQueue)
	}
	return cmp.Or(wire.QuirksOf(c.spec).QueueSize, wire.UsualQueue)
}

// enqueue follows an entry that the node has announced. In a full queue it takes the place of the oldest that
// came on a channel, and without one it is lost.
func (c *companion) enqueue(entry queued) {
	if !c.spec.SimulatedAir { // whose messages count only when they are taken
		return
	}
	if len(c.inbox) >= c.inboxSize() {
		oldest := slices.IndexFunc(c.inbox, func(q queued) bool { return q.onChannel })
		if oldest < 0 {
			c.discard(entry, nodes.InboxFull)
			return
		}
		evicted := c.inbox[oldest]
		c.inbox = slices.Delete(c.inbox, oldest, oldest+1)
		c.discard(evicted, nodes.InboxFull)
	}
	c.inbox = append(c.inbox, entry)
	if entry.Key != "" {
		c.host.Received(entry.Message)
	}
}

// dequeue follows the node's reply to a request for its next message.
func (c *companion) dequeue(reply []byte) {
	if len(c.inbox) > 0 && !is(reply, wire.RespErr) && !is(reply, wire.RespNoMoreMessages) {
		c.taken.Put(c.inbox[0].Key, struct{}{})
		c.inbox = c.inbox[1:]
	}
}

// loseInbox follows a loss of power.
func (c *companion) loseInbox() {
	lost := c.inbox
	c.inbox = nil
	for _, entry := range lost {
		c.discard(entry, nodes.InboxLost)
	}
}

// discard reports an entry as lost, unless the app has had another try of the message, or still can.
func (c *companion) discard(entry queued, why nodes.Reason) {
	waits := slices.ContainsFunc(c.inbox, func(q queued) bool { return q.Key == entry.Key })
	if entry.Key != "" && !waits && !c.taken.Has(entry.Key) {
		c.host.Discarded(entry.Message, why)
	}
}
