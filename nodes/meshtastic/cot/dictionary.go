package cot

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	// MaxDictionary is twice the size of the dictionary that the apps have.
	MaxDictionary = 1 << 20
	// maxPlain is the most that a packet may grow to.
	maxPlain = 4096

	dictionaryBits   = 0x3F
	groundDictionary = 0
)

var frameMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}

// dictionary compresses as the apps do: a zstd frame without its magic number, checksum and dictionary id.
type dictionary struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
	id      []byte
}

func newDictionary(content []byte) (*dictionary, error) {
	if len(content) > MaxDictionary {
		return nil, fmt.Errorf("the dictionary has %d bytes, and the limit is %d", len(content), MaxDictionary)
	}
	decoder, err := zstd.NewReader(
		nil,
		zstd.WithDecoderDicts(content),
		zstd.WithDecoderConcurrency(1),
		zstd.WithDecodeAllCapLimit(true),
	)
	if err != nil {
		return nil, fmt.Errorf("the dictionary is not one that `zstd --train` writes: %w", err)
	}
	encoder, err := zstd.NewWriter(
		nil,
		zstd.WithEncoderDict(content),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
		zstd.WithSingleSegment(true),
	)
	return &dictionary{encoder, decoder, content[4:8]}, err
}

func (d *dictionary) compress(plain []byte) []byte {
	return withID(d.encoder.EncodeAll(plain, nil)[len(frameMagic):], nil)
}

// decompress also takes the whole frames that the first apps sent.
func (d *dictionary) decompress(body []byte) ([]byte, error) {
	body = withID(bytes.TrimPrefix(body, frameMagic), d.id)
	if body == nil {
		return nil, errors.New("it is cut short")
	}
	return d.decoder.DecodeAll(slices.Concat(frameMagic, body), make([]byte, 0, maxPlain))
}

// withID replaces the dictionary id in the header of a frame that has lost its magic number (RFC 8878,
// 3.1.1.1) with one of four bytes or none. It returns nil if the header is not whole.
func withID(body, id []byte) []byte {
	const singleSegment, sizeBits = 1 << 5, 3
	if len(body) == 0 {
		return nil
	}
	start := 2
	if body[0]&singleSegment != 0 {
		start = 1
	}
	end := start + [...]int{0, 1, 2, 4}[body[0]&sizeBits]
	if end > len(body) {
		return nil
	}
	body = slices.Concat(body[:start], id, body[end:])
	body[0] = body[0]&^sizeBits | byte(min(len(id), sizeBits))
	return body
}
