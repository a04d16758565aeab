// Package companion is the role that an app talks to.
package companion

import (
	"cmp"
	"fmt"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	protocolVersion = 13
	buffers         = 16

	defaultContacts = 100
	mostContacts    = 510 // the protocol reports half the size in one byte
	mostQueued      = 4096
)

// CheckTables refuses table sizes that no companion can have.
func CheckTables(n *pb.Node) error {
	if n.MaxContacts > mostContacts {
		return apierr.Invalid.Errorf(
			"max_contacts is %d, but a companion can tell its app of no more than %d",
			n.MaxContacts,
			mostContacts,
		)
	}
	if n.MaxQueuedMessages > mostQueued {
		return apierr.Invalid.Errorf(
			"max_queued_messages is %d; use %d or fewer (most boards have 256)",
			n.MaxQueuedMessages,
			mostQueued,
		)
	}
	return nil
}

type companion struct {
	*core.Node
	uart
	prefs    prefs
	contacts contacts
	channels channels
	inbox    inbox
	awaited  awaited

	// scope overrides the default scope, and unscoped both, until the node restarts.
	scope    mc.RegionKey
	unscoped bool
	// signing is the data to sign, or nil outside a signing session.
	signing []byte
}

// prefs are the settings that only a companion has.
type prefs struct {
	Repeat bool
	PIN    uint32
	Scope  mc.Scope
	// ManualAdd has bit 0 set if only the types in AutoAdd are added.
	ManualAdd, AutoAdd, AutoAddMaxHops byte
	// TelemetryModes has two bits for each bit of a permission.
	TelemetryModes byte
	LocationPolicy byte
}

type savedPrefs struct {
	Common core.Prefs
	Own    prefs
}

const prefsFile core.File[savedPrefs] = "prefs"

// Boot starts a companion.
func Boot(n *core.Node) core.Role {
	c := &companion{Node: n}
	n.Buffers, n.Tap = buffers, c
	c.inbox.limit = int(cmp.Or(n.Spec.MaxQueuedMessages, mc.UsualQueue))
	c.contacts.limit = int(cmp.Or(n.Spec.MaxContacts, defaultContacts))
	c.loadPrefs()
	c.loadChannels()
	c.loadContacts()
	if newest := c.contacts.newest(); newest != 0 {
		n.SetDate(newest + 1)
	}
	return c
}

func (c *companion) loadPrefs() {
	saved, ok := prefsFile.Load(c.Node)
	if !ok {
		c.Prefs.Name = fmt.Sprintf("%X", c.Self.Public[:4])
		return
	}
	p := saved.Common.Stored()
	p.RxDelay, p.AirtimeFactor, p.Radio.BandwidthKHz = min(
		p.RxDelay,
		20,
	), min(
		p.AirtimeFactor,
		9,
	), max(
		p.Radio.BandwidthKHz,
		7.8,
	)
	c.Prefs, c.prefs = p, saved.Own
}

// saved saves the settings, and returns the reply that says so.
func (c *companion) saved() reply {
	prefsFile.Save(c.Node, savedPrefs{c.Prefs, c.prefs})
	return ok
}

// Run implements core.Role.
func (c *companion) Run() {
	c.serve()
	if c.Due(&c.contacts.saveTimer) {
		c.saveContacts()
	}
}

// Refuses implements core.Role.
func (c *companion) Refuses(*mc.Parsed) nodes.Reason {
	if c.prefs.Repeat {
		return 0
	}
	return nodes.Companion
}

// flood returns the way of the node's own floods, apart from its adverts.
func (c *companion) flood() core.Way {
	if c.unscoped {
		return core.Flood(mc.RegionKey{}, c.Prefs.PathMode)
	}
	return core.Flood(cmp.Or(c.scope, c.prefs.Scope.Key), c.Prefs.PathMode)
}

func (c *companion) wayTo(to *contact) core.Way {
	if to.PathLen == mc.NoPath {
		return c.flood()
	}
	return core.Direct(to.PathLen, to.Path[:])
}
