package wire

import (
	"errors"
	"fmt"
	"strings"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// MaxKeyPrefix is the most hex digits of a `key_prefix`. Each more would make the search 16 times as long.
const MaxKeyPrefix = 4

// IdentityOf returns the identity that a fixture gives a node.
func IdentityOf(seed uint64, n *pb.Node) (Identity, error) {
	if err := CheckKeyPrefix(n); err != nil {
		return Identity{}, err
	}
	id, err := NodeIdentity(seed, n.GetName(), n.GetPrivateKey())
	if prefix := strings.ToLower(n.GetKeyPrefix()); prefix != "" {
		id = nextWithPrefix(id, prefix)
	}
	return id, err
}

// CheckKeyPrefix returns why no key can be made for a node's `key_prefix`.
func CheckKeyPrefix(n *pb.Node) error {
	switch prefix := strings.ToLower(n.GetKeyPrefix()); {
	case prefix == "":
		return nil
	case n.GetPrivateKey() != "":
		return errors.New("it has both key_prefix and private_key, which decides the whole key; give one")
	case strings.Trim(prefix, hexDigits) != "":
		return fmt.Errorf("key_prefix %q is not hex digits, such as 7a", n.GetKeyPrefix())
	case len(prefix) > MaxKeyPrefix:
		return fmt.Errorf("key_prefix has %d digits, and a search for more than %d takes too long; give a private_key",
			len(prefix), MaxKeyPrefix)
	case strings.HasPrefix(prefix, "00"), strings.HasPrefix(prefix, "ff"):
		return fmt.Errorf("key_prefix starts with %s, which MeshCore reserves; use 01 to fe", prefix[:2])
	}
	return nil
}

const hexDigits = "0123456789abcdef"

// keyStride keeps a scalar a multiple of 8, as an expanded key must be.
const keyStride = 8

// nextWithPrefix counts up from an identity's scalar to the first whose public key starts with some hex digits.
// A step of the scalar is one addition to the point, which is some twenty times quicker than making a key.
func nextWithPrefix(from Identity, prefix string) Identity {
	stride := new(edwards25519.Point).ScalarBaseMult(reduce([]byte{keyStride}))
	point := new(edwards25519.Point).ScalarBaseMult(reduce(from.Private[:32]))
	var batch [64]field.Element
	for steps := uint64(0); ; steps += uint64(len(batch)) {
		advance(point, stride, batch[:])
		for i := range batch {
			if key := PublicKey(batch[i].Bytes()); key.startsWith(prefix) && !key.Reserved() {
				private := from.Private
				addTo(private[:32], (steps+uint64(i))*keyStride)
				return IdentityFromPrivate(private)
			}
		}
	}
}

// advance adds stride to point once for each of ys, which get the y coordinates that it had before each addition.
// A key is that coordinate, but for its last bit. They all share one inversion, which is the costly step.
func advance(point, stride *edwards25519.Point, ys []field.Element) {
	zs, product := make([]field.Element, len(ys)), new(field.Element).One()
	for i := range ys {
		_, y, z, _ := point.ExtendedCoordinates()
		ys[i].Multiply(y, product)
		product.Multiply(product, zs[i].Set(z))
		point.Add(point, stride)
	}
	inverse := product.Invert(product)
	for i := len(ys) - 1; i >= 0; i-- {
		ys[i].Multiply(&ys[i], inverse)
		inverse.Multiply(inverse, &zs[i])
	}
}

func (k *PublicKey) startsWith(digits string) bool {
	for i := range len(digits) {
		if hexDigits[k[i/2]>>(4-i%2*4)&15] != digits[i] {
			return false
		}
	}
	return true
}

// addTo adds to a little-endian number.
func addTo(number []byte, carry uint64) {
	for i := range number {
		carry += uint64(number[i])
		number[i], carry = byte(carry), carry>>8
	}
}
