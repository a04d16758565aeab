// Package littlefs reaches small files in the root of a littlefs volume of version 1, which is what Adafruit's Arduino
// core keeps in an nRF52840's flash. It does as much as the bench needs to give a node its key, and to read that back.
package littlefs

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// BlockSize is the size of a block, and so of the largest file that this package reaches.
const BlockSize = 128

// A directory is a chain of pairs of blocks, of which the sound one with the later revision counts. A block has a
// revision, its size, the next pair, the entries and a checksum.
const (
	headerSize   = 16
	checksumSize = 4
	// continued is set in the size of a block whose directory goes on in the next pair.
	continued = 1 << 31
	noBlock   = 0xFFFF_FFFF
)

// An entry has its type, then the lengths of its body, its attributes and its name, and then those three.
const (
	entryHeaderSize = 4
	typeFile        = 0x11
	typeSuperblock  = 0x2E
	diskVersion     = 0x0001_0001
)

type pair [2]uint32

var superblockPair = pair{0, 1}

// Format makes an erased volume a file system with one file, of BlockSize bytes at most.
func Format(volume []byte, name string, content []byte) {
	const fileBlock = 4
	root := pair{2, 3}
	superblock := words(root[0], root[1], BlockSize, uint32(len(volume)/BlockSize), diskVersion)
	writeDirectory(volume, superblockPair, root, entry(typeSuperblock, superblock, "littlefs"))
	writeDirectory(volume, root, pair{noBlock, noBlock}, entry(typeFile, words(fileBlock, uint32(len(content))), name))
	copy(block(volume, fileBlock), content)
}

func entry(kind byte, body []byte, name string) []byte {
	return slices.Concat([]byte{kind, byte(len(body)), 0, byte(len(name))}, body, []byte(name))
}

func writeDirectory(volume []byte, at, next pair, entries []byte) {
	for revision, number := range at {
		size := uint32(headerSize + len(entries) + checksumSize)
		data := append(words(uint32(revision), size, next[0], next[1]), entries...)
		copy(block(volume, number), append(data, words(checksum(data))...))
	}
}

// Find returns the part of the volume that holds a file. It reports false if the file is not there, is larger than a
// block, or cannot be reached because the volume is damaged. No checksum covers a file, so it may be changed in place.
func Find(volume []byte, name string) (content []byte, ok bool) {
	superblock := readDirectory(volume, superblockPair)
	if len(superblock) < headerSize+entryHeaderSize+8 {
		return nil, false
	}
	next := pairAt(superblock[headerSize+entryHeaderSize:])
	for range len(volume) / BlockSize { // a damaged chain may be a ring
		directory := readDirectory(volume, next)
		if directory == nil {
			break
		}
		if body := findEntry(directory[headerSize:], name); body != nil {
			data, size := block(volume, word(body)), word(body[4:])
			if data == nil || size > BlockSize {
				break
			}
			return data[:size], true
		}
		if word(directory[4:])&continued == 0 {
			break
		}
		next = pairAt(directory[8:])
	}
	return nil, false
}

// findEntry returns the body of a file's entry, which is its block and its size, or nil.
func findEntry(entries []byte, name string) []byte {
	for len(entries) >= entryHeaderSize {
		kind, bodySize := entries[0], int(entries[1])
		nameAt := entryHeaderSize + bodySize + int(entries[2])
		end := nameAt + int(entries[3])
		if end > len(entries) {
			break
		}
		if kind == typeFile && bodySize >= 8 && string(entries[nameAt:end]) == name {
			return entries[entryHeaderSize:]
		}
		entries = entries[end:]
	}
	return nil
}

// readDirectory returns the block of a pair that counts, up to its checksum, or nil if neither is sound.
func readDirectory(volume []byte, at pair) (latest []byte) {
	for _, number := range at {
		data := block(volume, number)
		if data == nil {
			continue
		}
		size := word(data[4:]) &^ continued
		if size < headerSize+checksumSize || size > BlockSize || checksum(data[:size]) != 0 {
			continue
		}
		if latest == nil || int32(word(data)-word(latest)) >= 0 {
			latest = data[:size-checksumSize]
		}
	}
	return latest
}

// block returns a block, or nil if the volume has none of that number.
func block(volume []byte, number uint32) []byte {
	if number >= uint32(len(volume)/BlockSize) {
		return nil
	}
	return volume[number*BlockSize:][:BlockSize]
}

// checksum is CRC-32 without its last inversion, so it is zero over data that ends in its own checksum.
func checksum(data []byte) uint32 { return ^crc32.ChecksumIEEE(data) }

func word(data []byte) uint32 { return binary.LittleEndian.Uint32(data) }
func pairAt(data []byte) pair { return pair{word(data), word(data[4:])} }

func words(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}
