package cortexm

import "math/bits"

var bitForms = []form{
	{"1011 0010 u0mm mddd", func(i *instruction) { i.extend(zero, 16) }},
	{"1011 0010 u1mm mddd", func(i *instruction) { i.extend(zero, 8) }},
	{"1111 1010 000u nnnn 1111 dddd 10rr mmmm", func(i *instruction) { i.extend(i.regOr('n', zero), 16) }},
	{"1111 1010 010u nnnn 1111 dddd 10rr mmmm", func(i *instruction) { i.extend(i.regOr('n', zero), 8) }},
	{"1111 1010 001u nnnn 1111 dddd 10rr mmmm", extendTwoBytes},

	{"1011 1010 00mm mddd", unary(bits.ReverseBytes32)},
	{"1011 1010 01mm mddd", unary(reverseHalfwords)},
	{"1011 1010 11mm mddd", unary(reverseSignedHalfword)},
	{"1111 1010 1001 nnnn 1111 dddd 1000 mmmm", unary(bits.ReverseBytes32)},
	{"1111 1010 1001 nnnn 1111 dddd 1001 mmmm", unary(reverseHalfwords)},
	{"1111 1010 1001 nnnn 1111 dddd 1010 mmmm", unary(bits.Reverse32)},
	{"1111 1010 1001 nnnn 1111 dddd 1011 mmmm", unary(reverseSignedHalfword)},
	{"1111 1010 1011 nnnn 1111 dddd 1000 mmmm", unary(countLeadingZeros)},

	{"1111 0011 u100 nnnn 0iii dddd ii0w wwww", extractBitField},
	{"1111 0011 0110 nnnn 0iii dddd ii0h hhhh", insertBitField},
}

// extend is SXTB, UXTAH and their like: a byte or a halfword of Rm, widened and added to n.
func (i *instruction) extend(n reg, width uint32) {
	d, m, rotation := i.reg('d'), i.reg('m'), -8*int(i.field('r'))
	if i.flag('u') {
		mask := uint32(1)<<width - 1
		i.emit(func(c *CPU) { c.r[d] = c.r[n] + bits.RotateLeft32(c.r[m], rotation)&mask })
		return
	}
	i.emit(func(c *CPU) { c.r[d] = c.r[n] + signExtend(bits.RotateLeft32(c.r[m], rotation), width) })
}

// extendTwoBytes is SXTB16, UXTAB16 and their like.
func extendTwoBytes(i *instruction) {
	d, n, m, rotation, unsigned := i.reg('d'), i.regOr('n', zero), i.reg('m'), -8*int(i.field('r')), i.flag('u')
	i.emit(func(c *CPU) {
		bytes := bits.RotateLeft32(c.r[m], rotation)
		low := c.r[n] + uint32(lane(bytes, 0, 8, unsigned))
		high := c.r[n]>>16 + uint32(lane(bytes, 2, 8, unsigned))
		c.r[d] = high<<16 | low&0xFFFF
	})
}

// unary is an instruction whose result depends on Rm alone. The wide ones name Rm twice.
func unary(result func(uint32) uint32) func(*instruction) {
	return func(i *instruction) {
		d, m := i.reg('d'), i.reg('m')
		i.require(!i.encoding.wide || i.reg('n') == m)
		i.emit(func(c *CPU) { c.r[d] = result(c.r[m]) })
	}
}

func reverseHalfwords(x uint32) uint32 { return bits.RotateLeft32(bits.ReverseBytes32(x), 16) }

func reverseSignedHalfword(x uint32) uint32 { return signExtend(reverseHalfwords(x), 16) }

func countLeadingZeros(x uint32) uint32 { return uint32(bits.LeadingZeros32(x)) }

// extractBitField is SBFX and UBFX.
func extractBitField(i *instruction) {
	d, n, low, width := i.reg('d'), i.reg('n'), i.field('i'), i.field('w')+1
	i.require(low+width <= 32)
	if i.flag('u') {
		mask := uint32(1)<<width - 1
		i.emit(func(c *CPU) { c.r[d] = c.r[n] >> low & mask })
		return
	}
	i.emit(func(c *CPU) { c.r[d] = signExtend(c.r[n]>>low, width) })
}

// insertBitField is BFI and BFC.
func insertBitField(i *instruction) {
	d, n, low, high := i.reg('d'), i.regOr('n', zero), i.field('i'), i.field('h')
	i.require(low <= high)
	mask := uint32(2)<<high - uint32(1)<<low
	i.emit(func(c *CPU) { c.r[d] = c.r[d]&^mask | c.r[n]<<low&mask })
}

// packHalfwords is PKHBT and PKHTB.
func packHalfwords(i *instruction) {
	d, n := i.reg('d'), i.reg('n')
	kind, fromN := lsl, uint32(0x0000_FFFF)
	if i.flag('t') {
		kind, fromN = asr, 0xFFFF_0000
	}
	i.shiftImmediate(kind, scratch, i.reg('m'), i.field('i'), false)
	i.emit(func(c *CPU) { c.r[d] = c.r[n]&fromN | c.r[scratch]&^fromN })
}
