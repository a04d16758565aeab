package driver

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// settings returns what the fixture says of the companion, in the order in which it is applied.
func (s *companionSetup) settings() ([]setting, error) {
	var list []setting
	add := func(name string, command, undo []byte) {
		list = append(list, setting{Name: name, Value: command, Undo: undo, commands: [][]byte{command}})
	}
	add("name", meshcore.CmdSetAdvertName.Frame([]byte(meshcore.AirName(s.spec.GetName()))), nil)
	if s.placed() {
		position := meshcore.PositionOf(s.spec.GetLat(), s.spec.GetLon())
		add("position", position.Append(meshcore.CmdSetAdvertLatLon.Frame()), meshcore.CmdSetAdvertLatLon.Frame(make([]byte, 8)))
	}
	if scope := meshcore.ScopeName(s.spec.GetScope()); scope != "" {
		add("scope", scopeCommand(scope), scopeCommand(""))
	}
	add("radio", tuneCommand(meshcore.ParamsOf(radioOf(s.spec.Node)), 0), nil)
	add("tx", meshcore.CmdSetRadioTXPower.Frame([]byte{byte(powerOf(s.spec.Node))}), nil)
	channels, err := s.placeChannels()
	if err != nil {
		return nil, err
	}
	for _, channel := range channels {
		const code = byte(meshcore.CmdSetChannel)
		add("channel "+channel.Name, channel.Encode(code), meshcore.Channel{Slot: channel.Slot}.Encode(code))
	}
	return s.appendContacts(list)
}

func scopeCommand(name string) []byte {
	return meshcore.Scope{Name: name, Key: meshcore.RegionKeyOf(name)}.Encode(byte(meshcore.CmdSetDefaultFloodScope))
}

// placeChannels gives the fixture's channels their slots. On kept flash, one that was there stays where
// it was, and a new one takes a slot that the app does not use.
func (s *companionSetup) placeChannels() ([]meshcore.Channel, error) {
	channels, err := channelsOf(s.spec.Node)
	if err != nil || s.blank() {
		return channels[min(len(channels), 1):], err
	}
	if err := s.readChannels(); err != nil {
		return nil, err
	}
	var taken [256]bool
	for _, channel := range s.channels {
		taken[channel.Slot] = true
	}
	slots := map[string]byte{}
	for _, old := range s.kept.Settings {
		if channel, ok := meshcore.ParseChannel(old.Value); ok && strings.HasPrefix(old.Name, "channel ") {
			slots[channel.Name] = channel.Slot
			stays := slices.ContainsFunc(channels, func(c meshcore.Channel) bool { return c.Name == channel.Name })
			if stays || slices.Contains(s.channels, channel) {
				taken[channel.Slot] = stays
			} else { // the app has put another in its slot, which must not be cleared
				s.kept.Settings = slices.DeleteFunc(slices.Clone(s.kept.Settings), func(c setting) bool { return c.Name == old.Name })
			}
		}
	}
	for i := 1; i < len(channels); i++ {
		slot, had := slots[channels[i].Name]
		if !had {
			slot = byte(1 + slices.Index(taken[1:], false))
		}
		channels[i].Slot, taken[slot] = slot, true
	}
	return channels[1:], nil
}

// blank reports whether this is the first start on this flash.
func (s *companionSetup) blank() bool { return s.boot.Provision && s.boot.Kept == nil }

func (s *companionSetup) appendContacts(list []setting) ([]setting, error) {
	peers, err := s.peers()
	if err != nil {
		return nil, err
	}
	const code = byte(meshcore.CmdAddUpdateContact)
	list = slices.Grow(list, len(peers))
	for _, peer := range peers {
		contact, err := contactOf(peer)
		if err != nil {
			return nil, apierr.Invalid.Errorf("its contact %s: %w", peer.spec.GetName(), err)
		}
		// A node boots with its clock at its newest contact's time, and ignores adverts older than the last.
		contact.LastAdvert = uint32(max(s.boot.Date.Unix()-60, 1))
		contact.Modified = contact.LastAdvert
		command := contact.Encode(code)
		list = append(list, setting{
			Name: "contact " + contact.Key.String(), Value: contact.Position.Append(append([]byte{byte(contact.Type)}, contact.Name...)),
			Undo: meshcore.CmdRemoveContact.Frame(contact.Key[:]), commands: [][]byte{command},
		})
	}
	return list, nil
}

// capacity returns the size of the table of contacts.
func (c *companion) capacity() int {
	if c.spec.Quirks.NoContacts {
		return 32 // the smaller of the two sizes that such a build's sources disagree on
	}
	if size := int(c.spec.GetMaxContacts()); size > 0 && !c.native() {
		return size
	}
	return c.device.MaxContacts
}

// peers returns the nodes that the companion knows at time zero.
func (s *companionSetup) peers() ([]*node, error) {
	names := s.spec.GetContacts()
	if len(names) == 0 {
		return s.mesh.neighbours(s.node, s.capacity()*3/4), nil
	}
	if len(names) > s.capacity() {
		return nil, apierr.Invalid.Errorf("it has %d contacts, but its table holds %d", len(names), s.capacity())
	}
	var peers []*node
	for _, name := range names {
		switch peer := s.mesh.named(name); {
		case peer != nil && peer != s.node && !peer.hardware():
			peers = append(peers, peer)
		case peer == nil && name != "none":
			return nil, apierr.NotFound.Errorf("its contact %q is not a node with firmware%s", name, apierr.Suggest(name, slices.Values(s.mesh.names())))
		}
	}
	return peers, nil
}

// contactOf returns a node of the session as an entry for a companion's table.
func contactOf(n *node) (meshcore.Contact, error) {
	id, err := n.planned()
	contact := meshcore.Contact{Key: id.Public, Type: n.kind, PathLen: meshcore.NoPath, Name: meshcore.AirName(n.spec.GetName())}
	if n.placed() {
		contact.Position = meshcore.PositionOf(n.spec.GetLat(), n.spec.GetLon())
	}
	return contact, err
}
