package driver

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// join puts a channel in the slot of the one with its name, or else in the first that is free.
func join(d *driver, arguments string) (*mt.AdminMessage, error) {
	given := nodes.ParseChannel(arguments)
	psk, err := wire.ChannelKey(given.Name, given.Key)
	if err != nil {
		return nil, apierr.Invalid.Errorf("%w", err)
	}
	channels := d.view.channels()
	slot := slices.IndexFunc(channels[:], func(c *wire.Channel) bool { return c != nil && c.Name == given.Name })
	if slot < 0 {
		slot = slices.Index(channels[:], nil)
	}
	switch {
	case slot < 0:
		return nil, apierr.Limit.Errorf("%s has no room for more than %d channels; `leave` one",
			d.spec.Name, wire.MaxChannels)
	case slot != int(d.view.primary()):
		return setChannel(d, fmt.Sprint(slot, " ", cmp.Or(hex.EncodeToString(psk), "00"), " ", given.Name))
	case bytes.Equal(channels[slot].Key, wire.NewChannel(given.Name, psk).Key):
		return &mt.AdminMessage{Verb: &mt.AdminMessage_SetChannel{SetChannel: d.view.slots[slot]}}, nil
	}
	return nil, apierr.Invalid.Errorf("%s is the primary channel; change its key with `channel %d KEY`", given.Name, slot)
}

func leave(d *driver, name string) (*mt.AdminMessage, error) {
	slot, err := d.view.slot(strings.Trim(name, `"`))
	if err != nil {
		return nil, err
	}
	if slot == d.view.primary() {
		return nil, apierr.Invalid.Errorf("a Meshtastic node cannot leave its primary channel")
	}
	return setChannel(d, fmt.Sprint(slot, " off"))
}
