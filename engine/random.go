package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Derive returns 32 bytes that depend on the seed, a purpose and a name alone,
// so that one more node or one more use of chance leaves the others as they were.
func Derive(seed uint64, purpose, name string) [32]byte {
	key := binary.BigEndian.AppendUint64(make([]byte, 0, 96), seed)
	key = append(append(key, purpose...), 0)
	return sha256.Sum256(append(key, name...))
}

// Stream returns the random numbers for one purpose and name.
func Stream(seed uint64, purpose, name string) *rand.Rand {
	key := Derive(seed, purpose, name)
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(key[:]), binary.BigEndian.Uint64(key[8:])))
}
