package nrf52840_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/internal/program"
)

const cc310 = 0x5002_B000

// Its DMA channels, and the interrupts that end their transfers.
const (
	ccFromMemory, ccFromMemoryDone = cc310 + 0xC28, 1 << 6
	ccFromSRAM                     = cc310 + 0xC30
	ccToMemory, ccToMemoryDone     = cc310 + 0xD28, 1 << 7
)

func ccTransfer(p *program.Program, channel, address uint32, length int) {
	p.Store(channel, address)
	p.Store(channel+4, uint32(length))
}

func ccAwait(p *program.Program, cause uint32) {
	p.Await(cc310+0xA00, cause, cause)
	p.Store(cc310+0xA08, cause)
	p.Await(cc310+0xA00, cause, 0)
}

func copyWords(p *program.Program, to, from, count uint32) {
	for i := range count {
		p.Copy(to+4*i, from+4*i)
	}
}

func seededBytes(seed byte, length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestCC310HashesInParts(t *testing.T) {
	initial := []uint32{0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}
	for _, length := range []int{0, 3, 56, 64, 65, 128, 200} {
		message, whole := seededBytes(1, length), length/64*64
		p := program.New()
		p.StoreBytes(buffer, message)
		p.Store(cc310+0x900, 7)
		p.Store(cc310+0x7C0, 2)
		for i, word := range initial {
			p.Store(cc310+0x640+4*uint32(i), word)
		}
		ccTransfer(p, ccFromMemory, buffer, whole)
		ccAwait(p, ccFromMemoryDone)
		if whole == length {
			p.Store(cc310+0x7C8, 4)
		} else {
			p.Store(cc310+0x684, 1)
			ccTransfer(p, ccFromMemory, buffer+uint32(whole), length-whole)
		}
		copyWords(p, result, cc310+0x640, 8)

		sum, want := sha256.Sum256(message), make([]uint32, 8)
		for i := range want {
			want[i] = binary.BigEndian.Uint32(sum[4*i:])
		}
		finish(t, p).wantResults(want...)
	}
}

func TestCC310EncryptsInParts(t *testing.T) {
	key, plain := seededBytes(1, 16), seededBytes(2, 48)
	iv := append(seededBytes(3, 14), 0xFF, 0xFF) // so that the counter carries
	block, _ := aes.NewCipher(key)
	ecb, cbc, ctr := make([]byte, 48), make([]byte, 48), make([]byte, 48)
	for at := 0; at < 48; at += 16 {
		block.Encrypt(ecb[at:], plain[at:])
	}
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(cbc, plain)
	cipher.NewCTR(block, iv).XORKeyStream(ctr, plain)

	tests := []struct {
		control           uint32
		input, output, iv []byte
	}{
		{0, plain, ecb, iv},
		{1, ecb, plain, iv},
		{1 << 2, plain, cbc, cbc[32:]},
		{2 << 2, plain, ctr, iv},
		{3 << 2, plain, make([]byte, 48), cbc[32:]},
	}
	for _, test := range tests {
		p := program.New()
		p.StoreBytes(buffer, test.input)
		p.StoreBytes(cc310+0x400, key)
		p.StoreBytes(cc310+0x440, iv)
		p.StoreBytes(cc310+0x460, iv)
		p.Store(cc310+0x900, 1)
		p.Store(cc310+0x4C0, test.control)
		ccTransfer(p, ccToMemory, result, 48)
		ccTransfer(p, ccFromMemory, buffer, 16)
		p.Await(cc310+0xA00, ccToMemoryDone, 0)
		ccTransfer(p, ccFromMemory, buffer+16, 32)
		copyWords(p, result+48, cc310+0x440, 4)
		if got, want := finish(t, p).RAM()[:64], slices.Concat(test.output, test.iv); !bytes.Equal(got, want) {
			t.Errorf("mode %#x gives %x, want %x", test.control, got, want)
		}
	}
}

func TestCC310GivesSeededNoiseAndInterrupts(t *testing.T) {
	const line, randomReady = 42, 1 << 10
	p := program.New()
	p.Store(cc310+0xA04, ^uint32(randomReady))
	p.Store(cc310+0x1D0, 8)
	p.Store(cc310+0x1D4, 2)
	p.Store(cc310+0x1C8, 1)
	p.Await(0xE000_E204, 1<<(line-32), 1<<(line-32))
	ccAwait(p, randomReady)
	p.Await(cc310+0x104, ^uint32(0), 1<<5)
	ccTransfer(p, ccToMemory, result, 48)
	ccTransfer(p, ccFromSRAM, 8, 48)
	ccAwait(p, ccToMemoryDone)
	p.Store(cc310+0xF04, 8)
	p.Copy(result+48, cc310+0xF00)
	p.Copy(result+48, cc310+0xF00)

	first, second := finish(t, p).RAM()[:52], finish(t, p).RAM()[:52]
	if !bytes.Equal(first, second) || bytes.Count(first, []byte{0}) > 3 || !bytes.Equal(first[:4], first[48:]) {
		t.Errorf("it gives %x, and then %x", first, second)
	}
}

// The PKA's numbers have 10 words here, as for Ed25519. Size 0 is that of the modulus, and size 1 that of a number.
const pkaWords = 10

func pkaProgram(numbers ...*big.Int) *program.Program {
	p := program.New()
	p.Store(cc310+0x090, 255)
	p.Store(cc310+0x094, 32*pkaWords)
	p.Store(cc310+0x0D4, 0)
	for i, number := range numbers {
		p.Store(cc310+4*uint32(i), pkaWords*uint32(i))
		for word := range slices.Chunk(pkaBytes(number), 4) {
			p.StoreBytes(cc310+0x0D8, word)
		}
	}
	return p
}

func pkaBytes(number *big.Int) []byte {
	wrapped := new(big.Int).Mod(number, new(big.Int).Lsh(big.NewInt(1), 32*pkaWords))
	data := wrapped.FillBytes(make([]byte, 4*pkaWords))
	slices.Reverse(data)
	return data
}

func TestCC310Arithmetic(t *testing.T) {
	z := func() *big.Int { return new(big.Int) }
	n := z().Sub(z().Lsh(big.NewInt(1), 255), big.NewInt(19))
	b, c := z().SetBytes(seededBytes(2, 31)), z().SetBytes(seededBytes(3, 31))
	a := z().SetBytes(seededBytes(1, 33)) // is above the modulus, as after a lazy operation
	mod := func(x *big.Int) *big.Int { return x.Mod(x, n) }

	const numberA, numberB, numberC, target, constant, carry, zero = 1, 2, 3, 4, 32, 1 << 9, 1 << 12
	tests := []struct {
		name                  string
		operation, size, a, b uint32
		want                  *big.Int
		status                uint32
	}{
		{"add", 0x04, 1, numberA, numberB, z().Add(a, b), 0},
		{"add -1", 0x04, 1, numberA, constant | 31, z().Sub(a, big.NewInt(1)), carry},
		{"subtract", 0x05, 1, numberA, numberB, z().Sub(a, b), carry},
		{"subtract more", 0x05, 1, numberB, numberA, z().Sub(b, a), 0},
		{"add mod n", 0x06, 1, numberB, numberC, mod(z().Add(b, c)), 0},
		{"negate mod n", 0x07, 1, constant, numberB, z().Sub(n, b), 0},
		{"and", 0x08, 1, numberA, numberB, z().And(a, b), 0},
		{"or", 0x09, 1, numberA, numberB, z().Or(a, b), 0},
		{"compare", 0x0A, 1, numberA, numberA, z(), zero},
		{"shift right", 0x0C, 1, numberA, 4, z().Rsh(a, 5), 0},
		{"shift left", 0x0E, 1, numberA, 0, z().Lsh(a, 1), 0},
		{"multiply", 0x10, 1, numberA, numberB, z().Mul(a, b), 0},
		{"multiply mod n", 0x11, 0, numberA, numberB, mod(z().Mul(a, b)), 0},
		{"raise mod n", 0x13, 0, numberA, numberB, z().Exp(a, b, n), 0},
		{"divide", 0x14, 1, numberA, numberB, z().Quo(a, b), 0},
		{"divide by 0", 0x14, 1, numberA, constant, z(), 1<<14 | zero},
		{"invert mod n", 0x15, 0, constant | 1, numberB, z().Exp(b, z().Sub(n, big.NewInt(2)), n), 0},
		{"multiply and add", 0x18, 0, numberA, numberB, mod(z().Add(z().Mul(a, b), c)), 0},
		{"reduce", 0x1B, 0, numberA, 0, z().Mod(a, n), 0},
	}
	for _, test := range tests {
		p := pkaProgram(n, a, b, c, big.NewInt(-1), c)
		p.Store(cc310+0x080, test.operation<<27|test.size<<24|test.a<<18|test.b<<12|target<<6|numberC)
		p.Store(cc310+0x0E4, target*pkaWords)
		for i := range uint32(2 * pkaWords) {
			p.Copy(result+4*i, cc310+0x0DC)
		}
		p.Copy(result+8*pkaWords, cc310+0x088)

		// The number after the result is to be left alone.
		want := append(pkaBytes(test.want), pkaBytes(c)...)
		want = binary.LittleEndian.AppendUint32(want, test.operation<<16|test.status)
		if got := finish(t, p).RAM()[:len(want)]; !bytes.Equal(got, want) {
			t.Errorf("%s gives %x, want %x", test.name, got, want)
		}
	}
}

func TestCC310StopsAtWhatIsNotModelled(t *testing.T) {
	tests := map[string][][2]uint32{
		"a mode of AES":               {{0x900, 1}, {0x4C0, 7 << 2}, {0xC28, buffer}, {0xC2C, 16}},
		"a hash other than SHA-256":   {{0x900, 7}, {0x7C0, 1}, {0xC28, buffer}, {0xC2C, 64}},
		"which is not RAM":            {{0x900, 7}, {0x7C0, 2}, {0xC28, program.Base}, {0xC2C, 64}},
		"that no DMA takes":           {{0xC28, buffer}, {0xC2C, 16}},
		"a key that is kept":          {{0xA38, 1}},
		"past the CC310's memory":     {{0x1D0, 2040}, {0x1D4, 1}, {0x1C8, 1}},
		"past the memory of the":      {{0x0D4, 1024}, {0x0D8, 1}},
		"a modulus of 0":              {{0x080, 0x11 << 27}},
		"an operation of the CC310's": {{0x0D8, 7}, {0x080, 0x17 << 27}},
		"not modelled: 0x5002b380":    {{0x380, 1}}, // ChaCha
	}
	for want, writes := range tests {
		p := program.New()
		for _, write := range writes {
			p.Store(cc310+write[0], write[1])
		}
		p.Sleep()
		if err := newBench(t, p).Chip.Run(time.Millisecond); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
