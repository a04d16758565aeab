package cortexm

// In these forms, x and y pick the top halfword of Rn and of Rm, and w swaps the halfwords of Rm.
var multiplyForms = []form{
	{"0100 0011 01nn nddd", multiplyInPlace},
	{"1111 1011 0000 nnnn aaaa dddd 0000 mmmm", func(i *instruction) { // MUL, MLA
		d, n, m, a := i.reg('d'), i.reg('n'), i.reg('m'), i.regOr('a', zero)
		i.emit(func(c *CPU) { c.r[d] = c.r[a] + c.r[n]*c.r[m] })
	}},
	{"1111 1011 0000 nnnn aaaa dddd 0001 mmmm", func(i *instruction) { // MLS
		d, n, m, a := i.reg('d'), i.reg('n'), i.reg('m'), i.reg('a')
		i.emit(func(c *CPU) { c.r[d] = c.r[a] - c.r[n]*c.r[m] })
	}},
	{"1111 1011 0001 nnnn aaaa dddd 00xy mmmm", func(i *instruction) { i.accumulate(halfwordProduct(i)) }},
	{"1111 1011 0010 nnnn aaaa dddd 000w mmmm", func(i *instruction) { i.accumulate(dualProduct(i, 1)) }},
	{"1111 1011 0011 nnnn aaaa dddd 000y mmmm", func(i *instruction) { i.accumulate(wordByHalfword(i)) }},
	{"1111 1011 0100 nnnn aaaa dddd 000w mmmm", func(i *instruction) { i.accumulate(dualProduct(i, -1)) }},
	{"1111 1011 0101 nnnn aaaa dddd 000r mmmm", func(i *instruction) { i.multiplyTopWord(i.regOr('a', zero), 1) }},
	{"1111 1011 0110 nnnn aaaa dddd 000r mmmm", func(i *instruction) { i.multiplyTopWord(i.reg('a'), -1) }},

	{"1111 1011 1a00 nnnn llll hhhh 0000 mmmm", func(i *instruction) { // SMULL, SMLAL
		n, m, to, from := i.reg('n'), i.reg('m'), i.pair(), i.addend()
		i.emit(func(c *CPU) { c.setLong(to, c.long(from)+uint64(signedProduct(c.r[n], c.r[m]))) })
	}},
	{"1111 1011 1a10 nnnn llll hhhh 0000 mmmm", func(i *instruction) { // UMULL, UMLAL
		n, m, to, from := i.reg('n'), i.reg('m'), i.pair(), i.addend()
		i.emit(func(c *CPU) { c.setLong(to, c.long(from)+uint64(c.r[n])*uint64(c.r[m])) })
	}},
	{"1111 1011 1110 nnnn llll hhhh 0110 mmmm", func(i *instruction) { // UMAAL
		n, m, to := i.reg('n'), i.reg('m'), i.pair()
		i.emit(func(c *CPU) { c.setLong(to, uint64(c.r[n])*uint64(c.r[m])+uint64(c.r[to.low])+uint64(c.r[to.high])) })
	}},
	{"1111 1011 1100 nnnn llll hhhh 10xy mmmm", func(i *instruction) { i.accumulateLong(halfwordProduct(i)) }},
	{"1111 1011 1100 nnnn llll hhhh 110w mmmm", func(i *instruction) { i.accumulateLong(dualProduct(i, 1)) }},
	{"1111 1011 1101 nnnn llll hhhh 110w mmmm", func(i *instruction) { i.accumulateLong(dualProduct(i, -1)) }},

	{"1111 1011 10u1 nnnn 1111 dddd 1111 mmmm", divide},
}

func multiplyInPlace(i *instruction) {
	d, n := i.reg('d'), i.reg('n')
	if i.inITBlock() {
		i.emit(func(c *CPU) { c.r[d] *= c.r[n] })
		return
	}
	i.emit(func(c *CPU) { c.r[d] = c.setNZ(c.r[d] * c.r[n]) })
}

// product is what a DSP multiplication makes of Rn and Rm.
type product func(n, m uint32) int64

func signedProduct(n, m uint32) int64 { return int64(int32(n)) * int64(int32(m)) }

func signedHalf(value, index uint32) int64 { return lane(value, index, 16, false) }

// halfwordProduct is that of SMULxy, SMLAxy and SMLALxy.
func halfwordProduct(i *instruction) product {
	x, y := i.field('x'), i.field('y')
	return func(n, m uint32) int64 { return signedHalf(n, x) * signedHalf(m, y) }
}

// wordByHalfword is that of SMULWy and SMLAWy.
func wordByHalfword(i *instruction) product {
	y := i.field('y')
	return func(n, m uint32) int64 { return int64(int32(n)) * signedHalf(m, y) >> 16 }
}

// dualProduct is that of SMUAD, SMLAD and SMLALD, or with a sign of -1, of SMUSD, SMLSD and SMLSLD.
func dualProduct(i *instruction, sign int64) product {
	swap := i.field('w')
	return func(n, m uint32) int64 {
		return signedHalf(n, 0)*signedHalf(m, swap) + sign*signedHalf(n, 1)*signedHalf(m, 1-swap)
	}
}

// accumulate adds a product to Ra, and sets Q if the sum overflows.
func (i *instruction) accumulate(of product) {
	d, n, m, a := i.reg('d'), i.reg('n'), i.reg('m'), i.regOr('a', zero)
	i.emit(func(c *CPU) {
		sum := of(c.r[n], c.r[m]) + int64(int32(c.r[a]))
		c.r[d] = uint32(sum)
		c.saturated = c.saturated || sum != int64(int32(sum))
	})
}

func (i *instruction) accumulateLong(of product) {
	n, m, to := i.reg('n'), i.reg('m'), i.pair()
	i.emit(func(c *CPU) { c.setLong(to, c.long(to)+uint64(of(c.r[n], c.r[m]))) })
}

// multiplyTopWord is SMMUL, SMMLA and SMMLS.
func (i *instruction) multiplyTopWord(a reg, sign int64) {
	d, n, m, rounding := i.reg('d'), i.reg('n'), i.reg('m'), int64(i.field('r'))<<31
	i.emit(func(c *CPU) {
		c.r[d] = uint32((int64(c.r[a])<<32 + sign*signedProduct(c.r[n], c.r[m]) + rounding) >> 32)
	})
}

// pair is two registers that hold 64 bits.
type pair struct{ low, high reg }

func (i *instruction) pair() pair {
	p := pair{i.reg('l'), i.reg('h')}
	i.require(p.low != p.high)
	return p
}

// addend is what a long multiplication adds its product to.
func (i *instruction) addend() pair {
	if i.flag('a') {
		return i.pair()
	}
	return pair{zero, zero}
}

func (c *CPU) long(p pair) uint64 { return uint64(c.r[p.high])<<32 | uint64(c.r[p.low]) }

func (c *CPU) setLong(p pair, value uint64) {
	c.r[p.low], c.r[p.high] = uint32(value), uint32(value>>32)
}

func divide(i *instruction) {
	d, n, m, unsigned := i.reg('d'), i.reg('n'), i.reg('m'), i.flag('u')
	i.cycles = 7 // from 2 to 12, by the operands
	i.emit(func(c *CPU) {
		switch {
		case c.r[m] == 0 && c.scb.ccr&ccrTrapDivideByZero != 0:
			c.fault(DivideByZero, c.current())
		case c.r[m] == 0:
			c.r[d] = 0
		case unsigned:
			c.r[d] = c.r[n] / c.r[m]
		default:
			c.r[d] = uint32(int32(c.r[n]) / int32(c.r[m]))
		}
	})
}
