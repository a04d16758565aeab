package meshtastic

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// database is the other nodes that this one knows.
type database struct {
	peers []*peer
	byNum map[uint32]*peer
	limit int
}

type peer struct {
	*mt.NodeInfo
	// nextHop is the relay that has been seen to reach this node, or 0.
	nextHop byte
}

// info returns what is known of a node, or nil.
func (db *database) info(num uint32) *mt.NodeInfo {
	if p := db.byNum[num]; p != nil {
		return p.NodeInfo
	}
	return nil
}

// key returns a node's public key, or nil.
func (db *database) key(num uint32) []byte { return db.info(num).GetUser().GetPublicKey() }

func (db *database) full() bool { return len(db.peers) >= db.limit }

func (db *database) restore(info *mt.NodeInfo) {
	if db.byNum == nil {
		db.byNum = map[uint32]*peer{}
	}
	p := &peer{NodeInfo: info}
	db.peers, db.byNum[info.Num] = append(db.peers, p), p
}

// entry returns a node's entry, and makes one if need be. Where no other may give way, the entry is not kept.
func (db *database) entry(num uint32) *mt.NodeInfo {
	if info := db.info(num); info != nil {
		return info
	}
	info := &mt.NodeInfo{Num: num}
	if !db.full() || db.evict() {
		db.restore(info)
	}
	return info
}

// evict forgets the node that has been silent longest, first among those without a key.
// It spares those that the user has marked.
func (db *database) evict() bool {
	var victim *peer
	hasKey := func(p *peer) int { return min(len(p.GetUser().GetPublicKey()), 1) }
	for _, p := range db.peers {
		if p.IsFavorite || p.IsIgnored || p.IsKeyManuallyVerified {
			continue
		}
		if victim == nil || cmp.Or(hasKey(p)-hasKey(victim), cmp.Compare(p.LastHeard, victim.LastHeard)) < 0 {
			victim = p
		}
	}
	if victim != nil {
		db.remove(victim.Num)
	}
	return victim != nil
}

func (db *database) remove(num uint32) {
	delete(db.byNum, num)
	db.peers = slices.DeleteFunc(db.peers, func(p *peer) bool { return p.Num == num })
}

// listed returns the entries as an app gets them: favourites first, then by when they were last heard.
func (db *database) listed() []*peer {
	return slices.SortedStableFunc(slices.Values(db.peers), func(a, b *peer) int {
		switch {
		case a.IsFavorite == b.IsFavorite:
			return cmp.Compare(b.LastHeard, a.LastHeard)
		case a.IsFavorite:
			return -1
		}
		return 1
	})
}

// learnUser takes in a node's announcement. The first key that was heard for a node stays, so one
// that comes with another key is ignored whole.
func (n *node) learnUser(num uint32, user *mt.User, slot uint32) {
	info := n.db.entry(num)
	if known := info.GetUser().GetPublicKey(); len(known) > 0 && !bytes.Equal(known, user.PublicKey) {
		return
	}
	if user = storedUser(num, user); !proto.Equal(info.User, user) {
		n.due[saveNodes] = min(n.due[saveNodes], n.now+time.Minute)
	}
	info.User, info.Channel = user, slot
}

// storedUser returns as much of a user as the firmware has room for.
func storedUser(num uint32, u *mt.User) *mt.User {
	stored := &mt.User{
		Id: wire.ID(num), LongName: wire.Clip(u.LongName, wire.MaxLongName), ShortName: wire.Clip(u.ShortName, wire.MaxShortName),
		Macaddr: u.Macaddr[:min(len(u.Macaddr), 6)], HwModel: u.HwModel, IsLicensed: u.IsLicensed, Role: u.Role, IsUnmessagable: u.IsUnmessagable,
	}
	if len(u.PublicKey) == wire.KeySize {
		stored.PublicKey = u.PublicKey
	}
	return stored
}

// bare drops the fields that the node database has no room for.
func bare[P proto.Message](m P) P {
	m.ProtoReflect().SetUnknown(nil)
	return m
}
