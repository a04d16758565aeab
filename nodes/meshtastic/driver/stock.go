package driver

import (
	"bytes"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// stocker is an engine.Node that can be given its contacts on flash, much faster than it would hear them.
type stocker interface {
	// Stock adds to the database that the node next boots with.
	Stock(infos []*mt.NodeInfo) error
}

// stockFrom is the number of contacts from which stocking pays for its restart.
const stockFrom = 5

// stock gives a blank node its contacts on flash, and notes those that it then lists. It hears the others.
func (w *workbench) stock(date uint32) error {
	node, can := w.rig.Node().(stocker)
	if !can || len(w.peers) < stockFrom {
		return nil
	}
	infos := map[uint32]*mt.NodeInfo{}
	var list []*mt.NodeInfo
	for _, other := range w.peers[:min(len(w.peers), w.capacity())] {
		info := &mt.NodeInfo{
			Num: other.profile.Num, User: other.card, Position: wire.PositionOf(other.spec.Node), LastHeard: date,
		}
		infos[info.Num], list = info, append(list, info)
	}
	if err := w.read(wire.OnlyConfig); err != nil { // by then it has made its database
		return err
	}
	if node.Stock(list) != nil {
		return nil // this version keeps them elsewhere
	}
	if err := w.rig.Cycle(); err != nil {
		return err
	}
	err := w.read(everything)
	w.stocked = map[uint32]bool{}
	for _, got := range w.view.others {
		w.stocked[got.Num] = sameContact(got, infos[got.Num])
	}
	return err
}

func sameContact(a, b *mt.NodeInfo) bool {
	return a.GetUser().GetLongName() == b.GetUser().GetLongName() &&
		bytes.Equal(a.GetUser().GetPublicKey(), b.GetUser().GetPublicKey()) &&
		a.GetPosition().GetLatitudeI() == b.GetPosition().GetLatitudeI()
}
