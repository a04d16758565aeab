package record

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// blockData is the most data in a StoredBlock, and so the most that is lost in front of a damaged byte.
	blockData = 512
	// blockOverhead is the most that a block adds to its data.
	blockOverhead = 10

	checksumTag = 1<<3 | byte(protowire.Fixed32Type)
	dataTag     = 2<<3 | byte(protowire.BytesType)
	// dataOffset is where the length of a block's data stands: after both tags and the checksum.
	dataOffset = 6
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// fileSum is the size and the checksum of a file's data so far. Each block's checksum goes on from the one before
// and the first from the file's name, so a block is sound only in its own place.
type fileSum struct {
	size     int64
	checksum uint32
}

func emptySum(name string) fileSum {
	return fileSum{checksum: crc32.Checksum([]byte(name), castagnoli)}
}

func (s fileSum) with(data []byte) fileSum {
	return fileSum{s.size + int64(len(data)), crc32.Update(s.checksum, castagnoli, data)}
}

// sizeInBlocks returns the most bytes that some data takes on disk.
func sizeInBlocks(data int) int { return data + (data+blockData-1)/blockData*blockOverhead }

// appendBlocks adds the file's next data to b, as blocks.
func (s *fileSum) appendBlocks(b, data []byte) []byte {
	b = slices.Grow(b, sizeInBlocks(len(data)))
	for part := range slices.Chunk(data, blockData) {
		*s = s.with(part)
		b = protowire.AppendVarint(b, uint64(dataOffset+protowire.SizeBytes(len(part))))
		b = binary.LittleEndian.AppendUint32(append(b, checksumTag), s.checksum)
		b = protowire.AppendBytes(append(b, dataTag), part)
	}
	return b
}

// takeBlocks returns the data of the sound blocks that raw begins with, and the rest of raw.
// It overwrites those blocks.
func (s *fileSum) takeBlocks(raw []byte) (data, rest []byte) {
	data = raw[:0]
	for {
		block, after, _ := nextDelimited(raw)
		if len(block) <= dataOffset || block[0] != checksumTag || block[dataOffset-1] != dataTag {
			return data, raw
		}
		part, extra, _ := nextDelimited(block[dataOffset:])
		next := s.with(part)
		if len(extra) > 0 || next.checksum != binary.LittleEndian.Uint32(block[1:]) {
			return data, raw
		}
		*s, data, raw = next, append(data, part...), after
	}
}

// isTorn reports whether what follows a file's sound blocks is what a write leaves that did not finish:
// the start of a block, or the zeros of a power cut.
func isTorn(rest []byte) bool {
	size, n := protowire.ConsumeVarint(rest)
	if n < 0 {
		return len(rest) < 2
	}
	return size <= blockData+blockOverhead && size > uint64(len(rest)-n) || len(bytes.Trim(rest, "\x00")) == 0
}
