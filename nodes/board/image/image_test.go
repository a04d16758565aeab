package image

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func application(size int) *Image {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	binary.LittleEndian.PutUint32(data, ramStart+ramSize)
	binary.LittleEndian.PutUint32(data[4:], 0x26005)
	return &Image{Base: 0x26000, Data: data}
}

func withWord(content []byte, offset int, word uint32) []byte {
	content = bytes.Clone(content)
	binary.LittleEndian.PutUint32(content[offset:], word)
	return content
}

func TestBlocksMayComeInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		want := application(8 + random.IntN(5000))
		blocks := slices.Collect(slices.Chunk(want.UF2(), blockSize))
		random.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		got, err := Parse(slices.Concat(blocks...))
		if err != nil || got.Base != want.Base || !bytes.Equal(got.Data, want.Data) {
			t.Fatalf("%d bytes came back changed: %v", len(want.Data), err)
		}
	}
}

func TestWhatAFileLeavesOutIsErased(t *testing.T) {
	whole := application(768)
	got, err := Parse(withWord(whole.UF2(), blockSize+8, hasFamily|notForFlash))
	want := slices.Concat(whole.Data[:256], bytes.Repeat([]byte{0xFF}, 256), whole.Data[512:])
	if err != nil || !bytes.Equal(got.Data, want) {
		t.Fatalf("the gap is not erased: %v", err)
	}
}

func TestOtherFilesAreRefusedForWhatTheyAre(t *testing.T) {
	sound := application(1024).UF2()
	merged := bytes.Repeat([]byte{0xFF}, 0x9000)
	copy(merged[0x1000:], "\xe9")
	copy(merged[0x8000:], "\xaa\x50")
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{nil, "is not a UF2 file"},
		{[]byte("<!DOCTYPE html>"), "it may be the web page"},
		{sound[:len(sound)-1], "it ends within block 3"},
		{sound[:3*blockSize], "it has 3 of its 4 blocks"},
		{slices.Concat(sound[:3*blockSize], sound[:blockSize]), "block 3 is numbered 0 of 4"},
		{withWord(sound, 2*blockSize-4, 0), "block 1 is not a UF2 block"},
		{withWord(sound, 16, 477), "block 0 is not a UF2 block"},
		{withWord(sound, blockSize+12, 0x26080), "two blocks write to 0x26080"},
		{withWord(sound, blockSize+12, 0xFFFF_FFF0), "outside the flash"},
		{withWord(sound, 28, 0xE48BFF56), "for the RP2040"},
		{withWord(sound, 28, 7), "chip family 0x00000007"},
		{withWord(sound, 12, 0), "a SoftDevice or a bootloader"},
		{withWord(sound, 36, 0x90001), "no vector table"},
		{withWord(slices.Concat([]byte{0xE9}, make([]byte, 64)), 0x20, 0xABCD5432), "for the ESP32"},
		{merged, "for the ESP32"},
	} {
		if _, err := Parse(c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(application(600).UF2())
	f.Fuzz(func(t *testing.T, content []byte) {
		image, err := Parse(content)
		if err != nil {
			return
		}
		again, err := Parse(image.UF2())
		if err != nil || int(image.Base)+len(image.Data) > flashSize || !bytes.Equal(again.Data, image.Data) {
			t.Fatalf("an image of %d bytes at 0x%x is not sound: %v", len(image.Data), image.Base, err)
		}
	})
}
