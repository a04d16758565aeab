package driver

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Sound firmware keeps the first slots of its table for the peers of anonymous requests, and lists the rest.
// A build with Quirks.NoContacts puts contacts in those slots too, so the bench fills them with placeholders.
// They are saved and loaded in order, as contacts are, and as favourites they are never overwritten.
const (
	hiddenSlots = 8
	listedSlots = 32
)

// The file in which a real build keeps its contacts, and where a record has its fields.
const (
	contactsFile   = "contacts3"
	recordSize     = 152
	recordType     = 64
	recordFlags    = 65
	recordModified = 140
)

// favourite is the flag by which an app keeps a contact from being overwritten.
const favourite = 1

// placeholderKey starts with a byte that no node's key does, so no packet is ever tried against it.
func placeholderKey(slot int) wire.PublicKey {
	key := sha256.Sum256(fmt.Append(nil, "meshbench placeholder ", slot))
	key[0] = 0xFF
	return key
}

// placeholderCommands add the placeholders, or change their type. They have no date, which a node would boot with.
func placeholderCommands(kind wire.NodeType) [][]byte {
	commands := make([][]byte, hiddenSlots)
	for slot := range commands {
		contact := wire.Contact{Key: placeholderKey(slot), Type: kind, Flags: favourite}
		commands[slot] = contact.Encode(byte(wire.CmdAddUpdateContact))
	}
	return commands
}

// savedContacts returns the records of the contacts on a real build's flash.
func (c *companion) savedContacts() [][]byte {
	file, _ := c.spec.Flash.Read(contactsFile) // without it, the node has booted with none
	return slices.Collect(slices.Chunk(file[:len(file)-len(file)%recordSize], recordSize))
}

// placeholdersDue returns the commands that a node which has just booted needs before its first contact.
func (c *companion) placeholdersDue() [][]byte {
	if !wire.QuirksOf(c.spec).NoContacts || len(c.savedContacts()) > 0 {
		return nil
	}
	return placeholderCommands(wire.NodeCompanion)
}

// addPlaceholders is for a restart. Provisioning sends them with its other commands.
func (s *companionSetup) addPlaceholders() error {
	due := s.placeholdersDue()
	if s.boot.Provision || due == nil {
		return nil
	}
	if _, err := s.ask(due...); err != nil {
		return err
	}
	return s.saveContacts()
}

// restorePlaceholders restarts the node with placeholders before its contacts, if they were saved without.
// No command can put one contact before another, or name a hidden one, so this rewrites the file.
func (s *companionSetup) restorePlaceholders() error {
	if !wire.QuirksOf(s.spec).NoContacts {
		return nil
	}
	saved := s.savedContacts()
	if len(saved) == 0 {
		return nil
	}
	records, contacts := make([][]byte, hiddenSlots), slices.Clone(saved)
	for slot := range records {
		key := placeholderKey(slot)
		records[slot] = append(key[:], make([]byte, recordSize-len(key))...)
		records[slot][recordType], records[slot][recordFlags] = byte(wire.NodeCompanion), favourite
		contacts = slices.DeleteFunc(contacts, func(record []byte) bool { return bytes.HasPrefix(record, key[:]) })
	}
	sameKey := func(a, b []byte) bool { return wire.PublicKey(a) == wire.PublicKey(b) }
	if slices.EqualFunc(saved[:min(len(saved), hiddenSlots)], records, sameKey) {
		return nil
	}
	if err := s.spec.Flash.Write(contactsFile, bytes.Join(append(records, s.fit(contacts)...), nil)); err != nil {
		return fmt.Errorf("writing its contacts: %w", err)
	}
	return s.rig.Cycle()
}

// fit leaves out the records that the listed slots have no room for: as the firmware would, the stalest
// that are not favourites, and last of all those that the fixture needs.
func (s *companionSetup) fit(records [][]byte) [][]byte {
	if len(records) <= listedSlots {
		return records
	}
	s.warn("%s had %d contacts, but its build can list only %d, so the stalest were removed",
		s.spec.GetName(), len(records), listedSlots)
	needed := s.mesh.needed(s.node)
	worth := func(record []byte) uint64 {
		rank := uint64(record[recordFlags] & favourite)
		key := wire.PublicKey(record)
		if slices.ContainsFunc(needed, func(peer *node) bool { return peer.plannedKey() == key }) {
			rank = 2
		}
		return rank<<32 | uint64(binary.LittleEndian.Uint32(record[recordModified:]))
	}
	slices.SortStableFunc(records, func(a, b []byte) int { return cmp.Compare(worth(b), worth(a)) })
	return records[:listedSlots]
}

// hiding is what the driver of such a build knows during one boot.
type hiding struct {
	// vacated says that the placeholders have given up their slots.
	vacated bool
	// count is the number of contacts, and counted says that it was taken for the app's next command.
	count   int
	counted bool
}

// before returns what the bench must ask before a command of the app's, or nil once the command may pass.
func (c *companion) before(command []byte) *request {
	switch {
	case !wire.QuirksOf(c.spec).NoContacts:
	case c.counted:
		c.counted = false
	case is(command, wire.CmdGetContacts):
		c.counted = true
		count := func(replies [][]byte) { c.count = len(contactsIn(replies)) }
		return &request{exchange: ask(getContacts), unrecorded: true, done: count}
	case !c.vacated && takesHiddenSlot(command) && len(c.savedContacts()) > 0:
		// It finds those slots vacant, as on sound firmware. Vacant ones are not saved: see restorePlaceholders.
		c.vacated = true
		return &request{exchange: ask(placeholderCommands(wire.NodeNone)...), unrecorded: true}
	}
	return nil
}

// amend returns a reply as the app gets it. Such a build starts its list with a count of zero.
func (c *companion) amend(token, reply []byte) []byte {
	if !wire.QuirksOf(c.spec).NoContacts || !is(reply, wire.RespContactsStart) {
		return token
	}
	start := binary.LittleEndian.AppendUint32(wire.RespContactsStart.Frame(), uint32(c.count))
	return wire.AppendFrame(nil, start, false)
}

func takesHiddenSlot(command []byte) bool {
	if is(command, wire.CmdAddUpdateContact) {
		contact, _ := wire.ParseContact(command)
		return contact.Type == wire.NodeNone
	}
	return is(command, wire.CmdSendAnonReq)
}
