package wire

import "github.com/meshbenchd/meshbench/engine"

// Parsed is a packet with the work on it that is the same for every receiver. No one changes its fields
// or what its methods return. Like the engine.Packet that holds it, it belongs to one goroutine.
type Parsed struct {
	Packet
	// ID is Packet.Hash.
	ID uint64
	*payloadMemo
}

// payloadMemo is shared by every hop of one payload.
type payloadMemo struct {
	advert        Advert
	checked, good bool
	codes         []regionCode
	opened        []opening
}

type regionCode struct {
	key  RegionKey
	code uint16
}

type opening struct {
	secret Secret
	plain  []byte
}

// memoLimit bounds the keys that one payload remembers, so that looking one up stays cheaper than using it.
const memoLimit = 32

// Read returns the parsed form of a packet, or nil if firmware would drop it unread. It parses each packet once.
func Read(p *engine.Packet) *Parsed {
	if parsed, ok := p.Memo.(*Parsed); ok {
		return parsed
	}
	var parsed *Parsed
	if packet, err := ParsePacket(p.Data); err == nil {
		parsed = &Parsed{packet, packet.Hash(), &payloadMemo{}}
	}
	p.Memo = parsed
	return parsed
}

// OnAir returns the packet for Port.Transmit.
func (p Packet) OnAir() *engine.Packet { return &engine.Packet{Data: p.Encode()} }

// Relay returns the packet with another path, for Port.Transmit. The work done on its payload carries over.
func (p *Parsed) Relay(path Path) *engine.Packet {
	relay := &struct {
		air    engine.Packet
		parsed Parsed
	}{parsed: *p}
	relay.parsed.Path = path
	if p.Type == TypeTrace {
		relay.parsed.ID = relay.parsed.Hash()
	}
	relay.air = engine.Packet{Data: relay.parsed.Encode(), Memo: &relay.parsed}
	return &relay.air
}

// Advert returns the payload of an advert, or false if it is cut short or its signature is wrong.
func (p *Parsed) Advert() (*Advert, bool) {
	if !p.checked {
		p.advert, p.good = ParseAdvert(p.Payload)
		p.checked, p.good = true, p.good && p.advert.Verify()
	}
	return &p.advert, p.good
}

// InRegion reports whether the packet is scoped to the region.
func (p *Parsed) InRegion(key RegionKey) bool {
	if !p.Route.Scoped() {
		return false
	}
	for i := range p.codes {
		if p.codes[i].key == key {
			return p.codes[i].code == p.Codes[0]
		}
	}
	code := key.Code(p.Type, p.Payload)
	if len(p.codes) < memoLimit {
		p.codes = append(p.codes, regionCode{key, code})
	}
	return code == p.Codes[0]
}

// Open is Envelope.Open for the packet's payload, done once for each secret.
func (p *Parsed) Open(secret Secret) ([]byte, bool) {
	for i := range p.opened {
		if p.opened[i].secret == secret {
			return p.opened[i].plain, p.opened[i].plain != nil
		}
	}
	var plain []byte
	if envelope, ok := ParseEnvelope(p.Type, p.Payload); ok {
		plain, _ = envelope.Open(secret)
	}
	if len(p.opened) < memoLimit {
		p.opened = append(p.opened, opening{secret, plain})
	}
	return plain, plain != nil
}
