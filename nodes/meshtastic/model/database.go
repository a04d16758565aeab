package model

import (
	"bytes"
	"cmp"
	"math"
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
	// stored is the entry as flash holds it, or nil once it may have changed. A busy mesh saves the
	// database every minute, and few entries change between.
	stored []byte
}

// info returns what is known of a node, to be read, or nil.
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

// edit returns a node's entry, to be changed, or nil.
func (db *database) edit(num uint32) *mt.NodeInfo {
	p := db.byNum[num]
	if p == nil {
		return nil
	}
	p.stored = nil
	return p.NodeInfo
}

// encode returns the database as an mt.NodeDatabase. Messages that are joined merge.
func (db *database) encode() []byte {
	parts := append(make([][]byte, 0, 1+len(db.peers)), wire.Marshal(&mt.NodeDatabase{Version: flashVersion}))
	for _, p := range db.peers {
		if p.stored == nil {
			p.stored = wire.Marshal(&mt.NodeDatabase{Nodes: []*mt.NodeInfo{p.NodeInfo}})
		}
		parts = append(parts, p.stored)
	}
	return bytes.Join(parts, nil)
}

// entry is edit, but makes an entry if need be. Where no other may give way, that one is not kept.
func (db *database) entry(num uint32) *mt.NodeInfo {
	if info := db.edit(num); info != nil {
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
	lowest := uint64(math.MaxUint64)
	for _, p := range db.peers {
		if p.IsFavorite || p.IsIgnored || p.IsKeyManuallyVerified {
			continue
		}
		if worth := uint64(len(p.User.GetPublicKey()))<<32 | uint64(p.LastHeard); worth < lowest {
			victim, lowest = p, worth
		}
	}
	if victim != nil {
		db.remove(victim.Num)
	}
	return victim != nil
}

func (db *database) remove(num uint32) {
	if i := slices.Index(db.peers, db.byNum[num]); i >= 0 {
		db.peers = slices.Delete(db.peers, i, i+1)
		delete(db.byNum, num)
	}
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
