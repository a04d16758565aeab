package driver

import (
	"fmt"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// introduceContacts has the node hear its contacts announce themselves. An admin message would make
// them favourites, which changes how routers count hops. It is given the topics that have changed in the fixture,
// and adds those that it overwrites.
func (w *workbench) introduceContacts(changed map[string]bool) error {
	for _, other := range w.peers {
		w.kept.Contacts = append(w.kept.Contacts, other.profile.Num)
	}
	for _, num := range w.before.Contacts {
		if !slices.Contains(w.kept.Contacts, num) {
			w.forget(num)
		}
	}
	evicted, err := w.undoFaults()
	for _, other := range w.peers {
		byName, byID := "forget "+other.spec.Name, "forget "+other.card.Id
		if w.introduce(other, evicted(other.profile.Num) || changed[byName] || changed[byID]) {
			changed[byName], changed[byID] = true, true
		}
	}
	return err
}

// introduce has the node hear of a contact, if that is new or changed, or else if it is told to again.
// It reports whether it did.
func (w *workbench) introduce(other *driver, again bool) bool {
	num, card, position := other.profile.Num, other.card, wire.PositionOf(other.spec.Node)
	placed := "placed " + card.Id
	if position != nil {
		w.fresh(placed)
	}
	newKey := w.fresh(fmt.Sprintf("contact %s %x", card.Id, card.PublicKey))
	edited := w.fresh(fmt.Sprint("card ", card.Id, " ", card.ShortName, " ", int32(card.Role), " ",
		position.GetLatitudeI(), position.GetLongitudeI()))
	// The node would hold on to an older key, and to a position.
	if w.before.Applied != nil && (newKey || position == nil && w.had(placed)) {
		w.forget(num)
	}
	if w.stocked[num] || !newKey && !again && (!edited || w.before.Version == 1) {
		return false
	}
	w.hear(num, wire.Carry(mt.Port_PORT_NODEINFO, card))
	if position != nil {
		w.hear(num, wire.Carry(mt.Port_PORT_POSITION, position))
	}
	return true
}

// undoFaults takes out of the database what an earlier session's faults left there, and nothing else.
// It returns whether a node may have given way to a made-up one.
func (w *workbench) undoFaults() (evicted func(num uint32) bool, err error) {
	marks, present := w.before, map[uint32]bool{}
	evicted = func(num uint32) bool { return len(marks.MadeUp) > 0 && !present[num] }
	if len(marks.MadeUp) == 0 && !marks.Shifted {
		return evicted, nil
	}
	if err := w.read(everything); err != nil {
		return evicted, err
	}
	for _, info := range w.view.others {
		switch _, madeUp := slices.BinarySearch(marks.MadeUp, info.Num); {
		case madeUp, info.LastHeard > w.view.date() && marks.Shifted && info.User == nil:
			w.forget(info.Num)
		case info.LastHeard > w.view.date() && marks.Shifted:
			w.hear(info.Num, wire.Carry(mt.Port_PORT_NODEINFO, info.User))
		}
		present[info.Num] = true
	}
	return evicted, nil
}

// forget takes a node out of the database. A managed node keeps it.
func (w *workbench) forget(num uint32) { _ = w.admin(forgetNode(num)) }

// hear waits until the node has passed the packet on to its app, which it does unless its settings keep it from that.
func (w *workbench) hear(from uint32, data *mt.Data) {
	channel := w.view.channels()[w.view.primary()]
	if channel == nil {
		return
	}
	id := 1 + w.random.Uint32()>>1
	w.rig.Node().Receive(w.rig.Now(), &engine.Packet{Data: unrelayed(channel, from, id, data)}, engine.Signal{})
	_, _ = w.await(time.Second, func(m *mt.FromRadio) bool { return m.GetPacket().GetId() == id }) // a failure shows again
}
