package driver

import (
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// faultMarks is what faults have left on a companion's flash. The next session takes out that, and nothing else.
type faultMarks struct {
	// MadeUp says that the table may have made-up contacts, and Evicted adds those that they overwrote.
	MadeUp  bool     `json:"made_up,omitempty"`
	Evicted [][]byte `json:"evicted,omitempty"`
	// Shifted has, by its key, what each clock that was shifted read before. Contacts hold dates from those clocks.
	Shifted map[string]uint32 `json:"shifted,omitempty"`
}

func (n *node) markMadeUp() {
	if !n.kept.MadeUp {
		n.kept.MadeUp = true
		n.host.Keep()
	}
}

// markShifted comes before the node's clock is shifted.
func (c *companion) markShifted() {
	if c.clock.beforeShift != 0 {
		return
	}
	c.clock.beforeShift = max(c.clock.fresh, c.clock.at(c.host.Date())+1)
	for _, n := range c.mesh.all() {
		if n.kind != wire.NodeCompanion || !n.spec.Provisioned {
			continue
		}
		if n.kept.Shifted == nil {
			n.kept.Shifted = map[string]uint32{}
		}
		n.kept.Shifted[c.self.Public.String()] = c.clock.beforeShift
		n.host.Keep()
	}
}

// overwritten follows the push by which the node says that a new contact has taken the place of another.
func (c *companion) overwritten(key wire.PublicKey) {
	if !c.kept.MadeUp {
		return
	}
	var contact wire.Contact
	if i := slices.IndexFunc(c.strangers, func(s wire.Contact) bool { return s.Key == key }); i >= 0 {
		contact = c.strangers[i]
	} else if peer := c.mesh.withKey(key[:]); peer != nil {
		contact = contactOf(peer, c.host.Date())
	}
	if contact.Key == key && !c.isMadeUp(contact) && len(c.kept.Evicted) < c.capacity() {
		c.kept.Evicted = append(c.kept.Evicted, putContact(contact))
		c.host.Keep()
	}
}

func (n *node) isMadeUp(contact wire.Contact) bool {
	var kind string
	var number int
	if _, err := fmt.Sscanf(contact.Name, "%s %d", &kind, &number); err != nil {
		return false
	}
	id, _ := n.madeUpNode(kind, number)
	return id.Public == contact.Key
}

// undoFaults takes out an earlier session's marks. It ends with a restart, by which the node's clock falls back.
func (s *companionSetup) undoFaults() error {
	marks := s.kept.faultMarks
	if !s.boot.Provision || !marks.MadeUp && marks.Shifted == nil {
		return nil
	}
	s.kept.faultMarks = faultMarks{}
	replies, err := s.ask(getContacts)
	if err != nil {
		return err
	}
	var commands [][]byte
	contacts := contactsIn(replies)
	for _, contact := range contacts {
		if marks.MadeUp && s.isMadeUp(contact) {
			commands = append(commands, wire.CmdRemoveContact.Frame(contact.Key[:]))
		} else if rewound := marks.rewind(contact, s.self.Public); rewound != contact {
			commands = append(commands, putContact(rewound))
		}
	}
	for _, command := range marks.Evicted {
		evicted, _ := wire.ParseContact(command)
		if !slices.ContainsFunc(contacts, func(c wire.Contact) bool { return c.Key == evicted.Key }) {
			commands = append(commands, putContact(marks.rewind(evicted, s.self.Public)))
		}
	}
	if len(commands) == 0 {
		return nil
	}
	if _, err := s.ask(commands...); err != nil { // the only refusal is that the app has filled the table since
		return err
	}
	return inOrder(s.saveContacts, s.rig.Cycle, s.identify)
}

// rewind returns a contact of a node's table without the dates that came from shifted clocks.
func (m faultMarks) rewind(contact wire.Contact, owner wire.PublicKey) wire.Contact {
	if before, ok := m.Shifted[contact.Key.String()]; ok {
		contact.LastAdvert = min(contact.LastAdvert, before-1)
	}
	if before, ok := m.Shifted[owner.String()]; ok {
		contact.Modified = min(contact.Modified, before-1)
	}
	return contact
}
