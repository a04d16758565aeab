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

// change carries out an admin message that is not a request, and reports whether it was well formed.
// A verb that the model lacks does nothing.
func (n *node) change(m *mt.AdminMessage) bool {
	s := n.settings
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_SetOwner:
		return n.setOwner(verb.SetOwner)
	case *mt.AdminMessage_SetChannel:
		return n.setChannel(verb.SetChannel)
	case *mt.AdminMessage_SetConfig:
		return n.setConfig(verb.SetConfig)
	case *mt.AdminMessage_SetModuleConfig:
		group := groupOf(verb.SetModuleConfig)
		if group < 0 {
			return false
		}
		s.Modules[group] = verb.SetModuleConfig
		n.save(true)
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
		s.FixedPosition, n.fromPhone = m.GetSetFixedPosition(), nil
		n.position().FixedPosition = s.FixedPosition != nil
		n.after(sendPosition, 0)
		n.save(false)
	default:
		n.control(m)
	}
	return true
}

// control carries out the verbs that concern the node as a whole.
func (n *node) control(m *mt.AdminMessage) {
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_SetTimeOnly:
		n.setDate(verb.SetTimeOnly)
	case *mt.AdminMessage_BeginEditSettings:
		n.editing = true
	case *mt.AdminMessage_CommitEditSettings:
		n.editing = false
		n.save(true)
	case *mt.AdminMessage_RebootSeconds:
		n.due[reboot] = engine.Never
		if verb.RebootSeconds >= 0 {
			n.after(reboot, time.Duration(verb.RebootSeconds)*time.Second)
		}
	case *mt.AdminMessage_FactoryResetConfig, *mt.AdminMessage_FactoryResetDevice:
		key, reboots := n.security().PrivateKey, n.settings.RebootCount
		n.settings, n.db, n.editing = n.factorySettings(), database{limit: n.db.limit}, false
		if _, keepsKey := verb.(*mt.AdminMessage_FactoryResetConfig); keepsKey {
			n.security().PrivateKey = key
		}
		n.settings.RebootCount = reboots
		n.save(true)
	case *mt.AdminMessage_NodedbReset:
		for _, p := range n.db.listed() {
			if keepFavorites := verb.NodedbReset; !keepFavorites || !p.IsFavorite {
				n.db.remove(p.Num)
			}
		}
		n.save(true)
	default:
		if n.changePeer(m) && !n.editing {
			n.saveNodes()
		}
	}
}

// changePeer carries out the verbs that concern one entry of the node database, and reports whether m is one.
func (n *node) changePeer(m *mt.AdminMessage) bool {
	entry := func(num uint32) *mt.NodeInfo { return cmp.Or(n.db.edit(num), &mt.NodeInfo{}) }
	switch verb := m.Verb.(type) {
	case *mt.AdminMessage_AddContact:
		n.addContact(verb.AddContact)
	case *mt.AdminMessage_RemoveByNodenum:
		n.db.remove(verb.RemoveByNodenum)
	case *mt.AdminMessage_SetFavoriteNode:
		entry(verb.SetFavoriteNode).IsFavorite = true
	case *mt.AdminMessage_RemoveFavoriteNode:
		entry(verb.RemoveFavoriteNode).IsFavorite = false
	case *mt.AdminMessage_SetIgnoredNode:
		ignore(entry(verb.SetIgnoredNode))
	case *mt.AdminMessage_RemoveIgnoredNode:
		entry(verb.RemoveIgnoredNode).IsIgnored = false
	case *mt.AdminMessage_ToggleMutedNode:
		info := entry(verb.ToggleMutedNode)
		info.IsMuted = !info.IsMuted
	default:
		return false
	}
	return true
}

// addContact replaces a node's key, unlike an announcement, unless the user has verified the old one.
func (n *node) addContact(c *mt.SharedContact) {
	if c.User == nil || c.NodeNum == n.num {
		return
	}
	info := n.db.entry(c.NodeNum)
	if info.IsKeyManuallyVerified && !c.ManuallyVerified && !bytes.Equal(info.GetUser().GetPublicKey(), c.User.PublicKey) {
		return
	}
	info.User, info.IsFavorite = storedUser(c.NodeNum, c.User), !c.ShouldIgnore
	info.IsKeyManuallyVerified = info.IsKeyManuallyVerified || c.ManuallyVerified
	if c.ShouldIgnore {
		ignore(info)
	}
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
	n.saveNodes()
	n.after(retune, 0)
	if restart {
		n.after(reboot, rebootDelay)
	}
}

func (n *node) setOwner(u *mt.User) bool {
	for _, name := range []string{u.LongName, u.ShortName} {
		if name != "" && strings.TrimSpace(name) == "" {
			return false
		}
	}
	old, u := n.settings.Owner, storedUser(n.num, u)
	owner := proto.CloneOf(old)
	owner.LongName, owner.ShortName = cmp.Or(u.LongName, old.LongName), cmp.Or(u.ShortName, old.ShortName)
	owner.IsLicensed, owner.IsUnmessagable = u.IsLicensed, cmp.Or(u.IsUnmessagable, old.IsUnmessagable)
	if !proto.Equal(owner, old) {
		n.settings.Owner = owner
		n.save(true)
	}
	return true
}

func (n *node) setChannel(c *mt.Channel) bool {
	if !wire.SetChannel(n.settings.Channels, c) {
		return false
	}
	n.save(false)
	return true
}

func (n *node) setConfig(c *mt.Config) bool {
	group := groupOf(c)
	if group < 0 {
		return false
	}
	old := n.settings.Configs[group]
	n.settings.Configs[group] = c
	restart := true
	switch now := c.Group.(type) {
	case *mt.Config_Device:
		restart = now.Device.Role != old.GetDevice().Role || now.Device.RebroadcastMode != old.GetDevice().RebroadcastMode
	case *mt.Config_Lora:
		was := old.GetLora()
		restart = wire.Radio(now.Lora, "") != wire.Radio(was, "") || now.Lora.Region != was.Region || now.Lora.TxPower != was.TxPower
	case *mt.Config_Power, *mt.Config_Display:
		restart = !proto.Equal(c, old)
	case *mt.Config_Security:
		// With no one to manage it, a managed node could never be changed again.
		now.Security.IsManaged = now.Security.IsManaged && len(now.Security.AdminKey) > 0
		restart = false
	}
	n.save(restart)
	return true
}
