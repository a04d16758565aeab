package driver

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

var (
	_ nodes.Breakable = (*companion)(nil)
	_ nodes.Breakable = (*console)(nil)
)

// LosesClock implements nodes.ClockLoser.
func (*companion) LosesClock() {}

// breaking starts a call that changes the node, or fails it and returns nil.
func (n *node) breaking(done func(error)) *call {
	if !n.spec.Provisioned {
		done(
			apierr.Unsupported.Errorf("%s is a real radio, whose clock and contacts the bench leaves alone", n.spec.GetName()),
		)
		return nil
	}
	return n.begin(3*patience, func(_ string, err error) { done(err) })
}

// shifted returns a time moved forward, or fails the call.
func shifted(call *call, seconds uint32, by time.Duration) (uint32, bool) {
	later := int64(seconds) + int64(by/time.Second)
	if by < time.Second || later > math.MaxUint32 {
		call.fail(apierr.Invalid.Errorf("a MeshCore clock moves only forward, by a second or more, and no further than 2106"))
	}
	return uint32(later), !call.Ended()
}

func (c *companion) ShiftClock(by time.Duration, done func(error)) {
	if call := c.breaking(done); call != nil {
		c.clock.shifted += by
		epoch := c.host.Date().Add(-c.host.Now())
		c.command(call, getTime, func(reply []byte) {
			later, ok := shifted(call, wire.NewReader(reply[1:]).U32(), by)
			if !ok {
				return
			}
			c.markShifted()
			if !c.clock.lost && !c.host.Date().Add(-c.host.Now()).Equal(epoch) {
				call.answer("") // the date has leapt meanwhile, and FollowDate has added the shift
				return
			}
			c.command(call, timeCommand(later), func([]byte) { call.answer("") })
		})
	}
}

func (c *console) ShiftClock(by time.Duration, done func(error)) {
	call := c.breaking(done)
	if call == nil {
		return
	}
	if later, ok := shifted(call, c.clock.at(c.host.Date()), by); ok {
		c.clock.shifted += by
		line := fmt.Sprint("time ", later)
		c.Type(line, patience, func(reply string, err error) {
			if err == nil && !accepted(reply) {
				err = apierr.State.Errorf("%s answered %q with %q", c.spec.GetName(), line, reply)
			}
			call.End(err)
		})
	}
}

func (c *console) FillContacts(_ int, done func(error)) {
	done(apierr.Unsupported.Errorf("%s is a %v, and only a companion has contacts", c.spec.GetName(), c.kind))
}

func (c *companion) FillContacts(count int, done func(error)) {
	call := c.breaking(done)
	if call == nil {
		return
	}
	if count > c.capacity() {
		call.fail(
			apierr.Limit.Errorf(
				"the table of %s holds %d contacts, not %d; a built-in node takes max_contacts",
				c.spec.GetName(),
				c.capacity(),
				count,
			),
		)
		return
	}
	c.submit(&request{exchange: ask(getContacts), call: call, done: func(replies [][]byte) {
		have, missing := contactsIn(replies), count
		if count == 0 {
			missing = max(c.capacity(), c.device.MaxContacts)
		}
		missing -= len(have)
		var commands [][]byte
		for len(commands) < missing {
			c.madeUp++
			id, name := c.madeUpNode("Contact", c.madeUp)
			if !slices.ContainsFunc(have, func(old wire.Contact) bool { return old.Key == id.Public }) {
				stamp := c.clock.at(c.host.Date()) - 1
				contact := wire.Contact{
					Key:        id.Public,
					Type:       wire.NodeCompanion,
					PathLen:    wire.NoPath,
					Name:       name,
					LastAdvert: stamp,
					Modified:   stamp,
				}
				commands = append(commands, putContact(contact))
			}
		}
		if len(commands) == 0 {
			call.answer("")
			return
		}
		c.markMadeUp()
		// The only refusal is that the table is full, which is the aim.
		c.submit(&request{exchange: ask(commands...), call: call, done: func([][]byte) { call.answer("") }})
	}})
}

func (n *node) madeUpNode(kind string, number int) (wire.Identity, string) {
	name := fmt.Sprint(kind, " ", number)
	id, _ := wire.NodeIdentity(n.mesh.seed, "\x00"+name, "") // fails only on a key that is given
	return id, name
}

// Stranger returns an advert for those in range only, which no node passes on.
func (n *node) Stranger(number int) []byte {
	n.markMadeUp()
	id, name := n.madeUpNode("Stranger", number)
	data := wire.AdvertData{Type: wire.NodeCompanion, Name: name}.Encode()
	return wire.Packet{
		Route:   wire.RouteDirect,
		Type:    wire.TypeAdvert,
		Payload: wire.SignAdvert(&id, uint32(n.host.Date().Unix()), data),
	}.Encode()
}

// Backlog returns a message on the node's first channel, which takes no contact and draws no ACK.
func (c *companion) Backlog(number int) []byte {
	return c.backlog(append(slices.Clip(c.channels), publicChannel)[0].Key, number)
}

// Backlog returns a message that the node ignores, as it has no queue.
func (c *console) Backlog(number int) []byte { return c.backlog(wire.PublicChannelKey, number) }

func (n *node) backlog(key wire.ChannelKey, number int) []byte {
	text := wire.Text{Timestamp: uint32(n.host.Date().Unix()), Text: fmt.Sprint("Stranger: backlog ", number)}
	return wire.Packet{
		Route:   wire.RouteDirect,
		Type:    wire.TypeGroupText,
		Payload: wire.SealGroup(key, text.Encode()),
	}.Encode()
}
