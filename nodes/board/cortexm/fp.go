package cortexm

// In these forms, s negates the product or the second term, and r negates Sd before it is added.
var fpForms = withFPU([]form{
	{"1110 1110 0D0r nnnn dddd 1010 NsM0 mmmm", func(i *instruction) { // VMLA, VMLS, VNMLS, VNMLA
		r, s := i.negation('r'), i.negation('s')
		i.fp(3, func(f *fpscr, d, n, m uint32) uint32 { return f.add(d^r, f.multiply(n, m)^s) })
	}},
	{"1110 1110 0D10 nnnn dddd 1010 NsM0 mmmm", func(i *instruction) { // VMUL, VNMUL
		s := i.negation('s')
		i.fp(1, func(f *fpscr, _, n, m uint32) uint32 { return f.multiply(n, m) ^ s })
	}},
	{"1110 1110 0D11 nnnn dddd 1010 N0M0 mmmm", func(i *instruction) {
		i.fp(1, func(f *fpscr, _, n, m uint32) uint32 { return f.add(n, m) })
	}},
	{"1110 1110 0D11 nnnn dddd 1010 N1M0 mmmm", func(i *instruction) {
		i.fp(1, func(f *fpscr, _, n, m uint32) uint32 { return f.subtract(n, m) })
	}},
	{"1110 1110 1D00 nnnn dddd 1010 N0M0 mmmm", func(i *instruction) {
		i.fp(14, func(f *fpscr, _, n, m uint32) uint32 { return f.divide(n, m) })
	}},
	{"1110 1110 1D01 nnnn dddd 1010 NsM0 mmmm", fusedMultiplyAdd(signBit)}, // VFNMS, VFNMA
	{"1110 1110 1D10 nnnn dddd 1010 NsM0 mmmm", fusedMultiplyAdd(0)},       // VFMA, VFMS

	{"1110 1110 1D11 sjii dddd 1010 0000 iiii", func(i *instruction) { // VMOV of an immediate
		exponent := [...]uint32{0x4000_0000, 0x3E00_0000}[i.field('j')]
		i.move(i.single('d', 'D'), immediate(i.negation('s')|exponent|i.field('i')<<19))
	}},
	{"1110 1110 1D11 0000 dddd 1010 01M0 mmmm", fpUnary(1, func(_ *fpscr, m uint32) uint32 { return m })},
	{"1110 1110 1D11 0000 dddd 1010 11M0 mmmm", fpUnary(1, func(_ *fpscr, m uint32) uint32 { return m &^ signBit })},
	{"1110 1110 1D11 0001 dddd 1010 01M0 mmmm", fpUnary(1, func(_ *fpscr, m uint32) uint32 { return m ^ signBit })},
	{"1110 1110 1D11 0001 dddd 1010 11M0 mmmm", fpUnary(14, (*fpscr).squareRoot)},
	{"1110 1110 1D11 0100 dddd 1010 e1M0 mmmm", func(i *instruction) { i.fpCompare(i.single('m', 'M')) }},
	{"1110 1110 1D11 0101 dddd 1010 e100 0000", func(i *instruction) { i.fpCompare(zero) }},

	{"1110 1110 1D11 0010 dddd 1010 t1M0 mmmm", func(i *instruction) { // VCVTB, VCVTT from half precision
		shift := 16 * i.field('t')
		i.fp(1, func(f *fpscr, _, _, m uint32) uint32 { return f.fromHalf(m >> shift & 0xFFFF) })
	}},
	{"1110 1110 1D11 0011 dddd 1010 t1M0 mmmm", func(i *instruction) { // VCVTB, VCVTT to half precision
		shift := 16 * i.field('t')
		i.fp(1, func(f *fpscr, d, _, m uint32) uint32 { return d&^(0xFFFF<<shift) | f.toHalf(m)<<shift })
	}},
	{"1110 1110 1D11 1000 dddd 1010 g1M0 mmmm", func(i *instruction) { // VCVT from an integer
		from := fixedPoint{width: 32, unsigned: !i.flag('g')}
		i.fp(1, func(f *fpscr, _, _, m uint32) uint32 { return f.fromFixed(m, from, f.rounding()) })
	}},
	{"1110 1110 1D11 110g dddd 1010 01M0 mmmm", func(i *instruction) { // VCVTR
		to := fixedPoint{width: 32, unsigned: !i.flag('g')}
		i.fp(1, func(f *fpscr, _, _, m uint32) uint32 { return f.toFixed(m, to, f.rounding()) })
	}},
	{"1110 1110 1D11 110g dddd 1010 11M0 mmmm", func(i *instruction) { // VCVT to an integer
		to := fixedPoint{width: 32, unsigned: !i.flag('g')}
		i.fp(1, func(f *fpscr, _, _, m uint32) uint32 { return f.toFixed(m, to, towardZero) })
	}},
	{"1110 1110 1D11 101u dddd 1010 x1j0 iiii", func(i *instruction) { // VCVT from fixed point
		from := i.fixedPoint()
		i.fp(1, func(f *fpscr, d, _, _ uint32) uint32 { return f.fromFixed(d, from, toNearest) })
	}},
	{"1110 1110 1D11 111u dddd 1010 x1j0 iiii", func(i *instruction) { // VCVT to fixed point
		to := i.fixedPoint()
		i.fp(1, func(f *fpscr, d, _, _ uint32) uint32 { return f.toFixed(d, to, towardZero) })
	}},
})

// negation returns what to XOR a number with, to negate it if the field is set.
func (i *instruction) negation(letter rune) uint32 { return i.field(letter) * signBit }

// fp emits an operation that sets Sd from Sd, Sn and Sm.
func (i *instruction) fp(cycles uint32, result func(f *fpscr, d, n, m uint32) uint32) {
	d, n, m := i.single('d', 'D'), i.single('n', 'N'), i.single('m', 'M')
	i.cycles = cycles
	i.emit(func(c *CPU) { c.r[d] = result(&c.fpscr, c.r[d], c.r[n], c.r[m]) })
}

func fpUnary(cycles uint32, result func(f *fpscr, m uint32) uint32) func(*instruction) {
	return func(i *instruction) {
		i.fp(cycles, func(f *fpscr, _, _, m uint32) uint32 { return result(f, m) })
	}
}

func fusedMultiplyAdd(negateAddend uint32) func(*instruction) {
	return func(i *instruction) {
		s := i.negation('s')
		i.fp(3, func(f *fpscr, d, n, m uint32) uint32 { return f.multiplyAdd(d^negateAddend, n^s, m) })
	}
}

func (i *instruction) fpCompare(m reg) {
	d, anyNaNIsInvalid := i.single('d', 'D'), i.flag('e')
	i.emit(func(c *CPU) { c.fpscr.compare(c.r[d], c.r[m], anyNaNIsInvalid) })
}

func (i *instruction) fixedPoint() fixedPoint {
	width, whole := uint32(16)<<i.field('x'), i.field('i')<<1|i.field('j')
	i.require(whole <= width)
	return fixedPoint{width: width, fraction: int(width - whole), unsigned: i.flag('u')}
}
