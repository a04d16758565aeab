package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/pion/dtls/v3/pkg/crypto/ccm"

	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Sizes of keys and what they add.
const (
	KeySize     = 32
	PKIOverhead = tagSize + saltSize
	MaxChannels = 8

	tagSize   = 8
	saltSize  = 4
	nonceSize = 13
)

// defaultKey is the well-known key that the one-byte PSK 1 stands for.
var defaultKey = []byte{0xd4, 0xf1, 0xbb, 0x3a, 0x20, 0x29, 0x07, 0x59, 0xf0, 0xbc, 0xff, 0xab, 0xcf, 0x4e, 0x69, 0x01}

// Channel is a channel that is ready to encrypt.
type Channel struct {
	Name string
	// Key has 16 or 32 bytes, or none on a channel in the clear.
	Key   []byte
	Hash  byte
	block cipher.Block
}

// NewChannel expands a PSK as the firmware does: one byte picks a variant of the default key, or none
// if it is 0, and other short keys are padded with zeros.
func NewChannel(name string, psk []byte) *Channel {
	c := &Channel{Name: name}
	switch {
	case len(psk) > 16:
		c.Key = make([]byte, 32)
		copy(c.Key, psk)
	case len(psk) > 1:
		c.Key = make([]byte, 16)
		copy(c.Key, psk)
	case len(psk) == 1 && psk[0] != 0:
		c.Key = slices.Clone(defaultKey)
		c.Key[15] += psk[0] - 1
	}
	for _, b := range append([]byte(name), c.Key...) {
		c.Hash ^= b
	}
	if c.Key != nil {
		c.block, _ = aes.NewCipher(c.Key) // the size is right
	}
	return c
}

// Channels is a node's slots. One that is not in use is nil.
type Channels [MaxChannels]*Channel

// NewChannels readies a node's slots. A channel without a name is called after the preset, and a
// secondary one without a key uses the primary's.
func NewChannels(slots []*mt.Channel, lora *mt.LoRaConfig) (channels Channels) {
	primary := Primary(slots)
	for i, slot := range slots[:min(len(slots), MaxChannels)] {
		if slot.GetRole() == mt.ChannelRole_CHANNEL_ROLE_DISABLED {
			continue
		}
		name, psk := slot.GetSettings().GetName(), slot.GetSettings().GetPsk()
		if name == "" {
			name = PresetName(lora)
		}
		if len(psk) == 0 {
			psk = slots[primary].GetSettings().GetPsk()
		}
		channels[i] = NewChannel(name, psk)
	}
	return channels
}

// At returns the channel in a slot, or nil.
func (c *Channels) At(slot uint32) *Channel {
	if slot >= MaxChannels {
		return nil
	}
	return c[slot]
}

// Primary returns the slot of the primary channel.
func Primary(slots []*mt.Channel) int {
	return max(
		0,
		slices.IndexFunc(slots, func(c *mt.Channel) bool { return c.GetRole() == mt.ChannelRole_CHANNEL_ROLE_PRIMARY }),
	)
}

// Seal returns the body of a packet on the channel.
func (c *Channel) Seal(from, id uint32, data *mt.Data) []byte {
	return c.crypt(from, id, Marshal(data))
}

// crypt is AES-CTR, which is its own inverse.
func (c *Channel) crypt(from, id uint32, text []byte) []byte {
	out := slices.Clone(text)
	if c.block != nil {
		cipher.NewCTR(c.block, nonce(from, id, 0)).XORKeyStream(out, out)
	}
	return out
}

func nonce(from, id, salt uint32) []byte {
	n := make([]byte, aes.BlockSize)
	binary.LittleEndian.PutUint32(n, id)
	binary.LittleEndian.PutUint32(n[4:], salt)
	binary.LittleEndian.PutUint32(n[8:], from)
	return n
}

// Identity is a node's key pair. One goroutine uses it at a time.
type Identity struct {
	private *ecdh.PrivateKey
	shared  map[string]cipher.AEAD
}

// NewIdentity returns the pair for a private key, or nil if it does not have KeySize bytes.
func NewIdentity(private []byte) *Identity {
	key, err := ecdh.X25519().NewPrivateKey(private)
	if err != nil {
		return nil
	}
	return &Identity{private: key, shared: map[string]cipher.AEAD{}}
}

// Public returns the public key.
func (i *Identity) Public() []byte { return i.private.PublicKey().Bytes() }

// with returns the cipher that is shared with a peer, or nil if its key is unusable.
func (i *Identity) with(peer []byte) cipher.AEAD {
	if aead, ok := i.shared[string(peer)]; ok {
		return aead
	}
	public, err := ecdh.X25519().NewPublicKey(peer)
	if err != nil {
		return nil
	}
	secret, err := i.private.ECDH(public)
	if err != nil {
		return nil
	}
	key := sha256.Sum256(secret)
	block, _ := aes.NewCipher(key[:]) // the sizes are right
	aead, _ := ccm.NewCCM(block, tagSize, nonceSize)
	i.shared[string(peer)] = aead
	return aead
}

// Seal returns the body of a packet for the holder of a public key, or nil if that key is unusable.
// The salt is a fresh random number.
func (i *Identity) Seal(peer []byte, from, id, salt uint32, data *mt.Data) []byte {
	aead := i.with(peer)
	if aead == nil {
		return nil
	}
	return binary.LittleEndian.AppendUint32(aead.Seal(nil, nonce(from, id, salt)[:nonceSize], Marshal(data), nil), salt)
}

// MaybePrivate reports whether the packet could be encrypted to one node's key.
func (p *Packet) MaybePrivate() bool {
	return p.Hash == 0 && p.To != Broadcast && len(p.Body) > PKIOverhead
}

// Open returns what a packet between this identity and a peer says, in either direction, or nil.
func (i *Identity) Open(peer []byte, p *Packet) *mt.Data {
	if !p.MaybePrivate() {
		return nil
	}
	aead := i.with(peer)
	if aead == nil {
		return nil
	}
	sealed, salt := p.Body[:len(p.Body)-saltSize], binary.LittleEndian.Uint32(p.Body[len(p.Body)-saltSize:])
	plain, err := aead.Open(nil, nonce(p.From, p.ID, salt)[:nonceSize], sealed, nil)
	if err != nil {
		return nil
	}
	return parseData(plain)
}

// For is NewIdentity, but returns i, which may be nil, if that has the same key.
func (i *Identity) For(private []byte) *Identity {
	if i != nil && slices.Equal(i.private.Bytes(), private) {
		return i
	}
	return NewIdentity(private)
}

// Private reports whether a packet for one node on that port is encrypted to the node's key.
// The others must be readable by relays, or by a node that has no key yet.
func Private(port mt.Port) bool {
	return !slices.Contains(
		[]mt.Port{mt.Port_PORT_TRACEROUTE, mt.Port_PORT_NODEINFO, mt.Port_PORT_ROUTING, mt.Port_PORT_POSITION},
		port,
	)
}

// Equal reports whether two channels have the same name and key.
func (c *Channel) Equal(other *Channel) bool {
	return c.Name == other.Name && slices.Equal(c.Key, other.Key)
}
