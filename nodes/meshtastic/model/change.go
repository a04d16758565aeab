package model

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// rebootDelay is the time from saving a setting that needs a restart to that restart.
const rebootDelay = 7 * time.Second

// change carries out an admin message that is not a request, and returns the verdict on it.
// A verb that the model lacks does nothing.
func (n *node) change(m *mt.AdminMessage) mt.Reason {
	s := n.settings
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_SetOwner:
		return n.setOwner(verb.SetOwner)
	case *mt.AdminMessage_SetChannel:
		return n.setChannel(verb.SetChannel)
	case *mt.AdminMessage_SetConfig:
		n.setConfig(verb.SetConfig)
	case *mt.AdminMessage_SetModuleConfig:
		n.setModule(verb.SetModuleConfig)
	case *mt.AdminMessage_SetCannedMessageModuleMessages:
		s.CannedMessages = verb.SetCannedMessageModuleMessages
		n.save(false)
	case *mt.AdminMessage_SetRingtoneMessage:
		s.Ringtone = verb.SetRingtoneMessage
		n.save(false)
	case *mt.AdminMessage_StoreUiConfig:
		s.Ui = verb.StoreUiConfig
		n.save(false)
	case *mt.AdminMessage_SetFixedPosition, *mt.AdminMessage_RemoveFixedPosition:
		n.fixPosition(m.GetSetFixedPosition())
	default:
		n.control(m)
	}
	return mt.Reason_REASON_NONE
}

// fixPosition sets and broadcasts the node's position, or takes it away if p is nil.
func (n *node) fixPosition(p *mt.Position) {
	n.settings.FixedPosition, n.position().FixedPosition = p, p != nil
	n.db.own.Position, n.located = nil, false
	if p != nil {
		n.locate(p)
	}
	n.save(false)
	n.keepNodes()
	n.broadcastPosition()
}

// control carries out the verbs that concern the node as a whole.
func (n *node) control(m *mt.AdminMessage) {
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_SetTimeOnly:
		n.setDate(verb.SetTimeOnly, appSource)
	case *mt.AdminMessage_BeginEditSettings:
		n.editing = true
	case *mt.AdminMessage_CommitEditSettings:
		n.editing = false
		n.save(true)
		n.saveNodes()
	case *mt.AdminMessage_RebootSeconds:
		n.due[reboot] = engine.Never
		if verb.RebootSeconds >= 0 {
			n.after(reboot, time.Duration(verb.RebootSeconds)*time.Second)
		}
	case *mt.AdminMessage_FactoryResetConfig, *mt.AdminMessage_FactoryResetDevice:
		_, keepKey := verb.(*mt.AdminMessage_FactoryResetConfig)
		n.factoryReset(keepKey)
	case *mt.AdminMessage_NodedbReset:
		n.forgetNodes(verb.NodedbReset || serves(n.device().Role))
	default:
		n.changePeer(m)
	}
}

func (n *node) factoryReset(keepKey bool) {
	key, old := n.security().PrivateKey, n.settings
	n.settings, n.db, n.editing = n.factorySettings(), newDatabase(n.db.limit), false
	if keepKey {
		n.security().PrivateKey = key
	}
	// The firmware shows its old public key until it has a region again.
	n.settings.RebootCount, n.settings.Owner.PublicKey = old.RebootCount, old.Owner.PublicKey
	n.forgetBroadcasts()
	n.write(broadcastsFile, wire.Marshal(n.stored))
	n.saveNodes()
	n.save(true)
}

func (n *node) forgetNodes(keepFavorites bool) {
	for _, p := range n.db.listed() {
		if !keepFavorites || !p.IsFavorite {
			n.db.remove(p.Num)
		}
	}
	if !n.position().FixedPosition {
		n.db.own.Position, n.located = nil, false
	}
	n.saveNodes()
	n.after(reboot, rebootDelay)
}

