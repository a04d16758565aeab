package companion

import (
	"bytes"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// awaited is what the node has asked of others.
type awaited struct {
	acks    [8]awaitedAck
	nextAck int
	// One request is awaited at a time, by the start of its peer's key or by its tag. The others are zero.
	tags [kinds]uint32
	// connections are the servers that asked to be kept alive. Current ones never do.
	connections []mc.PublicKey
}

// kind is a kind of request, which decides the push that carries its response.
type kind int

const (
	loginKind kind = iota
	statusKind
	telemetryKind
	binaryKind
	discoveryKind
	kinds
)

const (
	maxConnections = 16
)

func keyTag(key mc.PublicKey) uint32 { return mc.NewReader(key[:]).U32() }

// ask sends a request, and forgets the one before it.
func (c *companion) ask(k kind, to *contact, t mc.Type, plain []byte) reply {
	tag := mc.NewReader(plain).U32()
	if k == loginKind {
		tag = keyTag(to.Key)
	}
	answer, sent := c.sendTo(to, t, plain, tag)
	if k == statusKind {
		tag = keyTag(to.Key)
	}
	if sent {
		clear(c.awaited.tags[:])
		c.awaited.tags[k] = tag
	}
	return answer
}

// tagged returns the plaintext of a request.
func (c *companion) tagged(body []byte) []byte { return append(core.Uint32s(nil, c.Stamp()), body...) }

// standard returns the plaintext of a request whose only argument is the telemetry that it does not want.
func (c *companion) standard(t mc.RequestType, unwanted byte) []byte {
	return c.AppendRandom(c.tagged([]byte{byte(t), unwanted, 0, 0, 0}), 4)
}

func (c *companion) login(slot int, r *request) reply {
	to := c.contacts.slots[slot]
	login := mc.Login{Timestamp: c.Stamp(), Since: to.Since, Password: mc.CString(r.rest())}
	return c.ask(loginKind, to, mc.TypeAnonRequest, login.Encode(to.Type))
}

func (c *companion) hasConnection(r *request) reply {
	return okIf(slices.Contains(c.awaited.connections, r.Key()), mc.ErrNotFound)
}

func (c *companion) logout(r *request) reply {
	if i := slices.Index(c.awaited.connections, r.Key()); i >= 0 {
		c.awaited.connections = slices.Delete(c.awaited.connections, i, i+1)
	}
	return ok
}

func (c *companion) askStatus(slot int, _ *request) reply {
	return c.ask(statusKind, c.contacts.slots[slot], mc.TypeRequest, c.standard(mc.RequestStatus, 0))
}

// askTelemetry without a key is for the node's own.
func (c *companion) askTelemetry(r *request) reply {
	r.Bytes(3) // reserved
	switch {
	case r.left() == 0:
		return c.AppendWeather(c.AppendProcessor(c.AppendBattery(about(mc.PushTelemetryResponse, 0, c.Self.Public))), 0xFF)
	case r.left() < keySize:
		return unsupported
	}
	return withContact(func(c *companion, slot int, _ *request) reply {
		return c.ask(telemetryKind, c.contacts.slots[slot], mc.TypeRequest, c.standard(mc.RequestTelemetry, 0))
	})(c, r)
}

func (c *companion) askBinary(slot int, r *request) reply {
	return c.ask(binaryKind, c.contacts.slots[slot], mc.TypeRequest, c.tagged(r.rest()))
}

// askAnonymously takes a node that is not a contact for a neighbour, and gives it a stranger's slot.
func (c *companion) askAnonymously(r *request) reply {
	key := r.Key()
	slot := c.contacts.find(key[:])
	if slot < 0 {
		slot = c.addContact(&contact{Contact: mc.Contact{Key: key, Modified: c.Date()}}, true)
	}
	if slot < 0 {
		return refuse(mc.ErrTableFull)
	}
	return c.ask(binaryKind, c.contacts.slots[slot], mc.TypeAnonRequest, c.tagged(r.rest()))
}

// discoverPath floods a request for the least telemetry, whose response brings the paths both ways.
func (c *companion) discoverPath(r *request) reply {
	if r.U8() != 0 {
		return unsupported
	}
	return withContact(func(c *companion, slot int, _ *request) reply {
		pathless := *c.contacts.slots[slot]
		pathless.PathLen = mc.NoPath
		return c.ask(discoveryKind, &pathless, mc.TypeRequest, c.standard(mc.RequestTelemetry, ^byte(core.PermitBase)))
	})(c, r)
}

// about starts a push that concerns one node.
func about(code mc.Code, flag byte, key mc.PublicKey) reply {
	prefix := key.Prefix()
	return code.Frame([]byte{flag}, prefix[:])
}

// answered reports whether a request of that kind is awaited under the tag, and forgets it if so.
func (w *awaited) answered(k kind, tag uint32) bool {
	if w.tags[k] != tag {
		return false
	}
	w.tags[k] = 0
	return true
}

// onDiscovery reports whether a returned path answers discoverPath. It is shown to the app, and not kept.
func (c *companion) onDiscovery(a core.Arrival, from *contact, returned mc.ReturnedPath) bool {
	r := mc.NewReader(returned.Extra)
	if returned.ExtraType != mc.TypeResponse || r.Len() <= 4 || !c.awaited.answered(discoveryKind, r.U32()) {
		return false
	}
	c.push(a.Path.Append(returned.Path.Append(about(mc.PushPathDiscoveryResponse, 0, from.Key))))
	return true
}

// onResponse passes on the awaited response, with its padding.
func (c *companion) onResponse(from *contact, plain []byte) {
	r, w, peer := mc.NewReader(plain), &c.awaited, keyTag(from.Key)
	tag, body := r.U32(), r.Rest()
	switch {
	case peer != 0 && w.answered(loginKind, peer):
		c.push(c.loginResult(from.Key, tag, body))
	case len(body) == 0:
	case peer != 0 && w.answered(statusKind, peer):
		c.push(append(about(mc.PushStatusResponse, 0, from.Key), body...))
	case w.answered(telemetryKind, tag):
		c.push(append(about(mc.PushTelemetryResponse, 0, from.Key), body...))
	case w.answered(binaryKind, tag):
		c.push(mc.PushBinaryResponse.Frame([]byte{0}, plain))
	}
}

func (c *companion) loginResult(server mc.PublicKey, date uint32, body []byte) reply {
	if bytes.HasPrefix(body, []byte("OK")) { // from an old repeater
		return about(mc.PushLoginSuccess, 0, server)
	}
	r, w := mc.NewReader(body), &c.awaited
	failed, keepAlive, admin, permissions, _, level := r.U8(), r.U8(), r.U8(), r.U8(), r.U32(), r.U8()
	if failed != 0 {
		return about(mc.PushLoginFail, 0, server)
	}
	if keepAlive > 0 && len(w.connections) < maxConnections && !slices.Contains(w.connections, server) {
		w.connections = append(w.connections, server)
	}
	return append(core.Uint32s(about(mc.PushLoginSuccess, admin, server), date), permissions, level)
}
