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
	// own has the node's own position, and its metrics as it last gave them out.
	own *mt.NodeInfo
	// learntAt is when news of another node was last written to flash.
	learntAt time.Duration
	// twinKnown says that the app has been told of a node with this one's key.
	twinKnown bool
}

func newDatabase(limit int) database {
	return database{limit: limit, byNum: map[uint32]*peer{}, own: &mt.NodeInfo{}}
}

// load takes in what flash holds, less the nodes that never said who they are.
func (db *database) load(stored *mt.NodeDatabase) {
	db.own = cmp.Or(stored.Own, db.own)
	for _, info := range stored.Nodes {
		if info.User != nil {
			db.restore(info)
			db.route(info.Num, byte(stored.NextHops[info.Num]))
		}
	}
}

type peer struct {
	*mt.NodeInfo
	// nextHop is the relay that has been seen to reach this node, or 0.
	nextHop byte
	// askedAt is when it last asked for this node's info, or nil.
	askedAt *time.Duration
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

// knows reports whether a node has said who it is.
func (db *database) knows(num uint32) bool { return db.info(num).GetUser() != nil }

// route sets the next hop toward a node, if that has an entry. 0 is none.
func (db *database) route(num uint32, nextHop byte) {
	if p := db.byNum[num]; p != nil && p.nextHop != nextHop {
		p.nextHop, p.stored = nextHop, nil
	}
}

func (db *database) full() bool { return len(db.peers) >= db.limit }

func (db *database) restore(info *mt.NodeInfo) {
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
	head := wire.Marshal(&mt.NodeDatabase{Version: flashVersion, Own: db.own})
	parts := append(make([][]byte, 0, 1+len(db.peers)), head)
	for _, p := range db.peers {
		if p.stored == nil {
			entry := &mt.NodeDatabase{Nodes: []*mt.NodeInfo{p.NodeInfo}}
			if p.nextHop != 0 {
				entry.NextHops = map[uint32]uint32{p.Num: uint32(p.nextHop)}
			}
			p.stored = wire.Marshal(entry)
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

// storedUser returns as much of a user as the firmware has room for.
func storedUser(num uint32, u *mt.User) *mt.User {
	stored := &mt.User{
		Id: wire.ID(
			num,
		),
		LongName:       wire.Clip(u.LongName, wire.MaxLongName),
		ShortName:      wire.Clip(u.ShortName, wire.MaxShortName),
		Macaddr:        make([]byte, 6),
		HwModel:        u.HwModel,
		IsLicensed:     u.IsLicensed,
		Role:           u.Role,
		IsUnmessagable: u.IsUnmessagable,
	}
	copy(stored.Macaddr, u.Macaddr)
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
