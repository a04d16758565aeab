package nrf52840

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// pka is the CC310's public key accelerator: arithmetic on long numbers, which lie in a memory of its own.
type pka struct {
	*peripheral
	sram [4 << 10]byte
	// places has the address of each of the 32 numbers, in words. An operation names one of the sizes, in bits.
	places, sizes []*register
	// roles says which numbers are the modulus and the engine's helpers.
	roles  *register
	status *register

	// These are kept, to spare allocations.
	a, b, c, n, result, limit big.Int
	bytes                     []byte
}

// pkaOpcode is an operation and its operands.
type pkaOpcode uint32

const (
	pkaTerminate   = 0x00
	pkaAdd         = 0x04
	pkaSubtract    = 0x05
	pkaModAdd      = 0x06
	pkaModSubtract = 0x07
	pkaAnd         = 0x08
	pkaOr          = 0x09
	pkaXor         = 0x0A
	pkaShiftRight  = 0x0C
	pkaShiftLeft   = 0x0E
	pkaMultiply    = 0x10
	pkaModMultiply = 0x11
	// The lazy operations may leave a multiple of the modulus in their result. Here they do not.
	pkaLazyMultiply    = 0x12
	pkaModExp          = 0x13
	pkaDivide          = 0x14
	pkaModInverse      = 0x15
	pkaModMultiplyAdd  = 0x18
	pkaLazyMultiplyAdd = 0x19
	pkaReduce          = 0x1B
)

// pkaOperand is the index of a number. With its top bit set, it is a small signed constant, or discards the result.
type pkaOperand uint32

func (o pkaOpcode) operation() uint32 { return uint32(o >> 27) }
func (o pkaOpcode) size() uint32      { return uint32(o >> 24 & 7) }
func (o pkaOpcode) a() pkaOperand     { return pkaOperand(o >> 18 & 63) }
func (o pkaOpcode) b() pkaOperand     { return pkaOperand(o >> 12 & 63) }
func (o pkaOpcode) r() pkaOperand     { return pkaOperand(o >> 6 & 63) }
func (o pkaOpcode) c() pkaOperand     { return pkaOperand(o & 31) }

func (o pkaOperand) isNumber() bool { return o < 32 }

// The bits of its status.
const (
	pkaCarry         = 1 << 9
	pkaZero          = 1 << 12
	pkaDividedByZero = 1 << 14
	pkaNoInverse     = 1 << 15
)

// pkaWordBits is the width of its ALU.
const pkaWordBits = 64

func addPKA(p *peripheral) {
	const defaultRoles = 1<<5 | 30<<10 | 31<<15
	k := &pka{peripheral: p, places: p.words(0x000, 32), sizes: p.words(0x090, 8)}
	k.roles, k.status = p.setting(0x084, defaultRoles), p.status(0x088, pkaZero)
	p.declare(0x080, &register{write: func(opcode uint32) { k.execute(pkaOpcode(opcode)) }})
	p.status(0x0B0, 1) // ready for an operation
	p.status(0x0B4, 1) // done with the last

	writeAt, readAt := p.setting(0x0D4, 0), p.setting(0x0E4, 0)
	next := func(address *register) []byte {
		address.value++
		return k.memoryAt(address.value-1, 4)
	}
	p.declare(0x0D8, &register{write: func(value uint32) { binary.LittleEndian.PutUint32(next(writeAt), value) }})
	p.computed(0x0DC, func() uint32 { return binary.LittleEndian.Uint32(next(readAt)) }).unsteady = true
}

// memoryAt returns bytes from the address of a word. Past the end it stops the chip, and returns bytes of no use.
func (k *pka) memoryAt(word uint32, length int) []byte {
	if 4*uint64(word)+uint64(length) > uint64(len(k.sram)) {
		k.unmodelled("an address past the memory of the CC310's PKA")
		return make([]byte, length)
	}
	return k.sram[4*word:][:length]
}

