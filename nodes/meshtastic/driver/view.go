package driver

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// view is what the driver has seen of its node, in handshakes and in admin messages.
type view struct {
	info     *mt.MyNodeInfo
	own      *mt.NodeInfo
	metadata *mt.DeviceMetadata
	slots    [wire.MaxChannels]*mt.Channel
	// groups holds each Config and ModuleConfig by the name of the field that is set in it.
	groups map[string]proto.Message
	others []*mt.NodeInfo
}

func (v *view) num() uint32  { return v.info.GetMyNodeNum() }
func (v *view) date() uint32 { return v.own.GetLastHeard() }

// user returns how the node announces itself. Its own entry keeps an old key until it restarts.
func (v *view) user() *mt.User {
	user, key := v.own.GetUser(), v.config("security").GetSecurity().GetPublicKey()
	if user != nil && len(key) > 0 {
		user = proto.CloneOf(user)
		user.PublicKey = key
	}
	return user
}

func (v *view) config(group string) *mt.Config {
	config, _ := v.groups[group].(*mt.Config)
	return config
}

func (v *view) channels() wire.Channels {
	return wire.NewChannels(v.slots[:], v.config("lora").GetLora())
}

func (v *view) primary() uint32 { return uint32(wire.Primary(v.slots[:])) }

func (v *view) channelName(slot uint32) string {
	if slot >= wire.MaxChannels {
		return strconv.Itoa(int(slot))
	}
	return cmp.Or(v.slots[slot].GetSettings().GetName(), wire.PresetName(v.config("lora").GetLora()))
}

// take reads a frame of the handshake, and reports whether it is one.
func (v *view) take(m *mt.FromRadio) bool {
	switch frame := m.Frame.(type) {
	case *mt.FromRadio_MyInfo:
		v.info = frame.MyInfo
	case *mt.FromRadio_Metadata:
		v.metadata = frame.Metadata
	case *mt.FromRadio_Channel:
		wire.SetChannel(v.slots[:], frame.Channel)
	case *mt.FromRadio_Config:
		v.setGroup(frame.Config)
	case *mt.FromRadio_ModuleConfig:
		v.setGroup(frame.ModuleConfig)
	case *mt.FromRadio_NodeInfo:
		if frame.NodeInfo.Num == v.num() {
			v.own = frame.NodeInfo
		} else if len(v.others) < wire.MaxDatabase {
			v.others = append(v.others, frame.NodeInfo)
		}
	case *mt.FromRadio_DeviceuiConfig, *mt.FromRadio_FileInfo, *mt.FromRadio_ConfigCompleteId:
	default:
		return false
	}
	return true
}

func (v *view) setGroup(group proto.Message) {
	if v.groups == nil {
		v.groups = map[string]proto.Message{}
	}
	if field := wire.Which(group); field != nil {
		v.groups[string(field.Name())] = group
	}
}

// follow notes an admin message on its way to the node.
func (v *view) follow(m *mt.AdminMessage) {
	if c := m.GetSetChannel(); c != nil {
		wire.SetChannel(v.slots[:], c)
	}
	if c := m.GetSetConfig(); c != nil {
		v.setGroup(c)
	}
}

// asked notes a request for the handshake.
func (v *view) asked(nonce uint32) {
	if nonce != wire.OnlyConfig {
		v.others = nil
	}
}

// slot returns the slot of the channel with that name or number, or of the primary one for "".
func (v *view) slot(channel string) (uint32, error) {
	var names []string
	for slot, c := range v.channels() {
		if c == nil {
			continue
		}
		if c.Name == channel || strconv.Itoa(slot) == channel {
			return uint32(slot), nil
		}
		names = append(names, c.Name)
	}
	if channel == "" || strings.EqualFold(channel, wire.PublicChannel) {
		return v.primary(), nil
	}
	return 0, apierr.NotFound.Errorf(
		"the node has no channel %q, only %s%s",
		channel,
		strings.Join(names, ", "),
		apierr.Suggest(channel, slices.Values(names)),
	)
}

// find returns the number of a node of the session or of the node's database, or one written as `!a1b2c3d4`.
func (d *driver) find(name string) (uint32, error) {
	if other := d.mesh.byName[name]; other != nil {
		return other.profile.Num, nil
	}
	if num, ok := wire.ParseID(name); ok {
		return num, nil
	}
	for _, info := range d.view.others {
		if info.User != nil && info.User.LongName == name {
			return info.Num, nil
		}
	}
	return 0, apierr.NotFound.Errorf(
		"there is no node %q; give a name or a number such as !a1b2c3d4%s",
		name,
		apierr.Suggest(name, maps.Keys(d.mesh.byName)),
	)
}

// nameOf is the inverse of find.
func (d *driver) nameOf(num uint32) string {
	if other := d.mesh.byNum[num]; other != nil {
		return other.spec.Name
	}
	for _, info := range d.view.others {
		if info.Num == num && info.GetUser().GetLongName() != "" {
			return info.User.LongName
		}
	}
	return wire.ID(num)
}

// teach gives decoders the node's rules, and the keys that it has and its fixture does not.
// A real radio has no air here.
func (d *driver) teach() {
	if !d.spec.SimulatedAir {
		return
	}
	d.tellRules()
	tell := func(kind, name string, key []byte) {
		if id := kind + "\x00" + name + "\x00" + string(key); !d.learnt[id] {
			d.learnt[id] = true
			d.host.Learn(nodes.Secret{Kind: kind, Name: name, Key: key})
		}
	}
	for _, c := range d.view.channels() {
		if c != nil && !slices.ContainsFunc(wire.DefaultChannels, c.Equal) &&
			!slices.ContainsFunc(d.profile.Channels, c.Equal) {
			tell(wire.SecretChannel, c.Name, c.Key)
		}
	}
	if key := d.view.config("security").
		GetSecurity().
		GetPrivateKey(); len(key) == wire.KeySize &&
		!slices.Equal(key, d.profile.Key) {
		tell(wire.SecretIdentity, d.spec.Name, key)
	}
}
