package cortexm

import "math/bits"

type shiftKind uint8

const (
	lsl shiftKind = iota
	lsr
	asr
	ror
)

var shiftForms = []form{
	{"000t tiii iimm mddd", func(i *instruction) {
		i.shiftImmediate(shiftKind(i.field('t')), i.reg('d'), i.reg('m'), i.field('i'), !i.inITBlock())
	}},
	{"0100 0000 10mm mddd", shiftInPlace(lsl)},
	{"0100 0000 11mm mddd", shiftInPlace(lsr)},
	{"0100 0001 00mm mddd", shiftInPlace(asr)},
	{"0100 0001 11mm mddd", shiftInPlace(ror)},
	{"1111 1010 0tts nnnn 1111 dddd 0000 mmmm", func(i *instruction) {
		i.shift(shiftKind(i.field('t')), i.reg('d'), i.reg('n'), register(i.reg('m')), i.flag('s'))
	}},
}

func shiftInPlace(kind shiftKind) func(*instruction) {
	return func(i *instruction) { i.shift(kind, i.reg('d'), i.reg('d'), register(i.reg('m')), !i.inITBlock()) }
}

// shiftImmediate emits a shift by a field of 5 bits, in which 0 means 32 for LSR and ASR, and makes ROR an RRX.
func (i *instruction) shiftImmediate(kind shiftKind, d, m reg, amount uint32, setFlags bool) {
	switch {
	case amount != 0 || kind == lsl:
		i.shift(kind, d, m, immediate(amount), setFlags)
	case kind != ror:
		i.shift(kind, d, m, immediate(32), setFlags)
	case setFlags:
		i.emit(func(c *CPU) { c.r[d], c.carry = c.setNZ(c.carry<<31|c.r[m]>>1), c.r[m]&1 })
	default:
		i.emit(func(c *CPU) { c.r[d] = c.carry<<31 | c.r[m]>>1 })
	}
}

// shift emits a shift by the low byte of an operand.
func (i *instruction) shift(kind shiftKind, d, n reg, by operand, setFlags bool) {
	switch {
	case setFlags:
		i.emit(func(c *CPU) { c.r[d] = c.shiftSettingFlags(kind, c.r[n], uint8(c.value(by))) })
	case kind == lsl:
		i.emit(func(c *CPU) { c.r[d] = c.r[n] << uint8(c.value(by)) })
	case kind == lsr:
		i.emit(func(c *CPU) { c.r[d] = c.r[n] >> uint8(c.value(by)) })
	case kind == asr:
		i.emit(func(c *CPU) { c.r[d] = uint32(int32(c.r[n]) >> uint8(c.value(by))) })
	default:
		i.emit(func(c *CPU) { c.r[d] = bits.RotateLeft32(c.r[n], -int(c.value(by)&31)) })
	}
}

// shiftSettingFlags leaves in C the last bit that is shifted out.
func (f *flags) shiftSettingFlags(kind shiftKind, value uint32, amount uint8) uint32 {
	switch {
	case amount == 0:
	case kind == lsl:
		value, f.carry = value<<amount, value<<(amount-1)>>31
	case kind == lsr:
		value, f.carry = value>>amount, value>>(amount-1)&1
	case kind == asr:
		value, f.carry = uint32(int32(value)>>amount), uint32(int32(value)>>(amount-1))&1
	default:
		value = bits.RotateLeft32(value, -int(amount))
		f.carry = value >> 31
	}
	return f.setNZ(value)
}
