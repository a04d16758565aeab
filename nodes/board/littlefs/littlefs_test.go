package littlefs

import (
	"bytes"
	"testing"
)

func formatted() []byte {
	volume := bytes.Repeat([]byte{0xFF}, 12*BlockSize)
	Format(volume, "key", []byte("first"))
	return volume
}

func TestFind(t *testing.T) {
	tests := map[string]struct {
		change func(volume []byte)
		want   string
	}{
		"as formatted":           {func([]byte) {}, "first"},
		"one block of a pair":    {func(v []byte) { block(v, 3)[20] ^= 1 }, "first"},
		"both blocks are broken": {func(v []byte) { clear(v[2*BlockSize : 4*BlockSize]) }, ""},
		"no superblock":          {func(v []byte) { clear(v[:2*BlockSize]) }, ""},
		"the later revision counts": {func(v []byte) {
			copy(block(v, 5), "newer")
			writeDirectory(v, pair{6, 3}, pair{}, entry(typeFile, words(5, 5), "key"))
		}, "newer"},
		"further along the directory": {func(v []byte) {
			writeDirectory(v, pair{6, 7}, pair{}, entry(typeFile, words(4, 3), "key"))
			continueAt(v, pair{6, 7})
		}, "fir"},
		"a ring": {func(v []byte) { continueAt(v, pair{2, 3}) }, ""},
		"larger than a block": {func(v []byte) {
			writeDirectory(v, pair{2, 3}, pair{}, entry(typeFile, words(4, BlockSize+1), "key"))
		}, ""},
	}
	for name, test := range tests {
		volume := formatted()
		test.change(volume)
		if got, ok := Find(volume, "key"); string(got) != test.want || ok != (test.want != "") {
			t.Errorf("%s: found %q, %v; want %q", name, got, ok, test.want)
		}
	}
}

// continueAt empties the root's first pair, and has it go on in another.
func continueAt(volume []byte, next pair) {
	data := words(9, continued|(headerSize+checksumSize), next[0], next[1])
	copy(block(volume, 2), append(data, words(checksum(data))...))
}

// FuzzFind gives the root any entries under a sound checksum, and then damages the volume.
func FuzzFind(f *testing.F) {
	f.Add(entry(typeFile, words(4, 5), "key"), []byte{})
	f.Fuzz(func(t *testing.T, entries, damage []byte) {
		volume := formatted()
		writeDirectory(volume, pair{2, 3}, pair{}, entries[:min(len(entries), BlockSize-headerSize-checksumSize)])
		copy(volume, damage)
		if content, ok := Find(volume, "key"); len(content) > BlockSize || !ok && content != nil {
			t.Errorf("found %d bytes, %v", len(content), ok)
		}
	})
}
