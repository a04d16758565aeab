package cortexm

import "math/bits"

// aluOp is a data-processing operation, numbered as in the 32-bit encodings.
type aluOp uint32

const (
	and aluOp = 0
	bic aluOp = 1
	orr aluOp = 2
	orn aluOp = 3
	eor aluOp = 4
	add aluOp = 8
	adc aluOp = 10
	sbc aluOp = 11
	sub aluOp = 13
	rsb aluOp = 14
)

// logical operations take C from their shifter.
func (o aluOp) logical() bool { return o <= eor }

var aluForms = []form{
	{"0001 100m mmnn nddd", func(i *instruction) { i.narrow(add, i.reg('n'), register(i.reg('m'))) }},
	{"0001 101m mmnn nddd", func(i *instruction) { i.narrow(sub, i.reg('n'), register(i.reg('m'))) }},
	{"0001 110i iinn nddd", func(i *instruction) { i.narrow(add, i.reg('n'), immediate(i.field('i'))) }},
	{"0001 111i iinn nddd", func(i *instruction) { i.narrow(sub, i.reg('n'), immediate(i.field('i'))) }},
	{"0010 0ddd iiii iiii", func(i *instruction) { i.narrow(orr, zero, immediate(i.field('i'))) }},
	{"0010 1nnn iiii iiii", func(i *instruction) { i.compare(sub, i.reg('n'), immediate(i.field('i'))) }},
	{"0011 0ddd iiii iiii", func(i *instruction) { i.narrow(add, i.reg('d'), immediate(i.field('i'))) }},
	{"0011 1ddd iiii iiii", func(i *instruction) { i.narrow(sub, i.reg('d'), immediate(i.field('i'))) }},
	{"0100 0000 00mm mddd", inPlace(and)},
	{"0100 0000 01mm mddd", inPlace(eor)},
	{"0100 0001 01mm mddd", inPlace(adc)},
	{"0100 0001 10mm mddd", inPlace(sbc)},
	{"0100 0011 00mm mddd", inPlace(orr)},
	{"0100 0011 10mm mddd", inPlace(bic)},
	{"0100 0010 00mm mnnn", func(i *instruction) { i.compare(and, i.reg('n'), register(i.reg('m'))) }},
	{"0100 0010 01nn nddd", func(i *instruction) { i.narrow(rsb, i.reg('n'), immediate(0)) }},
	{"0100 0010 10mm mnnn", func(i *instruction) { i.compare(sub, i.reg('n'), register(i.reg('m'))) }},
	{"0100 0010 11mm mnnn", func(i *instruction) { i.compare(add, i.reg('n'), register(i.reg('m'))) }},
	{"0100 0011 11mm mddd", func(i *instruction) { i.narrow(orn, zero, register(i.reg('m'))) }},
	{"0100 0100 dmmm mddd", func(i *instruction) { i.alu(add, i.reg('d'), i.reg('d'), i.source('m'), false) }},
	{"0100 0101 nmmm mnnn", func(i *instruction) { i.compare(sub, i.reg('n'), register(i.reg('m'))) }},
	{"0100 0110 dmmm mddd", func(i *instruction) { i.move(i.reg('d'), i.source('m')) }},
	{"1010 0ddd iiii iiii", func(i *instruction) { i.move(i.reg('d'), immediate(i.pc()&^3+4*i.field('i'))) }},
	{"1010 1ddd iiii iiii", func(i *instruction) { i.move(i.reg('d'), operand{SP, 4 * i.field('i')}) }},
	{"1011 0000 siii iiii", func(i *instruction) { i.move(SP, operand{SP, signed(4*i.field('i'), !i.flag('s'))}) }},

	{"1111 0i0o ooos nnnn 0iii dddd iiii iiii", aluImmediate},
	{"1110 1010 1100 nnnn 0iii dddd iit0 mmmm", packHalfwords},
	{"1110 101o ooos nnnn 0iii dddd iitt mmmm", aluShiftedRegister},
	{"1111 0i10 0000 nnnn 0iii dddd iiii iiii", func(i *instruction) { // ADDW
		i.move(i.reg('d'), i.base('n').plus(i.field('i')))
	}},
	{"1111 0i10 1010 nnnn 0iii dddd iiii iiii", func(i *instruction) { // SUBW
		i.move(i.reg('d'), i.base('n').plus(-i.field('i')))
	}},
	{"1111 0i10 0100 jjjj 0iii dddd iiii iiii", func(i *instruction) { // MOVW
		i.move(i.reg('d'), immediate(i.field('j')<<12|i.field('i')))
	}},
	{"1111 0i10 1100 jjjj 0iii dddd iiii iiii", func(i *instruction) { // MOVT
		d, top := i.reg('d'), i.field('j')<<28|i.field('i')<<16
		i.emit(func(c *CPU) { c.r[d] = top | c.r[d]&0xFFFF })
	}},
}

// narrow emits an operation of 16 bits, which sets the flags unless it is in an IT block.
func (i *instruction) narrow(o aluOp, n reg, m operand) { i.alu(o, i.reg('d'), n, m, !i.inITBlock()) }

