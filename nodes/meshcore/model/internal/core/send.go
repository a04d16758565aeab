package core

import (
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// The waits before a node answers, which let the sender turn its radio round.
const (
	AckDelay      Millis = 200
	ResponseDelay Millis = 300
	multiAckGap   Millis = 300
)

// The longest plaintexts that the firmware seals.
const (
	maxPeerPlain     = 167
	maxAnonPlain     = 136
	maxReturnedExtra = 161 // with the path
)

// Way is how a packet leaves.
type Way struct {
	route mc.Route
	scope mc.RegionKey
	path  mc.Path
	void  bool
}

// ZeroHop reaches the node's neighbours.
var ZeroHop = Way{route: mc.RouteDirect}

// Shared is ZeroHop for another node's advert, marked so that no one takes that node for a neighbour.
var Shared = Way{route: mc.RouteScopedDirect}

// Flood goes everywhere in a region, or in the whole mesh if the key is zero, and collects hashes of that mode.
func Flood(scope mc.RegionKey, mode byte) Way {
	return Way{route: mc.RouteFlood, scope: scope, path: mc.Path{Mode: mode}}
}

// Direct follows the path that a length byte marks out at the start of hashes.
// If that byte is not valid, the packet seems to be sent and is not.
func Direct(length byte, hashes []byte) Way {
	size, ok := mc.PathSize(length)
	if !ok {
		return Way{route: mc.RouteDirect, void: true}
	}
	return Way{route: mc.RouteDirect, path: mc.Path{Mode: length >> 6, Hashes: mc.NewReader(hashes).Bytes(size)}}
}

// Floods reports whether the way is a Flood.
func (w Way) Floods() bool { return w.route.Flood() }

// Send queues a packet of the node's own. It reports false if the payload is nil or there is no buffer.
func (n *Node) Send(t mc.Type, payload []byte, way Way, delay Millis) bool {
	if payload == nil || !n.HasBuffer() {
		return false
	}
	packet := mc.Packet{Route: way.route, Type: t, Path: way.path, Payload: payload}
	if way.Floods() {
		packet = packet.Flooded(way.scope, way.path.Mode)
	}
	if way.void || len(payload) > mc.MaxPayload {
		n.seen.add(packet.Hash())
		return true
	}
	air := packet.OnAir()
	n.seen.add(mc.Read(air).ID)
	n.Enqueue(air, priority(t, way.Floods()), delay)
	return true
}

func priority(t mc.Type, flood bool) byte {
	switch t {
	case mc.TypeTrace:
		return tracePriority
	case mc.TypePath:
		return 1 + Flag(flood)
	case mc.TypeAdvert:
		return 3 * Flag(flood)
	}
	return Flag(flood)
}

// Secret returns the one that the node shares with a peer.
func (n *Node) Secret(peer mc.PublicKey) mc.Secret {
	secret, ok := n.secrets[peer]
	if !ok {
		if n.secrets == nil || len(n.secrets) >= 1024 { // strangers must not make it grow without end
			n.secrets = map[mc.PublicKey]mc.Secret{}
		}
		secret = n.Self.Shared(peer)
		n.secrets[peer] = secret
	}
	return secret
}

// Seal returns the payload of a packet for a peer, or nil if the plaintext is too long.
func (n *Node) Seal(t mc.Type, to mc.PublicKey, plain []byte) []byte {
	switch {
	case t == mc.TypeAnonRequest && len(plain) <= maxAnonPlain:
		return mc.SealAnon(to, n.Self.Public, n.Secret(to), plain)
	case t != mc.TypeAnonRequest && len(plain) <= maxPeerPlain:
		return mc.SealPeer(to, n.Self.Public, n.Secret(to), plain)
	}
	return nil
}

// Tell sends a peer some plaintext, and reports whether it could.
func (n *Node) Tell(t mc.Type, to mc.PublicKey, plain []byte, way Way, delay Millis) bool {
	return n.Send(t, n.Seal(t, to, plain), way, delay)
}

// ReturnPath tells a peer the path that its flood took, with a reply if there is one.
func (n *Node) ReturnPath(to mc.PublicKey, returned mc.ReturnedPath, way Way, delay Millis) {
	if len(returned.Path.Hashes)+len(returned.Extra) > maxReturnedExtra {
		return
	}
	if len(returned.Extra) == 0 {
		returned.ExtraType, returned.Extra = mc.NoExtra, n.AppendRandom(nil, 4)
	}
	n.Tell(mc.TypePath, to, returned.Encode(), way, delay)
}

// Acknowledge sends an ACK. On a known path a node that is set to do so sends a spare one first.
func (n *Node) Acknowledge(ack []byte, way Way) {
	delay := AckDelay
	if !way.Floods() && n.Prefs.MultiAcks > 0 {
		n.Send(mc.TypeMultipart, spareAck(ack, 1), way, delay)
		delay += multiAckGap
	}
	n.Send(mc.TypeAck, ack, way, delay)
}

// spareAck returns the payload of a multipart ACK, which says how many more follow.
func spareAck(ack []byte, following byte) []byte {
	return append([]byte{following<<4 | byte(mc.TypeAck)}, ack...)
}

// Advert returns the payload of the node's own advert.
func (n *Node) Advert(t mc.NodeType, withPosition bool) []byte {
	data := mc.AdvertData{Type: t, HasPosition: withPosition, Position: n.Prefs.Position(), Name: n.Prefs.Name}
	return mc.SignAdvert(&n.Self, n.Date(), data.Encode())
}
