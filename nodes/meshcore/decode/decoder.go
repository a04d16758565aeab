// Package decode reads a session's MeshCore traffic for people, with the keys that the session holds.
package decode

import (
	"encoding/hex"
	"slices"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/internal/recent"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Decoder implements nodes.Decoder. It works out no node's key before it needs one.
//
// A hash of one byte fits several nodes of a large mesh, and a response does not say what it answers.
// What the decoder has read before settles such cases; without that, it gives the bytes.
type Decoder struct {
	seed   uint64
	byName map[string]*member
	// byAirName has nil for a name that several nodes have on the air.
	byAirName map[string]*member
	// unkeyed are the members that are not in byHash yet.
	unkeyed []*member
	byHash  [256][]*member

	channels []channel
	regions  []region
	known    map[[16]byte]keyKinds
	// hashtags has the names of the regions whose keys have been worked out.
	hashtags map[string]bool

	secrets recent.Map[pair, wire.Secret]
	// talking has the pairs that have been seen to talk, by the hashes that their packets carry.
	talking map[[2]byte][]pair
	// relays has who sent a packet with a path, and requests what was asked with a tag.
	relays   recent.Map[relay, string]
	requests recent.Map[request, string]
	// signatures says which adverts are valid, by their packets' hashes.
	signatures recent.Map[uint64, bool]
}

type member struct {
	*pb.Node
	kind wire.NodeType
	id   *wire.Identity
}

type channel struct {
	name string
	key  wire.ChannelKey
	hash byte
}

type region struct {
	name string
	key  wire.RegionKey
}

// keyKinds says what a key is known as. A hashtag gives a channel and a region the same one.
type keyKinds struct{ channel, region bool }

// New starts a decoder that knows the Public channel.
func New(seed uint64) *Decoder {
	const remembered = 1 << 15
	d := &Decoder{
		seed: seed, byName: map[string]*member{}, byAirName: map[string]*member{},
		known: map[[16]byte]keyKinds{}, hashtags: map[string]bool{"*": true}, talking: map[[2]byte][]pair{},
	}
	d.secrets.Limit, d.relays.Limit, d.requests.Limit = remembered, remembered, remembered
	d.signatures.Limit = remembered
	d.addChannel(wire.PublicChannel, wire.PublicChannelKey)
	return d
}

// Add implements nodes.Decoder.
func (d *Decoder) Add(n *pb.Node) {
	m := &member{Node: n, kind: wire.NodeTypeOf(n.GetRole())}
	d.byName[n.GetName()] = m
	if m.kind == wire.NodeNone {
		return
	}
	d.unkeyed = append(d.unkeyed, m)
	d.addAirName(wire.AirName(n.GetName()), m)
	names := wire.RegionsOf(n)
	for _, region := range wire.RulesOf(n).Regions {
		names = append(names, region.Name)
	}
	for _, name := range names {
		if !d.hashtags[name] {
			d.hashtags[name] = true
			d.addRegion(name, wire.RegionKeyOf(name))
		}
	}
	for _, c := range n.GetChannels() {
		if key, err := wire.ChannelKeyOf(c.GetName(), c.GetKey()); err == nil {
			d.addChannel(c.GetName(), key)
		}
	}
}

func (d *Decoder) addAirName(name string, m *member) {
	if other, taken := d.byAirName[name]; taken && (other == nil || other.GetName() != m.GetName()) {
		m = nil
	}
	d.byAirName[name] = m
}

// Learn implements nodes.Decoder. A node's earlier identities stay known.
func (d *Decoder) Learn(s nodes.Secret) {
	switch {
	case s.Kind == wire.SecretChannel && len(s.Key) == 16:
		d.addChannel(s.Name, wire.ChannelKey(s.Key))
	case s.Kind == wire.SecretRegion && len(s.Key) == 16:
		d.addRegion(s.Name, wire.RegionKey(s.Key))
	case s.Kind == wire.SecretAirName && d.byName[s.Name] != nil:
		d.addAirName(wire.Readable(string(s.Key)), d.byName[s.Name])
	case s.Kind == wire.SecretIdentity && len(s.Key) == 64 && d.byName[s.Name] != nil:
		m := *d.byName[s.Name]
		m.id = new(wire.IdentityFromPrivate([64]byte(s.Key)))
		d.byName[s.Name], d.unkeyed = &m, append(d.unkeyed, &m)
	}
}

func (d *Decoder) addChannel(name string, key wire.ChannelKey) {
	if kinds := d.known[key]; !kinds.channel {
		d.known[key] = keyKinds{true, kinds.region}
		d.channels = append(d.channels, channel{wire.Readable(name), key, key.Hash()})
	}
}

func (d *Decoder) addRegion(name string, key wire.RegionKey) {
	if kinds := d.known[key]; !kinds.region {
		d.known[key] = keyKinds{kinds.channel, true}
		d.regions = append(d.regions, region{wire.Readable(name), key})
	}
}

func (d *Decoder) identity(m *member) *wire.Identity {
	if m.id == nil {
		id, _ := wire.IdentityOf(d.seed, m.Node) // a key that is not valid opens nothing
		m.id = &id
	}
	return m.id
}

// owns reports whether a member's key starts with a hash.
func (d *Decoder) owns(m *member, hash []byte) bool {
	return m != nil && m.kind != wire.NodeNone && slices.Equal(d.identity(m).Public[:len(hash)], hash)
}

// owners returns the members whose keys start with a hash.
func (d *Decoder) owners(hash []byte) []*member {
	for _, m := range d.unkeyed {
		first := d.identity(m).Public[0]
		if !slices.ContainsFunc(d.byHash[first], func(old *member) bool { return *old.id == *m.id }) {
			d.byHash[first] = append(d.byHash[first], m)
		}
	}
	d.unkeyed = nil
	if len(hash) == 1 {
		return d.byHash[hash[0]]
	}
	return slices.DeleteFunc(slices.Clone(d.byHash[hash[0]]), func(m *member) bool { return !d.owns(m, hash) })
}

// nameOf returns the one node that a hash can stand for, or else the hash in hex. Among several, a repeater wins
// if the hash is a hop.
func (d *Decoder) nameOf(hash []byte, hop bool) string {
	owners := d.owners(hash)
	if len(owners) > 1 && hop {
		owners = slices.DeleteFunc(slices.Clone(owners), func(m *member) bool { return m.kind != wire.NodeRepeater })
	}
	if len(owners) == 1 {
		return owners[0].GetName()
	}
	return hex.EncodeToString(hash)
}

// pair is the two ends of a packet. In a request, from is nil for a sender from outside the session.
type pair struct {
	from, to *member
}

func (d *Decoder) secret(p pair) wire.Secret {
	secret, ok := d.secrets.Get(p)
	if !ok {
		secret = d.identity(p.from).Shared(d.identity(p.to).Public)
		d.secrets.Put(p, secret)
		d.secrets.Put(pair{p.to, p.from}, secret)
	}
	return secret
}

// open finds the two nodes of an envelope. origin is the node that started it, if that is known.
// The MAC has two bytes, so among many pairs some pass by chance, and the plaintext must make sense too.
func (d *Decoder) open(t wire.Type, e wire.Envelope, origin *member) (pair, []byte) {
	try := func(p pair) []byte {
		if plain, ok := e.Open(d.secret(p)); ok && plausible(t, plain) {
			return plain
		}
		return nil
	}
	hashes := [2]byte{e.From, e.To}
	for _, p := range d.talking[hashes] {
		if plain := try(p); plain != nil {
			return p, plain
		}
	}
	senders := d.owners(hashes[:1])
	if d.owns(origin, hashes[:1]) {
		senders = append([]*member{origin}, senders...)
	}
	for _, from := range senders {
		for _, to := range d.owners(hashes[1:]) {
			if from.kind != wire.NodeCompanion && to.kind != wire.NodeCompanion {
				continue
			}
			if plain := try(pair{from, to}); plain != nil {
				back := [2]byte{e.To, e.From}
				d.talking[hashes] = append(d.talking[hashes], pair{from, to})
				d.talking[back] = append(d.talking[back], pair{to, from})
				return pair{from, to}, plain
			}
		}
	}
	return pair{}, nil
}

func plausible(t wire.Type, plain []byte) bool {
	switch t {
	case wire.TypeText:
		text, ok := wire.ParseText(plain)
		return ok && text.Type <= wire.TextCLICommand
	case wire.TypePath:
		path, ok := wire.ParseReturnedPath(plain)
		return ok && slices.Contains([]wire.Type{wire.TypeAck, wire.TypeResponse, wire.TypeRawCustom}, path.ExtraType)
	}
	return true
}
