package driver

import (
	"cmp"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// maxPost is the longest text that a room keeps whole.
const maxPost = 150

// awaitedAck is a message that the node has sent and not seen acknowledged.
type awaitedAck struct {
	code uint32
	key  string
}

// maxUnacked is more than the firmware waits for at once.
const maxUnacked = 16

// Send tries once. If a learnt path brings no ACK it is forgotten, as apps do, so that the next message floods.
func (c *companion) Send(m nodes.Outgoing, done func(string, error)) {
	if call := c.begin(3*patience, done); call != nil {
		c.send(call, m, call.answer)
	}
}

func (c *companion) send(call *call, m nodes.Outgoing, then func(key string)) {
	if m.To == "" {
		c.withChannels(call, func() { c.sendOnChannel(call, m, then) })
		return
	}
	c.resolve(call, m.To, func(to wire.Contact) {
		longest := wire.MaxText
		if to.Type == wire.NodeRoom {
			longest = maxPost
		}
		if err := cmp.Or(checkText(m.Text, longest), c.checkOffset(m.ClockOffset)); err != nil {
			call.fail(err)
			return
		}
		out := wire.Outgoing{To: to.Key.Prefix(), Text: stamped(m, c.stampFor(to.Type))}
		c.command(call, out.Encode(), func(reply []byte) {
			if sent, ok := wire.ParseSent(reply); ok && !sent.Flood && c.spec.Provisioned {
				c.after(time.Duration(sent.TimeoutMS)*time.Millisecond, func() { c.dropStalePath(to.Key, sent.Tag) })
			}
			then(c.describe(out).Key)
		})
	})
}

func (c *companion) dropStalePath(key wire.PublicKey, code uint32) {
	if slices.ContainsFunc(c.unacked, func(a awaitedAck) bool { return a.code == code }) {
		c.submit(&request{exchange: ask(wire.CmdResetPath.Frame(key[:])), unserved: true})
	}
}

func (c *companion) sendOnChannel(call *call, m nodes.Outgoing, then func(key string)) {
	channel, err := c.findChannel(m.Channel)
	if err == nil {
		err = cmp.Or(checkText(m.Text, wire.MaxText-len(c.name+": ")), c.checkOffset(m.ClockOffset))
	}
	if err != nil {
		call.fail(err)
		return
	}
	out := wire.Outgoing{OnChannel: true, Slot: channel.Slot, Text: stamped(m, c.stamp())}
	c.command(call, out.Encode(), func([]byte) { then(c.describe(out).Key) })
}

func checkText(text string, longest int) error {
	switch {
	case text == "":
		return apierr.Invalid.Errorf("the text is empty")
	case strings.Contains(text, "\x00"):
		return apierr.Invalid.Errorf("the text has a NUL in it, at which MeshCore would cut it")
	case len(text) > longest:
		return apierr.Invalid.Errorf(
			"the text is %d bytes, but only %d fit in this message; send it in parts",
			len(text),
			longest,
		)
	}
	return nil
}

// checkOffset refuses an error of the app's clock that a message cannot carry.
func (c *companion) checkOffset(offset time.Duration) error {
	if offset%time.Second != 0 {
		return apierr.Invalid.Errorf("clock_offset is %v, but a message is stamped in whole seconds", offset)
	}
	if stamp := int64(c.clock.at(c.host.Date())) + int64(offset/time.Second); stamp < 0 || stamp > math.MaxUint32 {
		return apierr.Invalid.Errorf("clock_offset dates the message %s, but MeshCore's times run from 1970 to 2106",
			time.Unix(stamp, 0).UTC().Format(time.DateOnly))
	}
	return nil
}

// stamped returns the text of a message that an app sends when the node's clock reads now.
func stamped(m nodes.Outgoing, now uint32) wire.Text {
	return wire.Text{Timestamp: now + uint32(m.ClockOffset/time.Second), Text: m.Text}
}

// stamp returns a time for a message. Each is later than the last, or an equal text would count as a duplicate.
func (c *companion) stamp() uint32 {
	c.lastStamp = max(c.lastStamp+1, c.clock.at(c.host.Date()))
	return c.lastStamp
}

// stampFor is stamp for a direct message. A room drops a post that is no later than the sender's last login or request.
func (c *companion) stampFor(to wire.NodeType) uint32 {
	if to == wire.NodeCompanion {
		return c.stamp()
	}
	stamp := max(c.clock.at(c.host.Date()), c.clock.fresh)
	c.clock.stamped(stamp)
	return stamp
}

// findChannel takes a name, with or without its `#`, or a slot, or "" for the first.
func (c *companion) findChannel(name string) (wire.Channel, error) {
	for _, matches := range []func(wire.Channel) bool{
		func(ch wire.Channel) bool { return name == "" || ch.Name == name },
		func(ch wire.Channel) bool { return strconv.Itoa(int(ch.Slot)) == name },
		func(ch wire.Channel) bool { return strings.EqualFold(strings.TrimPrefix(ch.Name, "#"), name) },
	} {
		if i := slices.IndexFunc(c.channels, matches); i >= 0 {
			return c.channels[i], nil
		}
	}
	names := make([]string, len(c.channels))
	for i, channel := range c.channels {
		names[i] = channel.Name
	}
	return wire.Channel{}, apierr.NotFound.Errorf(
		"%s has no channel %q, only %q; add it to the node's `channels`, or `join` it",
		c.spec.GetName(),
		name,
		names,
	)
}

func (c *companion) channelAt(slot byte) wire.Channel {
	if i := slices.IndexFunc(c.channels, func(ch wire.Channel) bool { return ch.Slot == slot }); i >= 0 {
		return c.channels[i]
	}
	return wire.Channel{Slot: slot, Name: strconv.Itoa(int(slot))}
}

// resolve finds a recipient: a node of the session, or else a contact by its name or the start of its key.
func (c *companion) resolve(call *call, name string, then func(wire.Contact)) {
	switch peer := c.mesh.named(name); {
	case peer == c.node:
		call.fail(apierr.Invalid.Errorf("%s cannot send to itself", name))
		return
	case peer != nil && peer.listed != wire.PublicKey{}:
		then(wire.Contact{Key: peer.listed, Type: peer.kind})
		return
	case peer != nil && peer.spec.Provisioned:
		then(contactOf(peer, c.host.Date()))
		return
	}
	c.submit(&request{exchange: ask(getContacts), call: call, done: func(replies [][]byte) {
		if contact, err := c.pickContact(contactsIn(replies), name); err != nil {
			call.fail(err)
		} else {
			then(contact)
		}
	}})
}

func (c *companion) pickContact(contacts []wire.Contact, name string) (wire.Contact, error) {
	names := c.mesh.names()
	var found []wire.Contact
	for _, contact := range contacts {
		names = append(names, contact.Name)
		if contact.Name == name || len(name) >= 8 && strings.HasPrefix(contact.Key.String(), strings.ToLower(name)) {
			found = append(found, contact)
		}
	}
	switch len(found) {
	case 0:
		return wire.Contact{}, apierr.NotFound.Errorf(
			"%s has no contact %q%s",
			c.spec.GetName(),
			name,
			apierr.Suggest(name, slices.Values(names)),
		)
	case 1:
		return found[0], nil
	}
	return wire.Contact{}, apierr.Invalid.Errorf(
		"%s has %d contacts called %q; give the start of a key, such as %.12s",
		c.spec.GetName(),
		len(found),
		name,
		found[0].Key,
	)
}

// nameOf returns the name of the node or contact whose key starts with these bytes, or else the bytes in hex.
func (c *companion) nameOf(prefix []byte) string {
	if peer := c.mesh.withKey(prefix); peer != nil {
		return peer.spec.GetName()
	}
	for _, contact := range c.strangers {
		if slices.Equal(contact.Key[:len(prefix)], prefix) {
			return wire.Readable(contact.Name)
		}
	}
	return hex.EncodeToString(prefix)
}

// describe returns a message as its receivers will have it.
func (c *companion) describe(out wire.Outgoing) nodes.Message {
	m := nodes.Message{From: c.spec.GetName()}
	if out.OnChannel {
		channel, whole := c.channelAt(out.Slot), out.Text
		whole.Text = c.name + ": " + whole.Text
		whole.Text = whole.Text[:min(len(whole.Text), wire.MaxText)]
		out.Text.Text = whole.Text[len(c.name+": "):]
		m.Key, m.Channel = wire.MessageKey(channel.Key[:], whole), wire.Readable(channel.Name)
		m.Address = c.channelAddress(channel.Key)
	} else {
		m.Key, m.To = wire.DirectKey(c.self.Public.Prefix(), out.To, out.Text), c.nameOf(out.To[:])
		m.Address, m.WantsAck = c.nodeAddress(out.To), true
	}
	m.Text = wire.Readable(out.Text.Text)
	return m
}

// sent reports a message that the node has taken, from the app or the bench.
func (c *companion) sent(command, reply []byte) {
	out, ok := wire.ParseOutgoing(command)
	peer := c.mesh.withKey(out.To[:])
	if peer != nil && peer.kind != wire.NodeCompanion && !slices.Contains(peer.writers, c.node) {
		peer.writers = append(peer.writers, c.node)
	}
	if !ok || out.Type != wire.TextPlain {
		return
	}
	m := c.describe(out)
	if out.OnChannel {
		c.mesh.senders.Put(m.Key, m.From)
	} else {
		sent, _ := wire.ParseSent(reply)
		c.unacked = append(c.unacked[max(len(c.unacked)-maxUnacked, 0):], awaitedAck{sent.Tag, m.Key})
		if peer != nil && peer.kind == wire.NodeRoom {
			m.Kept = maxPosts
			if !peer.spec.SimulatedAir { // whose ACK cannot be seen on the air
				peer.room.hold(m.Key, c.self.Public, out.Text.Text)
			}
		}
	}
	c.host.Sent(m)
}

// confirmed reports the first ACK for any try of a message.
func (c *companion) confirmed(code uint32) {
	if i := slices.IndexFunc(c.unacked, func(a awaitedAck) bool { return a.code == code }); i >= 0 {
		key := c.unacked[i].key
		c.unacked = slices.DeleteFunc(c.unacked, func(a awaitedAck) bool { return a.key == key })
		c.host.Acked(key)
	}
}
