package cortexm

// In these forms, o moves to the core's registers, and x names a double register, which is two single ones.
var fpMoveForms = withFPU([]form{
	{"1110 1110 000o nnnn tttt 1010 N001 0000", func(i *instruction) { i.exchange(i.reg('t'), i.single('n', 'N')) }},
	{"1110 1110 00ho nnnn tttt 1011 0001 0000", func(i *instruction) {
		i.exchange(i.reg('t'), s0+reg(2*i.field('n')+i.field('h')))
	}},
	{"1110 1100 010o uuuu tttt 101x 00M1 mmmm", func(i *instruction) {
		first := i.firstOf(2, 'm', 'M')
		i.require(!i.flag('o') || i.reg('t') != i.reg('u'))
		i.exchange(i.reg('t'), first)
		i.exchange(i.reg('u'), first+1)
	}},
	{"1110 1110 1110 0001 tttt 1010 0001 0000", func(i *instruction) { // VMSR
		t := i.reg('t')
		i.emit(func(c *CPU) { c.fpscr = fpscr(c.r[t]) & fpscrWritable })
	}},
	{"1110 1110 1111 0001 1111 1010 0001 0000", func(i *instruction) { // VMRS APSR_nzcv
		i.emit(func(c *CPU) { c.setNZCV(uint32(c.fpscr)) })
	}},
	{"1110 1110 1111 0001 tttt 1010 0001 0000", func(i *instruction) { // VMRS
		t := i.reg('t')
		i.emit(func(c *CPU) { c.r[t] = uint32(c.fpscr) })
	}},
	{"1110 1101 uD0l nnnn dddd 101x iiii iiii", func(i *instruction) { // VLDR, VSTR
		words, address := 1+i.field('x'), i.base('n').plus(signed(4*i.field('i'), i.flag('u')))
		i.require(i.flag('l') || address.reg != zero)
		i.transferWords(i.flag('l'), consecutive(i.firstOf(words, 'd', 'D'), words), address, 0)
	}},
	{"1110 1100 1Dwl nnnn dddd 101x iiii iiii", func(i *instruction) { i.fpBlockTransfer(up, i.flag('w')) }},
	{"1110 1101 0D1l nnnn dddd 101x iiii iiii", func(i *instruction) { i.fpBlockTransfer(down, true) }},
})

// single returns a single register, whose lowest bit lies apart from the other four.
func (i *instruction) single(high, low rune) reg { return s0 + reg(i.field(high)<<1|i.field(low)) }

// firstOf returns the first of so many single registers, which the instruction may name as double ones.
func (i *instruction) firstOf(count uint32, four, one rune) reg {
	first := i.single(four, one)
	i.require(!i.flag('x') || !i.flag(one))
	i.require(count > 0 && uint32(first-s0)+count <= 32)
	return first
}

// exchange is VMOV between a register of the core and one of the FPU.
func (i *instruction) exchange(core, fpu reg) {
	if i.flag('o') {
		i.move(core, register(fpu))
		return
	}
	i.move(fpu, register(core))
}

// fpBlockTransfer is VLDM, VSTM, VPUSH and VPOP. An odd count of words for double registers leaves the last one out.
func (i *instruction) fpBlockTransfer(d direction, writeBack bool) {
	words := i.field('i') &^ i.field('x')
	start, move := d.span(i.reg('n'), int(i.field('i')))
	i.transferWords(i.flag('l'), consecutive(i.firstOf(words, 'd', 'D'), words), start, move*oneIf(writeBack))
}
