package companion

import (
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// contactsTried is how many contacts with the sender's hash are tried on a packet.
const contactsTried = 8

// The waits before a node tells a peer the way to it: after the peer's own path, and after a flooded response.
const (
	returnPathDelay core.Millis = 500
	repeatPathDelay             = 3 * core.Second
)

// Handle implements core.Role.
func (c *companion) Handle(a core.Arrival) bool {
	switch a.Type {
	case mc.TypeAck:
		return c.onAck(a.Payload)
	case mc.TypeText, mc.TypeRequest, mc.TypeResponse, mc.TypePath:
		return c.onPeer(a)
	case mc.TypeAnonRequest:
		_, opened := a.Open(c.Secret(mc.PublicKey(a.Payload[1:])))
		return opened
	case mc.TypeAdvert:
		c.onAdvert(a.Parsed)
	case mc.TypeGroupText, mc.TypeGroupData:
		c.onGroup(a)
	case mc.TypeTrace:
		c.onTrace(a)
	case mc.TypeControl:
		c.push(mc.PushControlData.Frame([]byte{byte(a.SNR), byte(c.RSSI()), a.Path.LengthByte()}, a.Payload))
	case mc.TypeRawCustom:
		c.push(mc.PushRawData.Frame([]byte{byte(a.SNR), byte(c.RSSI()), mc.NoPath}, a.Payload))
	}
	return false
}

// openPeer returns the plaintext of a packet from a contact, or nil, and the contact's slot.
func (c *companion) openPeer(p *mc.Parsed) ([]byte, int) {
	tried := 0
	for slot, from := range c.contacts.slots {
		if from.Key[0] != p.Payload[1] {
			continue
		}
		if plain, opened := p.Open(c.Secret(from.Key)); opened {
			return plain, slot
		}
		tried++
		if tried == contactsTried {
			break
		}
	}
	return nil, 0
}

func (c *companion) onPeer(a core.Arrival) bool {
	plain, slot := c.openPeer(a.Parsed)
	if plain == nil {
		c.Decline(nodes.NotAContact)
		return false
	}
	from := c.contacts.slots[slot]
	switch a.Type {
	case mc.TypeText:
		c.onText(a, slot, plain)
	case mc.TypeRequest:
		c.onRequest(a, from, plain)
	case mc.TypePath:
		return c.onPath(a, slot, plain)
	case mc.TypeResponse:
		c.onResponse(from, plain)
		if a.Route.Flood() && from.PathLen != mc.NoPath { // the peer has not learnt the way here
			c.ReturnPath(from.Key, mc.ReturnedPath{Path: a.Path}, c.wayTo(from), repeatPathDelay)
		}
	}
	return true
}

// onPath learns the way to a contact, takes the reply that came with it, and tells the contact the way back.
func (c *companion) onPath(a core.Arrival, slot int, plain []byte) bool {
	returned, valid := mc.ParseReturnedPath(plain)
	if !valid {
		c.Decline(nodes.Unsupported)
		return false
	}
	if c.onDiscovery(a, c.contacts.slots[slot], returned) {
		return true
	}
	from := c.contacts.edit(slot)
	from.PathLen, from.Modified = returned.Path.LengthByte(), c.Date()
	copy(from.Path[:], returned.Path.Hashes)
	c.push(mc.PushPathUpdated.Frame(from.Key[:]))
	c.contactsChanged()
	switch {
	case returned.ExtraType == mc.TypeAck:
		c.onAck(returned.Extra)
	case returned.ExtraType == mc.TypeResponse && len(returned.Extra) > 0:
		c.onResponse(from, returned.Extra)
	}
	if a.Route.Flood() {
		c.ReturnPath(from.Key, mc.ReturnedPath{Path: a.Path}, c.wayTo(from), returnPathDelay)
	}
	return true
}

// onRequest answers the only request that a companion knows, for its telemetry.
func (c *companion) onRequest(a core.Arrival, from *contact, plain []byte) {
	r := mc.NewReader(plain)
	tag, kind, permitted := r.U32(), mc.RequestType(r.U8()), c.permitted(from)&^r.U8()
	if kind != mc.RequestTelemetry {
		c.Decline(nodes.Unsupported)
		return
	}
	if permitted&core.PermitBase == 0 {
		c.Decline(nodes.NotPermitted)
		return
	}
	response := c.AppendTelemetry(core.Uint32s(nil, tag), permitted)
	if a.Route.Flood() {
		c.ReturnPath(
			from.Key,
			mc.ReturnedPath{Path: a.Path, ExtraType: mc.TypeResponse, Extra: response},
			c.flood(),
			core.ResponseDelay,
		)
	} else {
		c.Tell(mc.TypeResponse, from.Key, response, c.wayTo(from), core.ResponseDelay)
	}
}

// permitted returns the telemetry that a contact may have: each part is for no one, for those with its flag, or for all.
func (c *companion) permitted(from *contact) (parts byte) {
	const flagged, everyone = 1, 2
	for part := range 3 {
		mode := c.prefs.TelemetryModes >> (2 * part) & 3
		if mode == everyone || mode == flagged && from.Flags>>(part+1)&1 != 0 {
			parts |= 1 << part
		}
	}
	return parts
}
