package server

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// permissions has a client's rank in its low bits, and the alerts that it wants of a sensor in its high ones.
type permissions byte

const (
	guest permissions = iota
	readOnly
	readWrite
	admin

	lowAlerts  permissions = 1 << 6
	highAlerts permissions = 1 << 7
)

func (p permissions) rank() permissions { return p & admin }

// client is an entry of the access list. Its exported fields are saved.
type client struct {
	Key         mc.PublicKey
	Permissions permissions
	// Path is nil if the way to the client is not known.
	Path *mc.Path
	// Since is the time of the last post of a room that the client has.
	Since uint32

	// lastStamp is that of its last packet, to tell a replay.
	lastStamp uint32
	activeAt  uint32
	push      push
}

func (c *client) isAdmin() bool { return c.Permissions.rank() == admin }

// wayOr returns the client's path if it is known.
func (c *client) wayOr(flood core.Way) core.Way {
	if c == nil || c.Path == nil {
		return flood
	}
	return core.Direct(c.Path.LengthByte(), c.Path.Hashes)
}

type clients struct {
	list []*client
	// beyond is what removals have left after the end of the list. A room whose turn points there serves it once more.
	beyond    []*client
	saveTimer core.Timer
}

const (
	maxClients                      = 20
	clientsFile core.File[[]client] = "clients"
)

func (s *server) loadClients() {
	saved, _ := clientsFile.Load(s.Node)
	for _, c := range saved {
		s.clients.list = append(s.clients.list, &c)
	}
}

// listed reports whether a client is saved, and shown to an admin who asks over the air.
func (s *server) listed(c *client) bool { return c.isAdmin() || s.room == nil && c.Permissions != 0 }

func (s *server) saveClients() {
	var saved []client
	for _, c := range s.clients.list {
		if s.listed(c) {
			saved = append(saved, client{Key: c.Key, Permissions: c.Permissions, Path: c.Path, Since: c.Since})
		}
	}
	clientsFile.Save(s.Node, saved)
}

func (s *server) clientsChanged() { s.Start(&s.clients.saveTimer, core.SaveDelay) }

func (t *clients) index(prefix []byte) int {
	return slices.IndexFunc(t.list, func(c *client) bool { return bytes.HasPrefix(c.Key[:], prefix) })
}

// find returns nil for a stranger.
func (t *clients) find(key mc.PublicKey) *client {
	if i := t.index(key[:]); i >= 0 {
		return t.list[i]
	}
	return nil
}

// put returns a client, which it adds if need be. A full list loses the longest idle who is not an admin, or else its last.
func (t *clients) put(key mc.PublicKey, initial permissions) *client {
	if known := t.find(key); known != nil {
		return known
	}
	added := &client{Key: key, Permissions: initial}
	if len(t.list) < maxClients {
		t.list, t.beyond = append(t.list, added), t.beyond[min(1, len(t.beyond)):]
		return added
	}
	slot, oldest := maxClients-1, uint32(math.MaxUint32)
	for i, c := range t.list {
		if !c.isAdmin() && c.activeAt < oldest {
			slot, oldest = i, c.activeAt
		}
	}
	t.list[slot] = added
	return added
}

func (t *clients) remove(i int) {
	last := *t.list[len(t.list)-1]
	t.list, t.beyond = slices.Delete(t.list, i, i+1), slices.Insert(t.beyond, 0, &last)
}

// at returns the client in a slot that is or has been in use.
func (t *clients) at(slot int) *client {
	if slot < len(t.list) {
		return t.list[slot]
	}
	return t.beyond[slot-len(t.list)]
}

// setPermissions is `setperm KEY N`. The rank of guest removes a client, whom the start of a key is enough to name.
func (s *server) setPermissions(in input) string {
	digits, number, found := strings.Cut(in.args, " ")
	if !found {
		return "Err - bad params"
	}
	key, valid := parseHex(digits, len(mc.PublicKey{}))
	if !valid {
		return "Err - bad pubkey"
	}
	given, i := permissions(atoi(number)), s.clients.index(key)
	switch {
	case given.rank() == guest && i >= 0:
		s.clients.remove(i)
	case given.rank() != guest && len(key) == len(mc.PublicKey{}):
		s.clients.put(mc.PublicKey(key), 0).Permissions = given
	default:
		return "Err - invalid params"
	}
	s.clientsChanged()
	return "OK"
}

func (s *server) printClients(input) string {
	out := []byte("ACL:\r\n")
	for _, c := range s.clients.list {
		if c.Permissions != 0 {
			out = fmt.Appendf(out, "%02X %X\n", byte(c.Permissions), c.Key[:])
		}
	}
	s.console.print(string(out))
	return ""
}
