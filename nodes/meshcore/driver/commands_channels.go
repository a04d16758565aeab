package driver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

func checkJoin(arguments string) error {
	_, err := parseChannel(nodes.ParseChannel(arguments))
	return err
}

func (c *companion) typeJoin(call *call, arguments string) {
	channel, _ := parseChannel(nodes.ParseChannel(arguments)) // checkJoin has passed
	c.withChannels(call, func() {
		var free bool
		channel.Slot, free = c.slotFor(channel)
		if !free {
			call.fail(apierr.Limit.Errorf("%s has no room for more than %d channels; `leave` one",
				c.spec.GetName(), len(c.channels)))
			return
		}
		c.putChannel(call, channel)
	})
}

// slotFor returns the slot of the channel with that key, or else with that name, or else the first free one.
func (c *companion) slotFor(channel wire.Channel) (slot byte, found bool) {
	for _, matches := range []func(wire.Channel) bool{
		func(old wire.Channel) bool { return old.Key == channel.Key },
		func(old wire.Channel) bool { return old.Name == channel.Name },
	} {
		if i := slices.IndexFunc(c.channels, matches); i >= 0 {
			return c.channels[i].Slot, true
		}
	}
	for int(slot) < len(c.channels) && c.channels[slot].Slot == slot {
		slot++
	}
	return slot, int(slot) < c.device.MaxChannels
}

func (c *companion) typeLeave(call *call, name string) {
	c.withChannels(call, func() {
		channel, err := c.findChannel(strings.Trim(name, `" `))
		if err != nil {
			call.fail(err)
			return
		}
		c.putChannel(call, wire.Channel{Slot: channel.Slot})
	})
}

func (c *companion) putChannel(call *call, channel wire.Channel) {
	c.command(call, channel.Encode(byte(wire.CmdSetChannel)), func([]byte) { call.answer("OK") })
}

// withChannels calls then once the node has answered every change to its channels that the bench has asked for.
func (c *companion) withChannels(call *call, then func()) {
	setsChannel := func(r *request) bool { return r != nil && is(r.commands[0], wire.CmdSetChannel) }
	if setsChannel(c.current) || slices.ContainsFunc(c.queue, setsChannel) {
		c.command(call, getTime, func([]byte) { c.withChannels(call, then) })
	} else {
		then()
	}
}

func (c *companion) typeChannels(call *call, _ string) {
	c.withChannels(call, func() {
		lines := make([]string, len(c.channels))
		for i, channel := range c.channels {
			lines[i] = fmt.Sprintf("%d  %s", channel.Slot, wire.Readable(channel.Name))
		}
		call.answer(strings.Join(lines, "\n"))
	})
}
