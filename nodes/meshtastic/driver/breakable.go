package driver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/load"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// edit reads the node, and gives it the admin messages that follow from that. It leaves a real radio alone.
func (d *driver) edit(read uint32, messages func() ([]*mt.AdminMessage, error), done func(error)) {
	if !d.spec.Provisioned {
		done(apierr.Unsupported.Errorf("%s is a real radio, and the bench does not damage its state", d.spec.Name))
		return
	}
	var list []*mt.AdminMessage
	build := func() (_ []*mt.MeshPacket, err error) {
		list, err = messages()
		return d.nextAdmin(&list), err
	}
	var next func(error)
	next = func(err error) {
		if err != nil || len(list) == 0 {
			done(err)
			return
		}
		// One at a time, since the firmware drops what does not fit its queue of four.
		rest := func() ([]*mt.MeshPacket, error) { return d.nextAdmin(&list), nil }
		d.submit(&request{build: rest, answered: anyAnswer}, answerWithin, next)
	}
	d.submit(&request{read: read, build: build, answered: anyAnswer}, answerWithin, next)
}

func anyAnswer(*mt.MeshPacket) bool { return true }

// nextAdmin takes the first message off a list, and returns its packet, if there is one.
func (d *driver) nextAdmin(list *[]*mt.AdminMessage) []*mt.MeshPacket {
	if len(*list) == 0 {
		return nil
	}
	first := (*list)[0]
	*list = (*list)[1:]
	return []*mt.MeshPacket{d.adminPacket(first)}
}

func (d *driver) FillContacts(count int, done func(error)) {
	d.edit(everything, func() (messages []*mt.AdminMessage, err error) {
		if count > d.capacity() {
			return nil, apierr.Limit.Errorf("%s has room for %d other nodes; raise its max_contacts", d.spec.Name, d.capacity())
		}
		known := map[uint32]bool{}
		for _, info := range d.view.others {
			known[info.Num] = true
		}
		for n := 0; len(known) < cmp.Or(count, d.capacity()); n++ {
			num, user := load.Stranger(d.spec.Seed, fmt.Sprint("Contact ", n+1))
			if !known[num] {
				known[num] = true
				d.markMadeUp(num)
				messages = append(messages,
					&mt.AdminMessage{Verb: &mt.AdminMessage_AddContact{AddContact: &mt.SharedContact{NodeNum: num, User: user}}},
					&mt.AdminMessage{Verb: &mt.AdminMessage_RemoveFavoriteNode{RemoveFavoriteNode: num}})
			}
		}
		d.host.Keep()
		return messages, nil
	}, done)
}

func (d *driver) Stranger(n int) []byte {
	num, user := load.Stranger(d.spec.Seed, fmt.Sprint("Stranger ", n+1))
	return d.fromOutside(num, wire.Carry(mt.Port_PORT_NODEINFO, user))
}

func (d *driver) Backlog(n int) []byte {
	num, _ := load.Stranger(d.spec.Seed, "Stranger 1")
	return d.fromOutside(num, &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: fmt.Append(nil, "backlog ", n+1)})
}

// markMadeUp notes a node that the next session must forget, and reports whether it is new.
func (d *driver) markMadeUp(num uint32) bool {
	i, known := slices.BinarySearch(d.kept.MadeUp, num)
	if !known {
		d.kept.MadeUp = slices.Insert(d.kept.MadeUp, i, num)
	}
	return !known
}

// fromOutside returns a made-up node's broadcast.
func (d *driver) fromOutside(from uint32, data *mt.Data) []byte {
	if d.markMadeUp(from) {
		d.host.Keep()
	}
	return d.broadcastBy(from, data)
}

// broadcastBy returns a packet on the primary channel, as the node would hear it from another.
func (d *driver) broadcastBy(from uint32, data *mt.Data) []byte {
	channel := cmp.Or(d.view.channels()[d.view.primary()], wire.DefaultChannels[0])
	return unrelayed(channel, from, d.packet(0, 0, nil).Id, data)
}
