package wire

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	"github.com/meshbenchd/meshbench/engine"
)

// PublicKey is a node's Ed25519 key. Its first bytes are the node's hash in paths and payloads.
type PublicKey [32]byte

func (k PublicKey) String() string { return hex.EncodeToString(k[:]) }

// Reserved reports whether the key starts with 00 or FF, which no node may have.
func (k PublicKey) Reserved() bool { return k[0] == 0 || k[0] == 0xFF }

// Verify checks a signature.
func (k PublicKey) Verify(message, signature []byte) bool {
	return ed25519.Verify(k[:], message, signature)
}

// Prefix is the part of a key by which frames name a contact.
type Prefix [6]byte

// Prefix returns the key's first bytes.
func (k PublicKey) Prefix() Prefix { return Prefix(k[:]) }

// Identity is a node's key pair.
type Identity struct {
	Public PublicKey
	// Private is an expanded Ed25519 key: the scalar, then the prefix for nonces.
	Private [64]byte
}

// IdentityFile is the file on a node's flash that holds Identity.File.
const IdentityFile = "_main.id"

// IdentityFromSeed expands a seed as Ed25519 does.
func IdentityFromSeed(seed [32]byte) Identity {
	private := sha512.Sum512(seed[:])
	private[0] &= 248
	private[31] = private[31]&63 | 64
	return IdentityFromPrivate(private)
}

// IdentityFromPrivate works out the public half of an expanded key.
func IdentityFromPrivate(private [64]byte) Identity {
	point := new(edwards25519.Point).ScalarBaseMult(reduce(private[:32]))
	return Identity{PublicKey(point.Bytes()), private}
}

// NodeIdentity returns the identity of a fixture's node. privateKey is its `private_key`: an expanded key
// or a seed, in hex. Without one, the identity follows from the session's seed and the node's name.
func NodeIdentity(seed uint64, name, privateKey string) (Identity, error) {
	if privateKey != "" {
		return parsePrivateKey(privateKey)
	}
	for purpose := "meshcore identity"; ; purpose += "'" {
		if id := IdentityFromSeed(engine.Derive(seed, purpose, name)); !id.Public.Reserved() {
			return id, nil
		}
	}
}

func parsePrivateKey(text string) (Identity, error) {
	var id Identity
	switch key, err := hex.DecodeString(strings.TrimSpace(text)); {
	case err == nil && len(key) == 64:
		id = IdentityFromPrivate([64]byte(key))
	case err == nil && len(key) == 32:
		id = IdentityFromSeed([32]byte(key))
	default:
		return id, errors.New("private_key must be 128 hex digits, as a node exports it, or a seed of 64")
	}
	if err := id.Check(); err != nil {
		return id, fmt.Errorf("private_key: %w; use another, or leave it out", err)
	}
	return id, nil
}

// Check returns why firmware would refuse to import the key.
func (id *Identity) Check() error {
	if id.Public.Reserved() {
		return fmt.Errorf("its public key starts with %02X, which MeshCore reserves", id.Public[0])
	}
	if id.Private[0]&7 != 0 || id.Private[31]>>6 != 1 {
		return errors.New("it is not an expanded Ed25519 key, so no peer could agree on a secret with it")
	}
	return nil
}

// File returns the content of IdentityFile.
func (id *Identity) File() []byte { return slices.Concat(id.Public[:], id.Private[:]) }

// ParseIdentityFile reads the content of IdentityFile.
func ParseIdentityFile(data []byte) (Identity, bool) {
	if len(data) < 96 {
		return Identity{}, false
	}
	return Identity{PublicKey(data), [64]byte(data[32:])}, true
}

// Sign returns an Ed25519 signature. The standard library signs only with a seed, which nodes do not keep.
func (id *Identity) Sign(message []byte) []byte {
	digest := func(parts ...[]byte) *edwards25519.Scalar {
		sum := sha512.Sum512(slices.Concat(parts...))
		return reduce(sum[:])
	}
	nonce := digest(id.Private[32:], message)
	commitment := new(edwards25519.Point).ScalarBaseMult(nonce).Bytes()
	proof := digest(commitment, id.Public[:], message)
	return slices.Concat(commitment, proof.MultiplyAdd(proof, reduce(id.Private[:32]), nonce).Bytes())
}

// Shared returns the secret that the node shares with a peer: X25519 on their keys. Like the firmware it
// takes any bytes for a key, and gives zeros for a point of low order.
func (id *Identity) Shared(peer PublicKey) Secret {
	// The calls that drop their error fail only on a length other than 32.
	y, _ := new(field.Element).SetBytes(peer[:])
	one := new(field.Element).One()
	u := new(field.Element).Subtract(one, y)
	u.Multiply(u.Invert(u), y.Add(one, y))
	public, _ := ecdh.X25519().NewPublicKey(u.Bytes())
	private, _ := ecdh.X25519().NewPrivateKey(id.Private[:32])
	secret, err := private.ECDH(public)
	if err != nil {
		return Secret{}
	}
	return Secret(secret)
}

// reduce reads up to 64 bytes as a scalar.
func reduce(b []byte) *edwards25519.Scalar {
	var wide [64]byte
	copy(wide[:], b)
	s, _ := new(edwards25519.Scalar).SetUniformBytes(wide[:]) // fails only on another length
	return s
}
