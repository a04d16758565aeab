package wire

import (
	"crypto/aes"
	"crypto/hmac"
	"crypto/sha256"
	"slices"
)

const macSize = 2

// Secret is what two nodes or the members of a channel share. AES takes its first half, and the MAC all of it.
type Secret [32]byte

// Seal pads with zeros, encrypts each block by itself with AES-128, and puts a 2-byte MAC in front.
func (s Secret) Seal(plain []byte) []byte {
	sealed := make([]byte, macSize+padded(len(plain)))
	text := sealed[macSize:]
	copy(text, plain)
	cipher, _ := aes.NewCipher(s[:16]) // fails only on another length
	for block := range slices.Chunk(text, aes.BlockSize) {
		cipher.Encrypt(block, block)
	}
	copy(sealed[:macSize], authenticate(s[:], text))
	return sealed
}

// Open undoes Seal, and leaves the padding. It returns false if the MAC is wrong.
func (s Secret) Open(sealed []byte) ([]byte, bool) {
	if len(sealed) <= macSize || !hmac.Equal(sealed[:macSize], authenticate(s[:], sealed[macSize:])[:macSize]) {
		return nil, false
	}
	plain := make([]byte, padded(len(sealed)-macSize))
	copy(plain, sealed[macSize:])
	cipher, _ := aes.NewCipher(s[:16]) // fails only on another length
	for block := range slices.Chunk(plain, aes.BlockSize) {
		cipher.Decrypt(block, block)
	}
	return plain, true
}

func padded(size int) int { return (size + aes.BlockSize - 1) / aes.BlockSize * aes.BlockSize }

func authenticate(key []byte, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// Envelope is an encrypted payload: of a request, response, text, path, anonymous request or group packet.
type Envelope struct {
	// To is the first byte of the recipient's key, or the channel's hash.
	To byte
	// From is the first byte of the sender's key. Group packets have none.
	From byte
	// Sender is the whole key, which only an anonymous request carries.
	Sender PublicKey
	Sealed []byte
}

// ParseEnvelope returns false if the type is not encrypted, or the payload has no room for any ciphertext.
func ParseEnvelope(t Type, payload []byte) (Envelope, bool) {
	var header int
	switch t {
	case TypeGroupText, TypeGroupData:
		header = 1
	case TypeRequest, TypeResponse, TypeText, TypePath:
		header = 2
	case TypeAnonRequest:
		header = 1 + len(PublicKey{})
	default:
		return Envelope{}, false
	}
	if len(payload) <= header+macSize {
		return Envelope{}, false
	}
	e := Envelope{To: payload[0], Sealed: payload[header:]}
	if header > 1 {
		e.From = payload[1]
	}
	if t == TypeAnonRequest {
		e.Sender = PublicKey(payload[1:])
	}
	return e, true
}

// Open returns the padded plaintext, or false if the secret is not the right one.
func (e Envelope) Open(s Secret) ([]byte, bool) { return s.Open(e.Sealed) }

// SealPeer returns the payload of a request, response, text or path.
func SealPeer(to, from PublicKey, s Secret, plain []byte) []byte {
	return append([]byte{to[0], from[0]}, s.Seal(plain)...)
}

// SealAnon returns the payload of an anonymous request, such as a login.
func SealAnon(to, from PublicKey, s Secret, plain []byte) []byte {
	return slices.Concat(to[:1], from[:], s.Seal(plain))
}

// SealGroup returns the payload of a group text or of group data.
func SealGroup(key ChannelKey, plain []byte) []byte {
	return append([]byte{key.Hash()}, key.Secret().Seal(plain)...)
}
