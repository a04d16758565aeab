package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// MessageKey names a message by what both of its ends know of it, which is the same for each try.
// where is a channel's key, and the text then has the sender's name in front.
func MessageKey(where []byte, text Text) string {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint32(slices.Clip(where), text.Timestamp), text.Text...))
	return hex.EncodeToString(sum[:12])
}

// DirectKey is MessageKey for a message from one node to another.
func DirectKey(from, to Prefix, text Text) string {
	return MessageKey(append(from[:], to[:]...), text)
}
