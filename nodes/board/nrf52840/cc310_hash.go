package nrf52840

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"slices"
)

// ccHash is the CC310's hash engine. Its state is all in registers, which the program saves and restores.
type ccHash struct {
	*peripheral
	digest, length []*register
	mode           *register
	// last says that the next data end the message.
	last *register
}

func addCCHash(p *peripheral) *ccHash {
	const padNow = 1 << 2
	h := &ccHash{p, p.words(0x640, 8), p.words(0x7CC, 2), p.setting(0x7C0, 0), p.setting(0x684, 0)}
	p.only(0x7C4, 1, "a hash without padding")
	p.declare(0x7C8, &register{write: func(value uint32) {
		if value&padNow != 0 {
			h.absorb(nil, true)
		}
	}})
	return h
}

func (h *ccHash) process(data []byte) { h.absorb(data, h.last.value&1 != 0) }

// resumable is a hash whose state can be taken out and put in.
type resumable interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// sha256Magic starts Go's encoding of that state. Then come the digest so far, a block's buffer, and the length.
const sha256Magic = "sha\x03"

func (h *ccHash) absorb(data []byte, last bool) {
	const modeSHA256 = 2
	length := binary.LittleEndian.Uint64(bytesOf(h.length, binary.LittleEndian))
	if h.mode.value != modeSHA256 || length%sha256.BlockSize != 0 || !last && len(data)%sha256.BlockSize != 0 {
		h.unmodelled("a hash other than SHA-256 of whole blocks")
		return
	}
	digest, err := resumeSHA256(bytesOf(h.digest, binary.BigEndian), length, data, last)
	if err != nil {
		h.cpu.Stop(err)
		return
	}
	setBytes(h.digest, digest, binary.BigEndian)
	setBytes(h.length, binary.LittleEndian.AppendUint64(nil, length+uint64(len(data))), binary.LittleEndian)
}

// resumeSHA256 goes on from the digest of so many bytes. Unless the data are the last, it returns such a digest again.
func resumeSHA256(digest []byte, length uint64, data []byte, last bool) ([]byte, error) {
	sha := sha256.New().(resumable)
	state := slices.Concat([]byte(sha256Magic), digest, make([]byte, sha256.BlockSize))
	err := sha.UnmarshalBinary(binary.BigEndian.AppendUint64(state, length))
	if err != nil {
		return nil, err
	}
	sha.Write(data)
	if last {
		return sha.Sum(nil), nil
	}
	state, err = sha.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return state[len(sha256Magic):][:sha256.Size], nil
}
