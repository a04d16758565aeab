package companion

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// inbox holds messages until the app asks for them, as frames in the format of the time when they came.
type inbox struct {
	frames  []reply
	limit   int
	version byte
}

func fromChannel(frame reply) bool {
	code := mc.Code(frame[0])
	return code == mc.RespChannelMsgRecv || code == mc.RespChannelMsgRecvV3 || code == mc.RespChannelDataRecv
}

var messageWaiting = mc.PushMsgWaiting.Frame()

// queue makes room in a full inbox by dropping its oldest channel message. If it has none, the new message is lost.
func (c *companion) queue(frame reply) {
	in := &c.inbox
	if len(in.frames) >= in.limit {
		if i := slices.IndexFunc(in.frames, fromChannel); i >= 0 {
			in.frames = slices.Delete(in.frames, i, i+1)
		}
	}
	if len(in.frames) < in.limit {
		in.frames = append(in.frames, frame)
	} else {
		c.Decline(nodes.InboxFull)
	}
	copy(c.last[:], frame)
	c.push(messageWaiting)
}

func (c *companion) queueText(a core.Arrival, m mc.Incoming) {
	m.SNR, m.PathLen = a.SNR, floodedPath(a)
	c.queue(m.Encode(c.inbox.version))
}

func floodedPath(a core.Arrival) byte {
	if a.Route.Flood() {
		return a.Path.LengthByte()
	}
	return mc.NoPath
}

func (c *companion) nextMessage(*request) reply {
	in := &c.inbox
	if len(in.frames) == 0 {
		return mc.RespNoMoreMessages.Frame()
	}
	frame := in.frames[0]
	in.frames = slices.Delete(in.frames, 0, 1)
	return frame
}

// sendText stamps a command with the node's own clock, and awaits no ACK for it.
func (c *companion) sendText(r *request) reply {
	m, _ := mc.ParseOutgoing(r.frame)
	slot, limit := c.contacts.find(m.To[:]), mc.MaxText
	switch {
	case slot < 0:
		return refuse(mc.ErrNotFound)
	case m.Type == mc.TextCommand:
		m.Timestamp, m.Attempt = c.Stamp(), m.Attempt&3
	case m.Type != mc.TextPlain:
		return unsupported
	case m.Attempt > 3:
		limit -= 2
	}
	var ack uint32
	if m.Type == mc.TextPlain {
		ack = m.Ack(c.Self.Public)
	}
	if len(m.Text.Text) > limit {
		return refuse(mc.ErrTableFull)
	}
	answer, sent := c.sendTo(c.contacts.slots[slot], mc.TypeText, m.Text.Encode(), ack)
	if sent && ack != 0 {
		w := &c.awaited
		w.acks[w.nextAck] = awaitedAck{code: ack, sentAt: c.Now(), used: true}
		w.nextAck = (w.nextAck + 1) % len(w.acks)
	}
	return answer
}

// sendTo sends a contact some plaintext, and returns the reply that tells the app what to await and for how long.
func (c *companion) sendTo(to *contact, t mc.Type, plain []byte, tag uint32) (reply, bool) {
	payload, way := c.Seal(t, to.Key, plain), c.wayTo(to)
	if !c.Send(t, payload, way, 0) {
		return refuse(mc.ErrTableFull), false
	}
	airtime := c.Airtime(6 + len(payload)) // with transport codes and no path, whichever way it goes
	timeout := directTimeout(airtime, int(to.PathLen))
	if way.Floods() {
		timeout = uint32(baseTimeout + 16*airtime)
	}
	return mc.Sent{Flood: way.Floods(), Tag: tag, TimeoutMS: timeout}.Encode(), true
}

const baseTimeout = 500

func directTimeout(airtime core.Millis, hops int) uint32 {
	return uint32(baseTimeout + (6*airtime+250)*core.Millis(hops&63+1))
}

func (c *companion) onText(a core.Arrival, slot int, plain []byte) {
	text, _ := mc.ParseText(plain)
	if text.Type > mc.TextSigned {
		c.Decline(nodes.Unsupported)
		return
	}
	from := c.contacts.edit(slot)
	c.queueText(a, mc.Incoming{From: from.Key.Prefix(), Text: text})
	switch text.Type {
	case mc.TextPlain:
		from.Modified = c.Date()
		// The byte after the text's end is the attempt in full. With a random one, it makes each ACK a new packet.
		after := mc.NewReader(plain[5+len(text.Text):]).Bytes(2)[1]
		c.acknowledge(a, from, c.AppendRandom(append(core.Uint32s(nil, text.Ack(from.Key)), after), 1))
	case mc.TextSigned:
		from.Modified, from.Since = c.Date(), max(from.Since, text.Timestamp)
		c.contactsChanged()
		c.acknowledge(a, from, core.Uint32s(nil, text.Ack(c.Self.Public)))
	case mc.TextCommand:
		if a.Route.Flood() {
			c.ReturnPath(from.Key, mc.ReturnedPath{Path: a.Path}, c.flood(), 0)
		}
	}
}

func (c *companion) acknowledge(a core.Arrival, to *contact, ack []byte) {
	if a.Route.Flood() {
		c.ReturnPath(to.Key, mc.ReturnedPath{Path: a.Path, ExtraType: mc.TypeAck, Extra: ack}, c.flood(), core.AckDelay)
	} else {
		c.Acknowledge(ack, c.wayTo(to))
	}
}

type awaitedAck struct {
	code   uint32
	used   bool
	sentAt core.Millis
}

// onAck reports whether the ACK was for this node. One of zeros matches a free slot, as in the firmware.
func (c *companion) onAck(payload []byte) bool {
	code, whole := mc.ParseAck(payload)
	for i := range c.awaited.acks {
		if ack := &c.awaited.acks[i]; whole && ack.code == code {
			ack.code = 0
			c.push(core.Uint32s(mc.PushSendConfirmed.Frame(), code, uint32(c.Now()-ack.sentAt)))
			return ack.used
		}
	}
	return false
}
