package driver

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// texts follows the node's text messages, whether the app or the bench sends them.
type texts struct {
	// untaken has been written to the node, and unacked has been queued by it. Both are oldest first.
	untaken, unacked []*mt.MeshPacket
	// textAllowed is when the firmware will next take a text.
	textAllowed time.Duration
	// limitEnds is the end of the pause as the firmware counts it, from when it took the last text.
	limitEnds time.Duration
}

const maxFollowed = 256

// Send waits for the bench's earlier requests if it does not know the channel, since one of them may join it.
func (d *driver) Send(m nodes.Outgoing, done func(key string, err error)) {
	if _, err := d.view.slot(m.Channel); err == nil || len(d.waiting) == 0 {
		d.send(m, done)
		return
	}
	d.submit(&request{}, answerWithin, func(err error) {
		if err != nil {
			done("", err)
		} else {
			d.send(m, done)
		}
	})
}

func (d *driver) send(m nodes.Outgoing, done func(key string, err error)) {
	to, slot, err := d.address(m)
	switch {
	case err != nil:
	case m.ClockOffset != 0:
		err = apierr.Unsupported.Errorf("a Meshtastic message carries no time, so it takes no clock_offset; " +
			"its receiver dates it, whose clock the fault clock_offset moves")
	case m.Text == "" || !utf8.ValidString(m.Text):
		err = apierr.Invalid.Errorf("a message needs text, in UTF-8")
	case len(m.Text) > wire.MaxText(to):
		err = apierr.Invalid.Errorf(
			"the text has %d bytes, and this Meshtastic message holds %d",
			len(m.Text),
			wire.MaxText(to),
		)
	}
	if err != nil {
		done("", err)
		return
	}
	p := d.packet(to, slot, &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte(m.Text)})
	p.WantAck = true
	d.transmit(p, func(err error) { done(wire.MessageKey(d.view.num(), p.Id), err) })
}

// transmit has the node queue a packet for the air.
func (d *driver) transmit(p *mt.MeshPacket, done func(error)) {
	r := &request{
		text:  p.GetDecoded().GetPortnum() == mt.Port_PORT_TEXT,
		build: func() ([]*mt.MeshPacket, error) { return []*mt.MeshPacket{p}, nil },
	}
	d.submit(r, 30*time.Second+time.Duration(len(d.waiting))*wire.TextPause, done)
}

func (d *driver) address(m nodes.Outgoing) (to, slot uint32, err error) {
	if m.To == "" {
		slot, err = d.view.slot(m.Channel)
		return wire.Broadcast, slot, err
	}
	to, err = d.find(m.To)
	if to == d.view.num() {
		err = apierr.Invalid.Errorf("%s cannot send a message to itself", d.spec.Name)
	}
	return to, 0, err
}

func (d *driver) message(from uint32, p *mt.MeshPacket) nodes.Message {
	m := nodes.Message{
		Key: wire.MessageKey(from, p.Id), From: d.nameOf(from), Text: text.Valid(string(p.GetDecoded().GetPayload())),
	}
	if p.To == wire.Broadcast {
		m.Channel = d.view.channelName(p.Channel)
	} else {
		m.To = d.nameOf(p.To)
	}
	return m
}

func (d *driver) textOffered(p *mt.MeshPacket) {
	if p.GetDecoded().GetPortnum() != mt.Port_PORT_TEXT {
		return
	}
	if now := d.host.Now(); now >= d.textAllowed {
		d.textAllowed = now + wire.TextPause
		if !d.spec.Modelled {
			d.textAllowed += wire.TextPause / 4 // it reads its UART when it gets to it
		}
	}
	if cmp.Or(p.To, d.view.num()) != d.view.num() {
		d.untaken = follow(d.untaken, p)
	}
}

func follow(list []*mt.MeshPacket, p *mt.MeshPacket) []*mt.MeshPacket {
	return append(list[max(0, len(list)+1-maxFollowed):], p)
}

// pull takes the packet with that id out of a list, and returns it or nil.
func pull(list *[]*mt.MeshPacket, id uint32) *mt.MeshPacket {
	i := slices.IndexFunc(*list, func(p *mt.MeshPacket) bool { return p.Id == id })
	if i < 0 {
		return nil
	}
	p := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return p
}

// textTaken reports a text as sent, unless a refusal comes with the queue status.
func (d *driver) textTaken(status *mt.QueueStatus) {
	id := status.MeshPacketId
	if id == 0 {
		return
	}
	p := pull(&d.untaken, id)
	if p == nil {
		p = pull(&d.untaken, 0) // the app left the id to the node
	}
	if p == nil || d.overLimit() || status.Res != 0 {
		return
	}
	p.Id = id
	d.unacked = follow(d.unacked, p)
	d.host.After(0, func() {
		if slices.Contains(d.unacked, p) {
			m := d.message(d.view.num(), p)
			m.Address, m.WantsAck = d.addressOf(p), p.WantAck
			d.host.Sent(m)
		}
	})
}

// overLimit reports whether the text that the firmware has just taken came too soon after the last, and was dropped.
// Its queue status does not say so, and most apps get no NAK.
func (d *driver) overLimit() bool {
	if !d.spec.SimulatedTime {
		return false // its clock is not ours
	}
	now := d.host.Now()
	if now < d.limitEnds {
		return true
	}
	d.limitEnds = now + wire.TextPause
	return false
}

// observe reports what a packet from the node says of messages.
func (d *driver) observe(p *mt.MeshPacket) {
	data, me := p.GetDecoded(), d.view.num()
	if p.From != me {
		d.Saw(p)
	}
	if data.GetPortnum() == mt.Port_PORT_TEXT && p.From != me && d.companion() {
		m := d.message(p.From, p)
		m.Hops = d.hopsOf(p)
		d.host.Received(m)
	}
	routing := wire.Payload[mt.Routing](data, mt.Port_PORT_ROUTING)
	if routing == nil {
		return
	}
	i := slices.IndexFunc(d.unacked, func(sent *mt.MeshPacket) bool { return sent.Id == data.RequestId })
	switch reason := routing.GetErrorReason(); {
	case i < 0:
	case reason == mt.Reason_REASON_RATE_LIMIT_EXCEEDED:
		pull(&d.unacked, data.RequestId)
	case reason != mt.Reason_REASON_NONE:
		d.host.Log(fmt.Sprintf("message %08x failed: %v", data.RequestId, refusal(p)))
	case p.From == d.unacked[i].To || d.unacked[i].To == wire.Broadcast:
		// Hearing it relayed is all that a channel's message gets, and not enough for a direct one.
		pull(&d.unacked, data.RequestId)
		d.host.Acked(wire.MessageKey(me, data.RequestId))
	}
}
