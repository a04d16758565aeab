package driver

import (
	"encoding/binary"
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore"
)

// What a driver reads from the packets that its node hears and sends.

// textFor returns whether a packet is a text that has ended its way, and may be for this node.
func (n *node) textFor(p *meshcore.Parsed) bool {
	return p != nil && p.Type == meshcore.TypeText && len(p.Payload) > 4 && p.Payload[0] == n.self.Public[0] && arrived(p)
}

func arrived(p *meshcore.Parsed) bool { return p.Route.Flood() || len(p.Path.Hashes) == 0 }

// open returns the plaintext of a packet between this node and a peer, or nil.
func (n *node) open(p *meshcore.Parsed, peer *node) []byte {
	secret, known := n.secrets[peer.listed]
	if !known {
		if n.secrets == nil {
			n.secrets = map[meshcore.PublicKey]meshcore.Secret{}
		}
		secret = n.self.Shared(peer.listed)
		n.secrets[peer.listed] = secret
	}
	plain, _ := p.Open(secret)
	return plain
}

// openText returns a text that one of some nodes sent to this one, and that node; or else nil.
func (n *node) openText(p *meshcore.Parsed, peers []*node) (meshcore.Text, *node) {
	for _, peer := range peers {
		if peer.listed[0] != p.Payload[1] {
			continue
		}
		if text, ok := meshcore.ParseText(n.open(p, peer)); ok {
			return text, peer
		}
	}
	return meshcore.Text{}, nil
}

func pathLenOf(p *meshcore.Parsed) byte {
	if p.Route.Flood() {
		return p.Path.LengthByte()
	}
	return meshcore.NoPath
}

// transmitted takes note of a packet that the node has sent, if the node started it.
func (n *node) transmitted(p *meshcore.Parsed) {
	if len(p.Payload) < 2 {
		return
	}
	switch p.Type {
	case meshcore.TypeAdvert:
		if p.Payload[0] != n.self.Public[0] {
			return
		}
		if advert, ok := meshcore.ParseAdvert(p.Payload); ok && advert.Key == n.self.Public {
			n.clock.read(n.host.Date(), advert.Timestamp)
			n.keepStamp(advert.Timestamp)
		}
	case meshcore.TypeText, meshcore.TypeRequest, meshcore.TypeAnonRequest:
		if n.kind != meshcore.NodeRepeater && p.Payload[1] == n.self.Public[0] {
			n.sentToPeer(p)
		}
	}
}

// sentToPeer notes the stamp of anything but a text between companions, which neither remembers.
func (n *node) sentToPeer(p *meshcore.Parsed) {
	text := p.Type == meshcore.TypeText
	for _, peer := range n.mesh.byHash[p.Payload[0]] {
		fromCompanion := n.kind == meshcore.NodeCompanion
		if fromCompanion == (peer.kind == meshcore.NodeCompanion) || text && fromCompanion && !slices.Contains(peer.writers, n) {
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
