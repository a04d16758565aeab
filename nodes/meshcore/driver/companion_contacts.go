package driver

import (
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// capacity returns how many contacts the node can list.
func (c *companion) capacity() int {
	if wire.QuirksOf(c.spec).NoContacts {
		return listedSlots
	}
	if size := int(c.spec.GetMaxContacts()); size > 0 && c.spec.Modelled {
		return size
	}
	return c.device.MaxContacts
}

// choosePeers returns the nodes that the companion knows at time zero.
func (c *companion) choosePeers() ([]*node, error) {
	names := c.spec.GetContacts()
	if len(names) == 0 {
		needed := c.mesh.needed(c.node)
		return c.mesh.neighbours(c.node, needed[:min(len(needed), c.capacity())], c.capacity()*3/4), nil
	}
	if len(names) > c.capacity() {
		return nil, apierr.Invalid.Errorf("it has %d contacts, but its table holds %d", len(names), c.capacity())
	}
	var peers []*node
	for _, name := range names {
		switch peer := c.mesh.named(name); {
		case peer != nil && peer != c.node && peer.spec.Provisioned:
			peers = append(peers, peer)
		case peer == nil && name != "none":
			hint := apierr.Suggest(name, slices.Values(c.mesh.names()))
			return nil, apierr.NotFound.Errorf("its contact %q is not a node with firmware%s", name, hint)
		}
	}
	return peers, nil
}

// contactOf returns a node of the session as an entry that was made a minute before a date. A node boots with
// its clock at its newest contact's time, and ignores adverts older than the last.
func contactOf(n *node, date time.Time) wire.Contact {
	stamp := uint32(max(date.Unix()-60, 1))
	contact := wire.Contact{
		Key: n.plannedKey(), Type: n.kind, PathLen: wire.NoPath, Name: wire.AirName(n.spec.GetName()),
		LastAdvert: stamp, Modified: stamp,
	}
	if n.placed() {
		contact.Position = wire.PositionOf(n.spec.GetLat(), n.spec.GetLon())
	}
	return contact
}

func putContact(contact wire.Contact) []byte {
	return contact.Encode(byte(wire.CmdAddUpdateContact))
}

func (s *companionSetup) appendContacts(list []setting) (_ []setting, err error) {
	if s.peers, err = s.choosePeers(); err != nil {
		return nil, err
	}
	list = slices.Grow(list, len(s.peers))
	for _, peer := range s.peers {
		contact := contactOf(peer, s.boot.Date)
		list = append(list, setting{
			Name:  "contact " + contact.Key.String(),
			Value: contact.Position.Append(append([]byte{byte(contact.Type)}, contact.Name...)),
			Undo:  wire.CmdRemoveContact.Frame(contact.Key[:]), commands: [][]byte{putContact(contact)},
		})
	}
	if s.capacity() < s.kept.Capacity { // the node has loaded only as many as now fit
		for i, old := range s.kept.Settings {
			if is(old.Undo, wire.CmdRemoveContact) {
				s.kept.Settings[i].Value = nil
			}
		}
	}
	s.kept.Capacity = s.capacity()
	return list, nil
}

// mergeContacts has each command that adds a contact keep the flags and the path of one that the node has already.
func (s *companionSetup) mergeContacts(commands [][]byte) error {
	adds := func(command []byte) bool { return is(command, wire.CmdAddUpdateContact) }
	if s.blank() || !slices.ContainsFunc(commands, adds) {
		return nil
	}
	replies, err := s.ask(getContacts)
	have := contactsIn(replies)
	for i, command := range commands {
		contact, _ := wire.ParseContact(command)
		at := slices.IndexFunc(have, func(old wire.Contact) bool { return old.Key == contact.Key })
		if adds(command) && at >= 0 {
			contact.Flags, contact.PathLen, contact.Path = have[at].Flags, have[at].PathLen, have[at].Path
			commands[i] = putContact(contact)
		}
	}
	return err
}

// noRoomFor follows a default contact that gave way to those of the app.
func (s *companionSetup) noRoomFor(command []byte) {
	contact, _ := wire.ParseContact(command)
	for _, peer := range s.mesh.needed(s.node) {
		if peer.plannedKey() == contact.Key {
			s.warn("%s has no room for the contact %s, which the fixture needs; remove a contact, or start with --fresh",
				s.spec.GetName(), peer.spec.GetName())
		}
	}
}

// Serve also makes the node known to each that echoes and had no place for it, so that the app gets its answers.
func (c *companion) Serve() {
	c.served = true
	if !c.spec.Provisioned {
		return
	}
	for _, echo := range c.mesh.echoes {
		if echo != c && echo.on && len(echo.spec.GetContacts()) == 0 && !slices.Contains(echo.peers, c.node) {
			echo.meet(c.node)
		}
	}
}

// meet adds a node to the contacts, unless it is among them.
func (c *companion) meet(peer *node) {
	contact := contactOf(peer, c.host.Date())
	c.submit(&request{exchange: ask(wire.CmdGetContactByKey.Frame(contact.Key[:])), done: func(replies [][]byte) {
		if is(replies[0], wire.RespContact) {
			return
		}
		c.submit(&request{exchange: ask(putContact(contact)), done: func(replies [][]byte) {
			if !is(replies[0], wire.RespOK) {
				c.warn("%s cannot answer %s: its table of contacts is full", c.spec.GetName(), peer.spec.GetName())
			}
		}})
	}})
}
