package driver

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/internal/pending"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// patience is how long a node may take over a command, in simulated time, before it is taken not to answer.
const patience = 10 * time.Second

// node is what the drivers of companions and of consoles have in common.
type node struct {
	mesh *mesh
	spec *nodes.Spec
	host nodes.Host
	kind wire.NodeType
	// planned is the identity that the fixture gives the node.
	planned func() (wire.Identity, error)
	// draws is how many random numbers the node must use up at each boot; see rng.go.
	draws int

	// self is the identity that the node has. Its private half is zero where it cannot be read.
	self    wire.Identity
	secrets map[wire.PublicKey]wire.Secret
	// rekeyed says that the node was given a new key, so that a change of key is not a sign of a wipe.
	rekeyed bool
	version string
	kept    kept
	clock   clock
	relaying
	// opening holds the fixture's commands that need the air, until the node is on it.
	opening []string
	// warnings wait for the same, since Start has no Host.
	warnings []string
	reading  atomic.Pointer[reading]

	// The rest belongs to the session's goroutine, where other nodes' drivers read it too.
	listed wire.PublicKey
	room   *room // nil unless it is one
	// writers have sent the node a text. In a large mesh they are far fewer than the nodes with one hash.
	writers    []*node
	on, served bool
	stops      int
	calls      pending.Set
	// printing is set while the node's output is handled. The node may then be in the middle of a call.
	printing bool
}

func newNode(m *mesh, spec *nodes.Spec, host nodes.Host) *node {
	return &node{
		mesh: m, spec: spec, host: host, kind: wire.NodeTypeOf(spec.GetRole()), room: newRoom(spec),
		planned: sync.OnceValues(func() (wire.Identity, error) { return wire.IdentityOf(spec.Seed, spec.Node) }),
	}
}

func (n *node) placed() bool { return n.spec.Lat != nil && n.spec.Lon != nil }

func (n *node) Serve() { n.served = true }

func (n *node) Version() string {
	if r := n.reading.Load(); r != nil {
		return r.version
	}
	return n.version
}

func (n *node) PublicKey() []byte {
	if r := n.reading.Load(); r != nil {
		return slices.Clone(r.key[:])
	}
	if n.self.Public == (wire.PublicKey{}) {
		return nil
	}
	return slices.Clone(n.self.Public[:])
}

func (n *node) plannedKey() wire.PublicKey {
	id, _ := n.planned() // Check has passed
	return id.Public
}

// warn tells the user of something that is lost or does not work, now or else when the node is on the air.
func (n *node) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if n.on {
		n.host.Warn(warning)
	} else {
		n.warnings = append(n.warnings, warning)
	}
}

func (n *node) Install() error {
	n.forget()
	return n.writeIdentity()
}

func (n *node) writeIdentity() error {
	if !n.spec.Provisioned {
		return nil
	}
	id, err := n.planned()
	if err != nil {
		return apierr.Invalid.Errorf("%w", err)
	}
	n.setIdentity(id)
	return n.spec.Flash.Write(wire.IdentityFile, id.File())
}

func (n *node) setIdentity(id wire.Identity) { n.self, n.secrets = id, nil }

// foundKey takes note of the key that the node says it has after a boot.
func (n *node) foundKey(key wire.PublicKey, boot nodes.Boot) {
	defer func() { n.rekeyed = false }()
	if key == n.self.Public {
		return
	}
	if !boot.Provision && !n.rekeyed {
		n.forget()
		n.takeUpRules()
	}
	n.setIdentity(wire.Identity{Public: key})
	if !n.spec.Provisioned {
		return
	}
	file, _ := n.spec.Flash.Read(wire.IdentityFile) // without it, the node's packets are only not decoded
	if id, ok := wire.ParseIdentityFile(file); ok && id.Public == key {
		n.setIdentity(id)
	}
}

// announce makes the node's identity known to other drivers, and to decoders if they cannot derive it.
func (n *node) announce() {
	if n.listed == n.self.Public {
		return
	}
	first := n.listed == wire.PublicKey{}
	n.mesh.list(n)
	if n.self.Private == [64]byte{} {
		return
	}
	if planned, _ := n.planned(); !first || planned != n.self {
		n.host.Learn(nodes.Secret{Kind: wire.SecretIdentity, Name: n.spec.GetName(), Key: slices.Clone(n.self.Private[:])})
	}
}

func (n *node) learnRegion(name string, key wire.RegionKey) {
	n.host.Learn(nodes.Secret{Kind: wire.SecretRegion, Name: wire.Readable(name), Key: key[:]})
}

// started begins a time on the air, and types the lines that waited for it.
func (n *node) started(d nodes.Driver) {
	n.on = true
	n.announce()
	n.tellRules()
	for _, warning := range n.warnings {
		n.host.Warn(warning)
	}
	for _, line := range n.opening {
		d.Type(line, time.Minute, func(_ string, err error) {
			if err != nil {
				n.host.Log(fmt.Sprintf("the fixture's command %q failed: %v", line, err))
			}
		})
	}
	n.opening, n.warnings = nil, nil
}

// stopped ends a time on the air, with its timers and its calls. Only the call that asked for it, if any, succeeds.
func (n *node) stopped(asked *call) {
	if n.on {
		n.clock.at(n.host.Date())
	}
	n.on = false
	n.loseUnsavedRules()
	n.stops++
	if asked != nil {
		asked.answer("")
	}
	n.calls.EndAll(apierr.State.Errorf("%s lost power before it answered", n.spec.GetName()))
}

// after calls f once d has passed, unless the node loses power first.
func (n *node) after(d time.Duration, f func()) *engine.Timer {
	stops := n.stops
	return n.host.After(d, func() {
		if n.stops == stops {
			f()
		}
	})
}