// load reads an operand of so many bits.
func (k *pka) load(into *big.Int, operand pkaOperand, bits int) *big.Int {
	if !operand.isNumber() {
		return k.truncate(into.SetInt64(int64(int8(operand<<3)>>3)), bits)
	}
	k.bytes = append(k.bytes[:0], k.memoryAt(k.places[operand].value, bits/8)...)
	slices.Reverse(k.bytes)
	return into.SetBytes(k.bytes)
}

func (k *pka) store(value *big.Int, operand pkaOperand, bits int) {
	if operand.isNumber() {
		slices.Reverse(value.FillBytes(k.memoryAt(k.places[operand].value, bits/8)))
	}
}

// truncate keeps the low bits of a number, in two's complement.
func (k *pka) truncate(value *big.Int, bits int) *big.Int {
	if value.Sign() >= 0 && value.BitLen() <= bits {
		return value
	}
	return value.Mod(value, k.limit.Lsh(big.NewInt(1), uint(bits)))
}

func (k *pka) execute(op pkaOpcode) {
	const sizeMask = 1<<13 - 1
	bits := int(k.sizes[op.size()].value&sizeMask+pkaWordBits-1) / pkaWordBits * pkaWordBits
	k.status.value = op.operation() << 16
	switch op.operation() {
	case pkaTerminate:
		return
	case pkaAdd, pkaSubtract, pkaAnd, pkaOr, pkaXor, pkaShiftRight, pkaShiftLeft, pkaMultiply, pkaDivide:
		k.plain(op, bits)
	case pkaModAdd, pkaModSubtract:
		k.modular(op, bits)
	default:
		// The multiplier is given the size of the modulus, and its operands have one more word.
		bits += pkaWordBits
		k.modular(op, bits)
	}
	k.truncate(&k.result, bits)
	k.status.value |= bit(k.result.Sign() == 0) * pkaZero
	k.store(&k.result, op.r(), bits)
}

func (k *pka) plain(op pkaOpcode, bits int) {
	result, a := &k.result, k.load(&k.a, op.a(), bits)
	switch shift := uint(op.b()&31) + 1; op.operation() {
	case pkaShiftRight:
		result.Rsh(a, shift)
		return
	case pkaShiftLeft:
		result.Lsh(a, shift)
		return
	}

	switch b := k.load(&k.b, op.b(), bits); op.operation() {
	case pkaAdd:
		result.Add(a, b)
		k.status.value |= bit(result.BitLen() > bits) * pkaCarry
	case pkaSubtract:
		result.Sub(a, b)
		k.status.value |= bit(result.Sign() >= 0) * pkaCarry
	case pkaAnd:
		result.And(a, b)
	case pkaOr:
		result.Or(a, b)
	case pkaXor:
		result.Xor(a, b)
	case pkaMultiply:
		result.Mul(a, b)
	case pkaDivide:
		if b.Sign() == 0 {
			result.SetInt64(0)
			k.status.value |= pkaDividedByZero
			return
		}
		result.QuoRem(a, b, &k.c)
		k.store(&k.c, op.a(), bits)
	}
}

func (k *pka) modular(op pkaOpcode, bits int) {
	result, n := k.result.SetInt64(0), k.load(&k.n, pkaOperand(k.roles.value&31), bits)
	if n.Sign() == 0 {
		k.unmodelled("a modulus of 0 in the CC310")
		return
	}
	switch a, b := k.load(&k.a, op.a(), bits), k.load(&k.b, op.b(), bits); op.operation() {
	case pkaModAdd:
		result.Add(a, b)
	case pkaModSubtract:
		result.Sub(a, b)
	case pkaModMultiply, pkaLazyMultiply:
		result.Mul(a, b)
	case pkaModMultiplyAdd, pkaLazyMultiplyAdd:
		result.Mul(a, b)
		result.Add(result, k.load(&k.c, op.c(), bits))
	case pkaModExp:
		result.Exp(a, b, n)
	case pkaModInverse:
		inverse := result.ModInverse(b, n)
		k.status.value |= bit(inverse == nil) * pkaNoInverse
	case pkaReduce:
		result.Set(a)
	default:
		k.unmodelled("an operation of the CC310's PKA")
	}
	result.Mod(result, n)
}
