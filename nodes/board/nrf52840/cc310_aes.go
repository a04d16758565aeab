package nrf52840

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
)

// ccAES is the CC310's AES engine. MeshCore encrypts with ECB, and the random generator of Nordic's library uses the
// other modes.
type ccAES struct {
	*peripheral
	control          *register
	key, iv, counter []*register
}

// The values of its control register that are modelled. All have a key of 128 bits.
const (
	aesDecrypt = 1 << 0
	aesECB     = 0 << 2
	aesCBC     = 1 << 2
	aesCTR     = 2 << 2
	aesCBCMAC  = 3 << 2
)

func addCCAES(p *peripheral) *ccAES {
	p.setting(0x4BC, 0) // how many bytes remain, which none of these modes needs to know
	return &ccAES{p, p.setting(0x4C0, 0), p.words(0x400, 4), p.words(0x440, 4), p.words(0x460, 4)}
}

// process returns the engine's output, of which a MAC has none.
func (a *ccAES) process(data []byte) []byte {
	block, err := aes.NewCipher(bytesOf(a.key, binary.LittleEndian))
	if err != nil || len(data)%aes.BlockSize != 0 {
		a.unmodelled("AES on a part of a block")
		return nil
	}
	output := make([]byte, len(data))
	switch a.control.value {
	case aesECB:
		eachBlock(output, data, block.Encrypt)
	case aesECB | aesDecrypt:
		eachBlock(output, data, block.Decrypt)
	case aesCTR, aesCTR | aesDecrypt:
		counter := bytesOf(a.counter, binary.LittleEndian)
		cipher.NewCTR(block, counter).XORKeyStream(output, data)
		setBytes(a.counter, countUp(counter, len(data)/aes.BlockSize), binary.LittleEndian)
	case aesCBC:
		a.chain(block, output, data)
	case aesCBCMAC:
		a.chain(block, output, data)
		return nil
	default:
		a.unmodelled("a mode of AES other than ECB, CTR and encrypting with CBC")
	}
	return output
}

// chain encrypts with CBC, and leaves the last block as the next IV.
func (a *ccAES) chain(block cipher.Block, output, data []byte) {
	iv := bytesOf(a.iv, binary.LittleEndian)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(output, data)
	setBytes(a.iv, append(iv, output...)[len(output):], binary.LittleEndian)
}

func eachBlock(output, data []byte, crypt func(output, data []byte)) {
	for at := 0; at < len(data); at += aes.BlockSize {
		crypt(output[at:], data[at:])
	}
}

// countUp adds to a big-endian number.
func countUp(number []byte, by int) []byte {
	for i := len(number) - 1; i >= 0; i-- {
		by += int(number[i])
		number[i], by = byte(by), by>>8
	}
	return number
}

func bytesOf(registers []*register, order binary.AppendByteOrder) (data []byte) {
	for _, r := range registers {
		data = order.AppendUint32(data, r.value)
	}
	return data
}

func setBytes(registers []*register, data []byte, order binary.ByteOrder) {
	for i, r := range registers {
		r.value = order.Uint32(data[4*i:])
	}
}
