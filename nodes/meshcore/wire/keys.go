package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

// ChannelKey is the key of a group channel.
type ChannelKey [16]byte

// PublicChannel is the name of the channel that every companion has in slot 0.
const PublicChannel = "Public"

// PublicChannelKey is its well-known key.
var PublicChannelKey = ChannelKey{
	0x8b, 0x33, 0x87, 0xe9, 0xc5, 0xcd, 0xea, 0x6a, 0xc9, 0xe5, 0xed, 0xba, 0xa1, 0x15, 0xcd, 0x72,
}

// Hash returns the byte by which packets name the channel.
func (k ChannelKey) Hash() byte { return sha256.Sum256(k[:])[0] }

// Secret returns the key, padded with zeros.
func (k ChannelKey) Secret() (s Secret) {
	copy(s[:], k[:])
	return s
}

// ChannelKeyOf returns the key of a fixture's channel: the one given in hex or base64, or else the one
// that follows from the name, which must then be Public or start with `#`.
func ChannelKeyOf(name, key string) (ChannelKey, error) {
	switch key = strings.TrimSpace(key); {
	case key != "":
		raw, err := hex.DecodeString(key)
		if err != nil {
			raw, err = base64.StdEncoding.DecodeString(key)
		}
		if err != nil || len(raw) != len(ChannelKey{}) {
			return ChannelKey{}, fmt.Errorf("the key of channel %q must be 16 bytes, in hex or base64", name)
		}
		return ChannelKey(raw), nil
	case strings.EqualFold(name, PublicChannel):
		return PublicChannelKey, nil
	case strings.HasPrefix(name, "#"):
		return hashtagKey(name), nil
	}
	return ChannelKey{}, fmt.Errorf("channel %q has no key; give it one, or name it %q to derive one", name, "#"+name)
}

// RegionKey is the key of a region. The zero value stands for no region.
type RegionKey [16]byte

// RegionName returns a region's name without its `#`, as a repeater is told it.
func RegionName(name string) string { return strings.TrimPrefix(name, "#") }

// RegionKeyOf returns the key of a region named with or without `#`, or zero for no name.
// A repeater adds the `#` itself; a companion derives nothing, and must be given this key.
func RegionKeyOf(name string) RegionKey {
	if name == "" {
		return RegionKey{}
	}
	return hashtagKey("#" + RegionName(name))
}

// Code returns the transport code of a payload in the region. It is never 0000 or FFFF.
func (k RegionKey) Code(t Type, payload []byte) uint16 {
	return min(max(le.Uint16(authenticate(k[:], []byte{byte(t)}, payload)), 1), 0xFFFE)
}

func hashtagKey(name string) [16]byte {
	sum := sha256.Sum256([]byte(name))
	return [16]byte(sum[:])
}
