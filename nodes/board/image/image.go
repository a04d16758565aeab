// Package image reads the files that people flash on an nRF52840. Its errors complete a sentence about the file.
package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// The nRF52840's memories.
const (
	flashSize = 1 << 20
	ramStart  = 0x2000_0000
	ramSize   = 256 << 10
)

// Image is an application as it lies in flash. It starts with its vector table.
type Image struct {
	// Base is the address of Data.
	Base uint32
	// Data has 0xFF, as erased flash does, where the file gives nothing.
	Data []byte
}

// Has reports whether a C string in the image is, or ends with, a text.
func (i *Image) Has(text string) bool { return bytes.Contains(i.Data, []byte(text+"\x00")) }

// Recognises reports whether a file is meant for a board's flash, whether or not Parse takes it.
func Recognises(name string, content []byte) bool {
	return strings.EqualFold(filepath.Ext(name), ".uf2") || isUF2(content) || isESP32(content)
}

// Parse reads a UF2 file that holds an application for the nRF52840.
func Parse(content []byte) (*Image, error) {
	if isESP32(content) {
		return nil, errOtherChip("ESP32")
	}
	image, err := decodeUF2(content)
	if err != nil {
		return nil, err
	}
	return image, image.checkVectors()
}

// Unsupported is the error for a file that is sound, and is not one to run.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

func errOtherChip(chip string) error {
	return Unsupported("is an image for the " + chip + ", and only the nRF52840 is emulated; " +
		"take one for a board such as the RAK4631")
}

// isESP32 knows an application and a merged image, which starts with the bootloader, by the descriptor or the
// partition table that follows. The first ESP32 has 4 kB of nothing before its bootloader.
func isESP32(content []byte) bool {
	at := func(offset int, magic string) bool {
		return len(content) > offset && bytes.HasPrefix(content[offset:], []byte(magic))
	}
	const header, descriptor, partition = "\xe9", "\x32\x54\xcd\xab", "\xaa\x50"
	return at(0, header) && at(0x20, descriptor) || (at(0, header) || at(0x1000, header)) && at(0x8000, partition)
}

func (i *Image) checkVectors() error {
	if i.Base == 0 {
		return Unsupported("starts at address 0, so it holds a SoftDevice or a bootloader; give the application's image")
	}
	if len(i.Data) < 8 {
		return errors.New("is too short to hold a program")
	}
	stack, reset := binary.LittleEndian.Uint32(i.Data), binary.LittleEndian.Uint32(i.Data[4:])
	if stack-ramStart > ramSize || reset&1 == 0 || reset-i.Base >= uint32(len(i.Data)) {
		return fmt.Errorf("has no vector table at its start, 0x%x, so it is damaged or is not an application", i.Base)
	}
	return nil
}