func inPlace(o aluOp) func(*instruction) {
	return func(i *instruction) { i.narrow(o, i.reg('d'), register(i.reg('m'))) }
}

func (i *instruction) compare(o aluOp, n reg, m operand) { i.alu(o, discard, n, m, true) }

func aluImmediate(i *instruction) {
	value, rotated := expandImmediate(i.field('i'))
	if rotated && i.takesShifterCarry() {
		i.emit(func(c *CPU) { c.carry = value >> 31 })
	}
	i.wide(immediate(value))
}

// expandImmediate gives the value of a modified immediate: a byte that is repeated, or rotated.
func expandImmediate(imm12 uint32) (value uint32, rotated bool) {
	if imm12 < 0x400 {
		repeat := [...]uint32{0x0000_0001, 0x0001_0001, 0x0100_0100, 0x0101_0101}
		return imm12 & 0xFF * repeat[imm12>>8], false
	}
	return bits.RotateLeft32(0x80|imm12&0x7F, -int(imm12>>7)), true
}

func aluShiftedRegister(i *instruction) {
	m, kind, amount := i.reg('m'), shiftKind(i.field('t')), i.field('i')
	switch {
	case kind == lsl && amount == 0:
		i.wide(register(m))
	case aluOp(i.field('o')) == orr && i.field('n') == PC:
		i.shiftImmediate(kind, i.reg('d'), m, amount, i.flag('s'))
	default:
		i.shiftImmediate(kind, scratch, m, amount, i.takesShifterCarry())
		i.wide(register(scratch))
	}
}

func (i *instruction) takesShifterCarry() bool { return i.flag('s') && aluOp(i.field('o')).logical() }

// wide emits an operation of 32 bits. With the PC as Rd it is a comparison, and with the PC as Rn a move.
func (i *instruction) wide(m operand) {
	o, setFlags := aluOp(i.field('o')), i.flag('s')
	d, n := i.regOr('d', discard), i.regOr('n', zero)
	i.require(d != discard || setFlags && (o == and || o == eor || o == add || o == sub))
	i.require(n != zero || o == orr || o == orn)
	i.alu(o, d, n, m, setFlags)
}

//go:noinline
func (i *instruction) move(d reg, m operand) {
	i.emit(func(c *CPU) { c.r[d] = c.value(m) })
}

func (i *instruction) alu(o aluOp, d, n reg, m operand, setFlags bool) {
	run := aluQuiet(o, d, n, m)
	if setFlags {
		run = aluSettingFlags(o, d, n, m)
	}
	i.require(run != nil)
	i.emit(run)
}

func aluQuiet(o aluOp, d, n reg, m operand) op {
	switch o {
	case and:
		return func(c *CPU) { c.r[d] = c.r[n] & c.value(m) }
	case bic:
		return func(c *CPU) { c.r[d] = c.r[n] &^ c.value(m) }
	case orr:
		return func(c *CPU) { c.r[d] = c.r[n] | c.value(m) }
	case orn:
		return func(c *CPU) { c.r[d] = c.r[n] | ^c.value(m) }
	case eor:
		return func(c *CPU) { c.r[d] = c.r[n] ^ c.value(m) }
	case add:
		return func(c *CPU) { c.r[d] = c.r[n] + c.value(m) }
	case adc:
		return func(c *CPU) { c.r[d] = c.r[n] + c.value(m) + c.carry }
	case sbc:
		return func(c *CPU) { c.r[d] = c.r[n] + ^c.value(m) + c.carry }
	case sub:
		return func(c *CPU) { c.r[d] = c.r[n] - c.value(m) }
	case rsb:
		return func(c *CPU) { c.r[d] = c.value(m) - c.r[n] }
	}
	return nil
}

func aluSettingFlags(o aluOp, d, n reg, m operand) op {
	switch o {
	case and:
		return func(c *CPU) { c.r[d] = c.setNZ(c.r[n] & c.value(m)) }
	case bic:
		return func(c *CPU) { c.r[d] = c.setNZ(c.r[n] &^ c.value(m)) }
	case orr:
		return func(c *CPU) { c.r[d] = c.setNZ(c.r[n] | c.value(m)) }
	case orn:
		return func(c *CPU) { c.r[d] = c.setNZ(c.r[n] | ^c.value(m)) }
	case eor:
		return func(c *CPU) { c.r[d] = c.setNZ(c.r[n] ^ c.value(m)) }
	case add:
		return func(c *CPU) { c.r[d] = c.addWithCarry(c.r[n], c.value(m), 0) }
	case adc:
		return func(c *CPU) { c.r[d] = c.addWithCarry(c.r[n], c.value(m), c.carry) }
	case sbc:
		return func(c *CPU) { c.r[d] = c.addWithCarry(c.r[n], ^c.value(m), c.carry) }
	case sub:
		return func(c *CPU) { c.r[d] = c.addWithCarry(c.r[n], ^c.value(m), 1) }
	case rsb:
		return func(c *CPU) { c.r[d] = c.addWithCarry(^c.r[n], c.value(m), 1) }
	}
	return nil
}