// changePeer carries out the verbs that concern one entry of the node database.
func (n *node) changePeer(m *mt.AdminMessage) {
	mark := func(num uint32, change func(*mt.NodeInfo)) {
		if info := n.db.edit(num); info != nil {
			change(info)
			n.keepNodes()
		}
	}
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_AddContact:
		n.addContact(verb.AddContact)
	case *mt.AdminMessage_RemoveByNodenum:
		n.db.remove(verb.RemoveByNodenum)
		n.saveNodes()
	case *mt.AdminMessage_SetFavoriteNode:
		mark(verb.SetFavoriteNode, func(info *mt.NodeInfo) { info.IsFavorite = true })
	case *mt.AdminMessage_RemoveFavoriteNode:
		mark(verb.RemoveFavoriteNode, func(info *mt.NodeInfo) { info.IsFavorite = false })
	case *mt.AdminMessage_SetIgnoredNode:
		mark(verb.SetIgnoredNode, ignore)
	case *mt.AdminMessage_RemoveIgnoredNode:
		mark(verb.RemoveIgnoredNode, func(info *mt.NodeInfo) { info.IsIgnored = false })
	case *mt.AdminMessage_ToggleMutedNode:
		mark(verb.ToggleMutedNode, func(info *mt.NodeInfo) { info.IsMuted = !info.IsMuted })
	}
}

// keepNodes writes the node database, unless an edit is open.
func (n *node) keepNodes() {
	if !n.editing {
		n.saveNodes()
	}
}

// addContact replaces a node's key, unlike an announcement, unless the user has verified the old one.
// The contact becomes a favourite, but not of a base, where that would change how it relays.
func (n *node) addContact(c *mt.SharedContact) {
	if c.User == nil || c.NodeNum == n.num {
		return
	}
	info := n.db.entry(c.NodeNum)
	sameKey := bytes.Equal(info.GetUser().GetPublicKey(), c.User.PublicKey)
	if info.IsKeyManuallyVerified && !c.ManuallyVerified && !sameKey {
		return
	}
	info.User = storedUser(c.NodeNum, c.User)
	switch {
	case c.ShouldIgnore:
		info.IsFavorite = false
		ignore(info)
	case n.device().Role == mt.Role_ROLE_CLIENT_BASE:
		info.LastHeard = n.seconds()
	default:
		info.IsFavorite = true
	}
	info.IsKeyManuallyVerified = info.IsKeyManuallyVerified || c.ManuallyVerified && !c.ShouldIgnore
	n.saveNodes()
}

func ignore(info *mt.NodeInfo) {
	info.IsIgnored, info.Position, info.DeviceMetrics = true, nil, nil
	if info.User != nil {
		info.User.PublicKey = nil
	}
}

// save takes up a change in RAM. Outside an edit it also writes the flash, retunes, and restarts if need be.
func (n *node) save(restart bool) {
	n.adopt()
	if n.editing {
		return
	}
	n.write(settingsFile, wire.Marshal(n.settings))
	n.after(retune, 0)
	n.planPosition(n.now + 1)
	n.planMetrics(n.now + 1)
	if restart {
		n.after(reboot, rebootDelay)
	}
}

// setOwner renames the node, which outside an edit also announces itself.
func (n *node) setOwner(u *mt.User) mt.Reason {
	for _, name := range []string{u.LongName, u.ShortName} {
		if name != "" && strings.TrimSpace(name) == "" {
			return mt.Reason_REASON_BAD_REQUEST
		}
	}
	old := n.settings.Owner
	owner := proto.CloneOf(old)
	owner.LongName, owner.ShortName = cmp.Or(u.LongName, old.LongName), cmp.Or(u.ShortName, old.ShortName)
	owner.IsLicensed, owner.IsUnmessagable = u.IsLicensed, u.IsUnmessagable
	if proto.Equal(owner, old) {
		return mt.Reason_REASON_NONE
	}
	if old.IsUnmessagable != nil {
		owner.IsUnmessagable = new(u.GetIsUnmessagable())
	}
	n.settings.Owner = owner
	n.saveNews()
	if !n.editing {
		n.introduce(wire.Broadcast, 0, false, false)
	}
	n.save(true)
	n.keepNodes()
	return mt.Reason_REASON_NONE
}

func (n *node) setChannel(c *mt.Channel) mt.Reason {
	if c.Settings == nil {
		c.Role, c.Settings = mt.ChannelRole_CHANNEL_ROLE_DISABLED, &mt.ChannelSettings{}
	}
	if !wire.SetChannel(n.settings.Channels, c) {
		return mt.Reason_REASON_BAD_REQUEST
	}
	n.save(false)
	return mt.Reason_REASON_NONE
}
