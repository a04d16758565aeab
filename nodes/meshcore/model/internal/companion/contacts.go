package companion

import (
	"bytes"
	"math"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// contact is never changed once it is in a table, so that the table on flash can share it. See contacts.edit.
type contact struct {
	mc.Contact
	// Since is the time of the last post that this room has passed on.
	Since uint32
	// Advert is the last that was heard, or nil.
	Advert *mc.Packet
}

const (
	// strangerSlots come first in the table. They hold the peers of anonymous requests, and are not listed.
	strangerSlots = 8

	favourite       = 1 // a contact's flag
	overwriteOldest = 1 // a flag of prefs.AutoAdd, whose other bits are node types
)

var vacant = &contact{}

type contacts struct {
	slots     []*contact
	limit     int
	saveTimer core.Timer
	listing   struct {
		active        bool
		next          int
		since, newest uint32
	}
	heard heardAdverts
}

const contactsFile core.File[[]*contact] = "contacts"

func (t *contacts) count() int { return len(t.slots) - strangerSlots }

// find returns the slot of the first contact whose key starts so, or -1.
func (t *contacts) find(prefix []byte) int {
	return slices.IndexFunc(
		t.slots,
		func(c *contact) bool { return c.Key[0] == prefix[0] && bytes.HasPrefix(c.Key[:], prefix) },
	)
}

// edit returns a contact that may be changed until the table is next saved.
func (t *contacts) edit(slot int) *contact {
	fresh := *t.slots[slot]
	t.slots[slot] = &fresh
	return &fresh
}

func (t *contacts) newest() (modified uint32) {
	for _, c := range t.slots {
		modified = max(modified, c.Modified)
	}
	return modified
}

// stalest returns the slot of the least recently changed of the contacts that may go, or -1.
func (t *contacts) stalest(mayGo func(slot int, c *contact) bool) int {
	found, oldest := -1, uint32(math.MaxUint32)
	for slot, c := range t.slots {
		if c.Modified < oldest && mayGo(slot, c) {
			found, oldest = slot, c.Modified
		}
	}
	return found
}

func (c *companion) loadContacts() {
	saved, _ := contactsFile.Load(c.Node)
	c.contacts.slots = append(
		slices.Repeat([]*contact{vacant}, strangerSlots),
		saved[:min(len(saved), c.contacts.limit)]...)
}

func (c *companion) saveContacts() {
	known := slices.DeleteFunc(slices.Clone(c.contacts.slots), func(c *contact) bool { return c.Type == mc.NodeNone })
	contactsFile.Save(c.Node, known)
}

// contactsChanged puts off saving, so that a burst of changes is saved once.
func (c *companion) contactsChanged() { c.Start(&c.contacts.saveTimer, core.SaveDelay) }

// addContact returns the slot that it found for a contact, or -1. It evicts another if the node is set to.
func (c *companion) addContact(added *contact, stranger bool) int {
	t, slot := &c.contacts, -1
	switch {
	case stranger:
		slot = t.stalest(func(slot int, c *contact) bool { return slot < strangerSlots && c.Type == mc.NodeNone })
	case t.count() < t.limit:
		slot, t.slots = len(t.slots), append(t.slots, nil)
	case c.prefs.AutoAdd&overwriteOldest != 0:
		if slot = t.stalest(
			func(slot int, c *contact) bool { return slot >= strangerSlots && c.Flags&favourite == 0 },
		); slot >= 0 {
			c.push(mc.PushContactDeleted.Frame(t.slots[slot].Key[:]))
		}
	}
	if slot >= 0 {
		t.slots[slot] = added
	}
	return slot
}

// getContacts starts a listing. Its count is of all contacts, even if only those changed since some time follow.
func (c *companion) getContacts(r *request) reply {
	l := &c.contacts.listing
	if l.active {
		return refuse(mc.ErrBadState)
	}
	l.active, l.next, l.since, l.newest = true, strangerSlots, 0, 0
	if r.left() >= 4 {
		l.since = r.U32()
	}
	return core.Uint32s(mc.RespContactsStart.Frame(), uint32(c.contacts.count()))
}

func (c *companion) listNext() reply {
	l := &c.contacts.listing
	if l.next >= len(c.contacts.slots) {
		l.active = false
		return core.Uint32s(mc.RespEndOfContacts.Frame(), l.newest)
	}
	next := c.contacts.slots[l.next]
	l.next++
	if next.Modified <= l.since {
		return nil
	}
	l.newest = max(l.newest, next.Modified)
	return next.Encode(byte(mc.RespContact))
}

func (c *companion) getContact(slot int, _ *request) reply {
	return c.contacts.slots[slot].Encode(byte(mc.RespContact))
}

// putContact adds a contact or changes one. The position and the time of the change may be left out.
func (c *companion) putContact(r *request) reply {
	given, _ := mc.ParseContact(c.command[:])
	put, slot := &contact{}, c.contacts.find(given.Key[:])
	if slot >= 0 {
		put = c.contacts.edit(slot)
	}
	if len(r.frame) < mc.ContactSize-4 {
		given.Position = put.Position
	}
	if len(r.frame) < mc.ContactSize {
		given.Modified = c.Date()
	}
	put.Contact = given
	if slot < 0 && c.addContact(put, given.Type == mc.NodeNone) < 0 {
		return refuse(mc.ErrTableFull)
	}
	c.contactsChanged()
	return ok
}

// removeContact moves every later slot up. So removing a stranger hides the first contact until the next restart, as in the firmware.
func (c *companion) removeContact(slot int, _ *request) reply {
	c.contacts.slots = slices.Delete(c.contacts.slots, slot, slot+1)
	c.contactsChanged()
	return ok
}

func (c *companion) resetPath(slot int, _ *request) reply {
	c.contacts.edit(slot).PathLen = mc.NoPath
	c.contactsChanged()
	return ok
}
