package image

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// block is one of a UF2 file's, after Microsoft's specification.
type block struct {
	Magic         [2]uint32
	Flags         uint32
	Address, Size uint32
	Number, Count uint32
	Family        uint32
	Payload       [476]byte
	End           uint32
}

const (
	blockSize = 512
	endMagic  = 0x0AB16F30

	notForFlash = 0x0001
	hasFamily   = 0x2000

	nrf52840 = 0xADA52840
)

var startMagic = [2]uint32{0x0A324655, 0x9E5D5157}

// otherChips are the families that MeshCore and Meshtastic also run on.
var otherChips = map[uint32]string{
	0x1C5F21B0: "ESP32", 0xC47E5767: "ESP32-S3", 0xD42BA06C: "ESP32-C3", 0x540DDF62: "ESP32-C6",
	0xE48BFF56: "RP2040", 0xE48BFF57: "RP2350", 0xE48BFF59: "RP2350", 0x21460FF0: "STM32WL",
}

func isUF2(content []byte) bool {
	var magic [2]uint32
	_, err := binary.Decode(content, binary.LittleEndian, &magic)
	return err == nil && magic == startMagic
}

func decodeUF2(content []byte) (*Image, error) {
	blocks, err := readBlocks(content)
	if err != nil {
		return nil, err
	}
	blocks = slices.DeleteFunc(blocks, func(b *block) bool { return b.Flags&notForFlash != 0 })
	if len(blocks) == 0 {
		return nil, errors.New("holds nothing for the flash")
	}
	slices.SortFunc(blocks, func(a, b *block) int { return cmp.Compare(a.Address, b.Address) })
	image := &Image{Base: blocks[0].Address}
	for _, b := range blocks {
		if b.Address > flashSize-b.Size {
			return nil, fmt.Errorf("writes to 0x%x, outside the flash, so it is damaged or is not an application", b.Address)
		}
		gap := int(b.Address-image.Base) - len(image.Data)
		if gap < 0 {
			return nil, errDamaged("two blocks write to 0x%x", b.Address)
		}
		image.Data = append(image.Data, bytes.Repeat([]byte{0xFF}, gap)...)
		image.Data = append(image.Data, b.Payload[:b.Size]...)
	}
	return image, nil
}

// readBlocks returns a file's blocks, if they are all there, sound, and for the nRF52840.
func readBlocks(content []byte) ([]*block, error) {
	if !isUF2(content) {
		return nil, errors.New("is not a UF2 file; if it was downloaded, it may be the web page and not the file")
	}
	var blocks []*block
	seen := map[uint32]bool{}
	for raw := range slices.Chunk(content, blockSize) {
		b, at := &block{}, len(blocks)
		_, err := binary.Decode(raw, binary.LittleEndian, b)
		switch {
		case err != nil:
			return nil, errDamaged("it ends within block %d", at)
		case b.Magic != startMagic || b.End != endMagic || int(b.Size) > len(b.Payload):
			return nil, errDamaged("block %d is not a UF2 block", at)
		case b.Flags&hasFamily != 0 && b.Family != nrf52840:
			return nil, errOtherChip(cmp.Or(otherChips[b.Family], fmt.Sprintf("chip family 0x%08x", b.Family)))
		case b.Number >= b.Count || seen[b.Number] || at > 0 && b.Count != blocks[0].Count:
			return nil, errDamaged("block %d is numbered %d of %d", at, b.Number, b.Count)
		}
		seen[b.Number] = true
		blocks = append(blocks, b)
	}
	if count := int(blocks[0].Count); len(blocks) != count {
		return nil, errDamaged("it has %d of its %d blocks", len(blocks), count)
	}
	return blocks, nil
}

func errDamaged(format string, args ...any) error {
	return fmt.Errorf("is damaged: "+format+"; download or build it again", args...)
}

// UF2 returns the file that Parse reads the image from.
func (i *Image) UF2() (content []byte) {
	const perBlock = 256
	b := block{Magic: startMagic, Flags: hasFamily, Address: i.Base, Family: nrf52840, End: endMagic}
	b.Count = uint32((len(i.Data) + perBlock - 1) / perBlock)
	for data := range slices.Chunk(i.Data, perBlock) {
		b.Size = uint32(copy(b.Payload[:], data))
		content, _ = binary.Append(content, binary.LittleEndian, &b) // a block has a fixed size
		b.Address += b.Size
		b.Number++
	}
	return content
}
