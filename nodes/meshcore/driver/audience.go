package driver

import (
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// Whom a message is meant for. A channel is its key, whatever each node calls it. A room's members
// subscribe to the room's own address.

func (n *node) nodeAddress(key wire.Prefix) nodes.Address { return n.spec.Address("node", key[:]) }

func (n *node) channelAddress(key wire.ChannelKey) nodes.Address {
	return n.spec.Address("channel", key[:])
}

func (c *companion) subscribe() {
	addresses := []nodes.Address{c.nodeAddress(c.self.Public.Prefix())}
	for _, channel := range c.channels {
		addresses = append(addresses, c.channelAddress(channel.Key))
	}
	for _, room := range c.rooms {
		addresses = append(addresses, c.nodeAddress(room))
	}
	c.host.Subscribe(addresses)
}

// subscribe leaves out repeaters and sensors, which take no messages, and a real room, which does not tell.
func (c *console) subscribe() {
	if c.kind == wire.NodeRoom && c.spec.SimulatedAir {
		c.host.Subscribe([]nodes.Address{c.nodeAddress(c.self.Public.Prefix())})
	}
}

// loggingIn makes the node a member of a room that would let it in: a login that is lost is a loss like any other.
func (c *companion) loggingIn(command []byte) {
	r := wire.NewReader(command[1:])
	key := r.Key()
	if peer := c.mesh.withKey(key[:]); peer != nil && peer.room.admits(string(r.Rest())) {
		c.join(key.Prefix())
	}
}

// join makes the node a member of a peer, if that is a room of the session.
func (c *companion) join(key wire.Prefix) {
	peer := c.mesh.withKey(key[:])
	if peer != nil && peer.kind == wire.NodeRoom && !slices.Contains(c.rooms, key) {
		c.rooms = append(c.rooms, key)
		c.subscribe()
	}
}

// room is what the bench has seen of a room's settings and posts. Its methods take nil for another kind of node.
type room struct {
	adminPassword, guestPassword string
	readOnly                     bool // anyone may read
	// posts has those that the room holds, oldest first.
	posts []post
	// ownPosts counts those that were typed at its console.
	ownPosts uint32
}

// post is a message that a room holds.
type post struct {
	key    string
	author [4]byte
	text   string
	// stamp is the room's own. It is 0 until the post has been seen on its way to a member.
	stamp uint32
}

// maxPosts is how many a room holds.
const maxPosts = 32

func newRoom(spec *nodes.Spec) *room {
	if wire.NodeTypeOf(spec.GetRole()) != wire.NodeRoom {
		return nil
	}
	r := &room{adminPassword: "password", guestPassword: spec.GetGuestPassword()}
	if password := spec.GetAdminPassword(); password != "" {
		r.adminPassword = password
	}
	for _, line := range spec.GetCommands() {
		r.follow(bare(line))
	}
	return r
}

// follow takes note of a line that the node has carried out.
func (r *room) follow(line string) {
	if r == nil {
		return
	}
	if password, ok := strings.CutPrefix(line, "password "); ok {
		r.adminPassword = password
	}
	if password, ok := strings.CutPrefix(line, "set guest.password "); ok {
		r.guestPassword = password
	}
	if value, ok := strings.CutPrefix(line, "set allow.read.only "); ok {
		r.readOnly = strings.HasPrefix(value, "on")
	}
}

func (r *room) admits(password string) bool {
	return r != nil && (r.readOnly || password == r.adminPassword || password == r.guestPassword)
}

// hold adds a post, unless it is a retry.
func (r *room) hold(key string, author wire.PublicKey, text string) {
	if r != nil && !slices.ContainsFunc(r.posts, func(p post) bool { return p.key == key }) {
		held := post{key: key, author: [4]byte(author[:]), text: text[:min(len(text), maxPost)]}
		r.posts = append(r.posts[max(len(r.posts)+1-maxPosts, 0):], held)
	}
}

// losePosts follows a restart. Those that have been passed on may still be on their way.
func (r *room) losePosts() {
	if r != nil {
		r.posts = slices.DeleteFunc(r.posts, func(p post) bool { return p.stamp == 0 })
	}
}

// postKey returns the key of the message that a room passes on in a text. The room stamps a post anew,
// and passes on the oldest first, so a new stamp belongs to the oldest post with that author and those words.
func (m *mesh) postKey(from wire.Prefix, text wire.Text) string {
	if peer := m.withKey(from[:]); peer != nil && peer.room != nil {
		for i := range peer.room.posts {
			p := &peer.room.posts[i]
			if p.author == text.Author && p.text == text.Text && (p.stamp == 0 || p.stamp == text.Timestamp) {
				p.stamp = text.Timestamp
				return p.key
			}
		}
	}
	return wire.MessageKey(append(from[:], text.Author[:]...), text)
}

// postedOwn reports a post that was typed at the room's console.
func (c *console) postedOwn(text string) {
	c.room.ownPosts++
	self := c.self.Public.Prefix()
	key := wire.DirectKey(self, self, wire.Text{Timestamp: c.room.ownPosts, Text: text})
	c.room.hold(key, c.self.Public, text)
	c.host.Sent(nodes.Message{
		Key: key, From: c.spec.GetName(), Channel: c.spec.GetName(),
		Text:    wire.Readable(text[:min(len(text), maxPost)]),
		Address: c.nodeAddress(self), Kept: maxPosts,
	})
}
