package companion

import (
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// heardAdverts is the paths of the latest adverts, whether or not their nodes were added.
type heardAdverts [16]struct {
	key  heardKey
	date uint32
	path mc.Path
}

type heardKey [7]byte

func (h *heardAdverts) note(key mc.PublicKey, date uint32, path mc.Path) {
	slot := 0
	for i := range h {
		if h[i].key == heardKey(key[:]) {
			slot = i
			break
		}
		if h[i].date < h[slot].date {
			slot = i
		}
	}
	h[slot].key, h[slot].date, h[slot].path = heardKey(key[:]), date, path
}

func (c *companion) getAdvertPath(r *request) reply {
	r.U8() // reserved
	key := heardKey(r.rest())
	for _, heard := range &c.contacts.heard {
		if heard.key == key {
			return heard.path.Append(core.Uint32s(mc.RespAdvertPath.Frame(), heard.date))
		}
	}
	return refuse(mc.ErrNotFound)
}

// onAdvert updates a contact or adds one. The app is sent the whole contact only if it was not added.
func (c *companion) onAdvert(p *mc.Parsed) {
	advert, _ := p.Advert()
	data, valid := mc.ParseAdvertData(advert.Data)
	slot := c.contacts.find(advert.Key[:])
	if !valid || data.Name == "" || slot >= 0 && advert.Timestamp <= c.contacts.slots[slot].LastAdvert {
		return
	}
	c.contacts.heard.note(advert.Key, c.Date(), p.Path)
	if slot >= 0 && c.contacts.slots[slot].Type == mc.NodeNone {
		c.contacts.slots[slot], slot = vacant, -1
	}
	from := &contact{Contact: mc.Contact{Key: advert.Key, PathLen: mc.NoPath}}
	if slot >= 0 {
		*from = *c.contacts.slots[slot]
		c.contacts.slots[slot] = from
	}
	from.Name, from.Type, from.LastAdvert, from.Modified, from.Advert = data.Name, data.Type, advert.Timestamp, c.Date(), &p.Packet
	if data.HasPosition {
		from.Position = data.Position
	}
	switch {
	case slot < 0 && !c.addsByItself(data.Type, p.Path.Hops()):
		c.push(from.Encode(byte(mc.PushNewAdvert)))
	case slot < 0 && c.addContact(from, false) < 0:
		c.push(from.Encode(byte(mc.PushNewAdvert)))
		c.push(mc.PushContactsFull.Frame())
	default:
		c.push(mc.PushAdvert.Frame(from.Key[:]))
		c.contactsChanged()
	}
}

func (c *companion) addsByItself(t mc.NodeType, hops int) bool {
	p := &c.prefs
	wanted := p.ManualAdd&1 == 0 || t >= mc.NodeCompanion && t <= mc.NodeSensor && p.AutoAdd>>t&1 != 0
	return wanted && (p.AutoAddMaxHops == 0 || hops < int(p.AutoAddMaxHops))
}

func (c *companion) ownAdvert() []byte {
	return c.Advert(mc.NodeCompanion, c.prefs.LocationPolicy != 0)
}

// sendAdvert floods in the default scope, whatever scope the app has set for messages.
func (c *companion) sendAdvert(r *request) reply {
	way := core.ZeroHop
	if r.left() > 0 && r.U8() == 1 {
		way = core.Flood(c.prefs.Scope.Key, c.Prefs.PathMode)
	}
	return okIf(c.Send(mc.TypeAdvert, c.ownAdvert(), way, 0), mc.ErrTableFull)
}

func (c *companion) shareContact(slot int, _ *request) reply {
	advert := c.contacts.slots[slot].Advert
	return okIf(advert != nil && c.Send(mc.TypeAdvert, advert.Payload, core.Shared, 0), mc.ErrTableFull)
}

// exportContact returns a contact's last advert, or without a key the node's own.
func (c *companion) exportContact(r *request) reply {
	exported := mc.Packet{Route: mc.RouteFlood, Type: mc.TypeAdvert}
	if r.left() < keySize {
		if !c.HasBuffer() {
			return refuse(mc.ErrTableFull)
		}
		exported.Payload = c.ownAdvert()
	} else {
		slot := c.contacts.find(r.Bytes(keySize))
		if slot < 0 || c.contacts.slots[slot].Advert == nil {
			return refuse(mc.ErrNotFound)
		}
		advert := c.contacts.slots[slot].Advert
		exported.Path, exported.Payload = advert.Path, advert.Payload
	}
	return mc.RespExportContact.Frame(exported.Encode())
}

// importContact answers before it looks at the signature, so a forged advert gets OK and no push.
func (c *companion) importContact(r *request) reply {
	data := slices.Clone(r.rest())
	data[0] &= 0x3F // the version is not checked
	packet, err := mc.ParsePacket(data)
	if !c.HasBuffer() || err != nil || packet.Type != mc.TypeAdvert || len(packet.Payload) == 0 {
		return refuse(mc.ErrIllegalArg)
	}
	c.push(ok)
	c.Import(mc.Read(&engine.Packet{Data: data}))
	return nil
}
