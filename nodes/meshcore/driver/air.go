package driver

import (
	"encoding/binary"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// What a driver reads from the packets that its node hears and sends.

// textFor returns whether a packet is a text that has ended its way, and may be for this node.
func (n *node) textFor(p *wire.Parsed) bool {
	return p != nil && p.Type == wire.TypeText && len(p.Payload) > 4 && p.Payload[0] == n.self.Public[0] && arrived(p)
}

func arrived(p *wire.Parsed) bool { return p.Route.Flood() || len(p.Path.Hashes) == 0 }

// open returns the plaintext of a packet between this node and a peer, or nil.
func (n *node) open(p *wire.Parsed, peer *node) []byte {
	secret, known := n.secrets[peer.listed]
	if !known {
		if n.secrets == nil {
			n.secrets = map[wire.PublicKey]wire.Secret{}
		}
		secret = n.self.Shared(peer.listed)
		n.secrets[peer.listed] = secret
	}
	plain, _ := p.Open(secret)
	return plain
}

// openText returns a text that one of some nodes sent to this one, and that node; or else nil.
func (n *node) openText(p *wire.Parsed, peers []*node) (wire.Text, *node) {
	for _, peer := range peers {
		if peer.listed[0] != p.Payload[1] {
			continue
		}
		if text, ok := wire.ParseText(n.open(p, peer)); ok {
			return text, peer
		}
	}
	return wire.Text{}, nil
}

func pathLenOf(p *wire.Parsed) byte {
	if p.Route.Flood() {
		return p.Path.LengthByte()
	}
	return wire.NoPath
}

// transmitted takes note of a packet that the node has sent, if the node started it.
func (n *node) transmitted(p *wire.Parsed) {
	if len(p.Payload) < 2 {
		return
	}
	switch p.Type {
	case wire.TypeAdvert:
		if p.Payload[0] != n.self.Public[0] {
			return
		}
		if advert, ok := wire.ParseAdvert(p.Payload); ok && advert.Key == n.self.Public {
			n.clock.read(n.host.Date(), advert.Timestamp)
			n.keepStamp(advert.Timestamp)
		}
	case wire.TypeText, wire.TypeRequest, wire.TypeAnonRequest:
		if n.kind != wire.NodeRepeater && p.Payload[1] == n.self.Public[0] {
			n.sentToPeer(p)
		}
	}
}

// sentToPeer notes the stamp of anything but a text between companions, which neither remembers.
func (n *node) sentToPeer(p *wire.Parsed) {
	text := p.Type == wire.TypeText
	for _, peer := range n.mesh.byHash[p.Payload[0]] {
		fromCompanion := n.kind == wire.NodeCompanion
		if fromCompanion == (peer.kind == wire.NodeCompanion) || text && fromCompanion && !slices.Contains(peer.writers, n) {
			continue
		}
		if plain := n.open(p, peer); plain != nil {
			n.keepStamp(binary.LittleEndian.Uint32(plain))
			return
		}
	}
}

func (n *node) keepStamp(stamp uint32) {
	n.clock.stamped(stamp)
	n.host.Keep()
}
