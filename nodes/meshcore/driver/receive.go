package driver

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/internal/recent"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// mailbox is a companion's messages in both directions.
type mailbox struct {
	lastStamp uint32
	unacked   []awaitedAck
	// heard has the packets that a served node may yet queue for its app, oldest first.
	heard []hearing
	// spent has the packets that it will not: its own, and those that it has queued.
	spent recent.Map[uint64, struct{}]
	// inbox is the node's queue for its app, oldest first, and taken has the keys of what has left it for the app.
	inbox []queued
	taken recent.Map[string, struct{}]
	// directHops has the hops of the last direct text from a sender with that hash.
	directHops map[byte]int
}

type hearing struct {
	*wire.Parsed
	at time.Duration
}

func newMailbox() mailbox {
	return mailbox{spent: recent.Map[uint64, struct{}]{Limit: 64}, taken: recent.Map[string, struct{}]{Limit: 256}}
}

var syncNext = wire.CmdSyncNextMessage.Frame()

// longestRxDelay is the longest that the firmware holds a packet before it looks at it.
const longestRxDelay = 33 * time.Second

func (c *companion) Heard(packet *engine.Packet) {
	p := wire.Read(packet)
	if p == nil {
		return
	}
	c.noteHops(p)
	if !c.served || c.spent.Has(p.ID) || !c.textFor(p) && c.channelOf(p) == nil {
		return
	}
	now := c.host.Now()
	c.heard = slices.DeleteFunc(c.heard, func(h hearing) bool { return h.ID == p.ID || now-h.at > longestRxDelay })
	c.heard = append(c.heard, hearing{p, now})
}

// channelOf returns the channel of the node's that a packet is on, or nil.
func (c *companion) channelOf(p *wire.Parsed) *wire.Channel {
	if p.Type != wire.TypeGroupText && p.Type != wire.TypeGroupData || !arrived(p) {
		return nil
	}
	for i, channel := range c.channels {
		if len(p.Payload) == 0 || p.Payload[0] != channel.Key.Hash() {
			continue
		}
		if _, ok := p.Open(channel.Key.Secret()); ok {
			return &c.channels[i]
		}
	}
	return nil
}

func (c *companion) Transmitted(packet *engine.Packet) {
	if p := wire.Read(packet); p != nil {
		c.transmitted(p)
		if c.served && (!p.Route.Flood() || p.Path.Hops() == 0) {
			c.spent.Put(p.ID, struct{}{})
		}
	}
}

// messageWaiting follows the push by which the node announces a message. Unless the queue is the app's, the bench
// takes the message. If it is, the message is the last that the node has heard.
func (c *companion) messageWaiting() {
	if c.served {
		c.enqueue(c.lastHeard())
		return
	}
	c.enqueue(queued{})
	c.takeMessage()
}

// lastHeard takes the newest of the packets that the node may queue, and reads it.
func (c *companion) lastHeard() (entry queued) {
	if len(c.heard) == 0 {
		return entry
	}
	p := c.heard[len(c.heard)-1].Parsed
	c.heard = c.heard[:len(c.heard)-1]
	c.spent.Put(p.ID, struct{}{})
	in := wire.Incoming{PathLen: pathLenOf(p)}
	switch channel := c.channelOf(p); {
	case p.Type == wire.TypeText:
		if text, peer := c.openText(p, c.mesh.byHash[p.Payload[1]]); peer != nil {
			in.From, in.Text = peer.listed.Prefix(), text
			entry.Message = c.read(in)
		}
	case p.Type == wire.TypeGroupText && channel != nil:
		plain, _ := p.Open(channel.Key.Secret())
		in.Text, in.OnChannel = wire.ParseText(plain)
		in.Slot = channel.Slot
		entry.Message = c.read(in)
	}
	entry.onChannel = p.Type != wire.TypeText
	return entry
}

func (c *companion) takeMessage() {
	r := &request{exchange: ask(syncNext), unserved: true}
	if !c.spec.Provisioned { // whose queue may hold older messages
		r.done = func(replies [][]byte) {
			if !is(replies[0], wire.RespNoMoreMessages) && !is(replies[0], wire.RespErr) {
				c.takeMessage()
			}
		}
	}
	c.submit(r)
}

// take reports a message that the node has handed over.
func (c *companion) take(in wire.Incoming) {
	if m := c.read(in); m.Key != "" {
		c.host.Received(m)
	}
}

// read follows a text that has reached the node, and returns it. It has no Key if it is no message.
func (c *companion) read(in wire.Incoming) (m nodes.Message) {
	switch {
	case in.OnChannel:
		m = c.channelMessage(in)
	case in.Type == wire.TextCommand:
		c.answerText(in)
		return m
	case in.Type == wire.TextCLICommand: // an order, and no message
		return m
	case in.Type == wire.TextSigned:
		c.join(in.From)
		m = nodes.Message{
			Key:     c.mesh.postKey(in.From, in.Text),
			From:    c.nameOf(in.Author[:]),
			Channel: c.nameOf(in.From[:]),
			Text:    in.Text.Text,
		}
	default:
		m = nodes.Message{
			Key:  wire.DirectKey(in.From, c.self.Public.Prefix(), in.Text),
			From: c.nameOf(in.From[:]),
			To:   c.spec.GetName(),
			Text: in.Text.Text,
		}
	}
	m.Text, m.Hops = wire.Readable(m.Text), c.hopsOf(in)
	return m
}

func (c *companion) channelMessage(in wire.Incoming) nodes.Message {
	channel := c.channelAt(in.Slot)
	m := nodes.Message{Key: wire.MessageKey(channel.Key[:], in.Text), Channel: wire.Readable(channel.Name)}
	m.From, m.Text = wire.SplitSender(in.Text.Text)
	if name, ok := c.mesh.senders.Get(m.Key); ok {
		m.From = name
	}
	m.From = wire.Readable(m.From)
	return m
}
