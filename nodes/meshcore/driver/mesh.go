package driver

import (
	"slices"
	"sync"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/internal/recent"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// mesh is what the drivers of one session know of each other.
type mesh struct {
	seed uint64

	// mu guards what Start reads.
	mu     sync.Mutex
	nodes  []*node
	byName map[string]*node
	atlas  *atlas // nil until it is needed, and after each change
	draws  map[int]bool
	needs  *nodes.Needs

	// The rest belongs to the session's goroutine.
	echoes  []*companion
	byHash  [256][]*node                    // the nodes that have started, by the first byte of their keys
	senders recent.Map[string, string]      // the names of those who sent on a channel, by message key
	starts  recent.Map[uint64, directStart] // by packet
}

// rememberedMessages is far more than are on their way at once.
const rememberedMessages = 1 << 14

func newMesh(seed uint64) *mesh {
	m := &mesh{seed: seed, byName: map[string]*node{}, draws: map[int]bool{}}
	m.senders.Limit, m.starts.Limit = rememberedMessages, rememberedPackets
	return m
}

func (m *mesh) Add(spec *nodes.Spec, host nodes.Host) nodes.Driver {
	n := newNode(m, spec, host)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.nodes, m.byName[spec.GetName()], m.atlas = append(m.nodes, n), n, nil
	if m.needs == nil {
		m.needs = nodes.NeedsOf(spec.Fixture)
	}
	if wire.QuirksOf(spec).SharedRandom {
		n.draws = m.claimDraws(spec)
	}
	if spec.GetRole() != pb.Role_ROLE_COMPANION {
		return newConsole(n)
	}
	c := newCompanion(n)
	if spec.GetEcho() {
		m.echoes = append(m.echoes, c)
	}
	return c
}

func (m *mesh) Remove(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.byName[name]; n != nil {
		m.nodes, m.atlas = without(m.nodes, n), nil
		m.byHash[n.listed[0]] = without(m.byHash[n.listed[0]], n)
		m.echoes = slices.DeleteFunc(m.echoes, func(c *companion) bool { return c.node == n })
		delete(m.byName, name)
		delete(m.draws, n.draws)
	}
}

func without(list []*node, n *node) []*node {
	return slices.DeleteFunc(list, func(other *node) bool { return other == n })
}

// named returns a node of the session, or nil.
func (m *mesh) named(name string) *node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byName[name]
}

// all returns the session's nodes.
func (m *mesh) all() []*node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.nodes)
}

// needed returns the nodes that one must know for the fixture to work, the most needed first.
func (m *mesh) needed(n *node) (peers []*node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range m.needs.Of(n.spec.Node) {
		if peer := m.byName[name]; peer != nil && peer.spec.Provisioned {
			peers = append(peers, peer)
		}
	}
	return peers
}

// names returns the names of the session's nodes.
func (m *mesh) names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := make([]string, len(m.nodes))
	for i, n := range m.nodes {
		names[i] = n.spec.GetName()
	}
	return names
}

// list makes the key that a node has now known to the others.
func (m *mesh) list(n *node) {
	if key := n.self.Public; key != n.listed {
		m.byHash[n.listed[0]] = without(m.byHash[n.listed[0]], n)
		m.byHash[key[0]], n.listed = append(m.byHash[key[0]], n), key
	}
}

// withKey returns the node whose key starts with these bytes, or nil.
func (m *mesh) withKey(prefix []byte) *node {
	for _, n := range m.byHash[prefix[0]] {
		if slices.Equal(n.listed[:len(prefix)], prefix) {
			return n
		}
	}
	return nil
}
