package cortexm

// access is the kind of a single load or store.
type access struct {
	load   bool
	size   int
	signed bool
}

var (
	str   = access{size: 4}
	strh  = access{size: 2}
	strb  = access{size: 1}
	ldr   = access{load: true, size: 4}
	ldrh  = access{load: true, size: 2}
	ldrb  = access{load: true, size: 1}
	ldrsh = access{load: true, size: 2, signed: true}
	ldrsb = access{load: true, size: 1, signed: true}
)

var loadStoreForms = []form{
	{"0100 1ttt iiii iiii", func(i *instruction) { i.transfer(ldr, i.reg('t'), immediate(i.pc()&^3+4*i.field('i'))) }},
	{"0101 ooom mmnn nttt", func(i *instruction) {
		kinds := [...]access{str, strh, strb, ldrsb, ldr, ldrh, ldrb, ldrsh}
		i.transfer(kinds[i.field('o')], i.reg('t'), i.indexed(0))
	}},
	{"0110 0iii iinn nttt", scaledOffset(str)},
	{"0110 1iii iinn nttt", scaledOffset(ldr)},
	{"0111 0iii iinn nttt", scaledOffset(strb)},
	{"0111 1iii iinn nttt", scaledOffset(ldrb)},
	{"1000 0iii iinn nttt", scaledOffset(strh)},
	{"1000 1iii iinn nttt", scaledOffset(ldrh)},
	{"1001 0ttt iiii iiii", func(i *instruction) { i.transfer(str, i.reg('t'), operand{SP, 4 * i.field('i')}) }},
	{"1001 1ttt iiii iiii", func(i *instruction) { i.transfer(ldr, i.reg('t'), operand{SP, 4 * i.field('i')}) }},

	{"1111 100s uzzl 1111 tttt iiii iiii iiii", func(i *instruction) {
		i.require(i.flag('l'))
		i.wideTransfer(immediate(i.pc()&^3+signed(i.field('i'), i.flag('u'))), 0)
	}},
	{"1111 100s 1zzl nnnn tttt iiii iiii iiii", func(i *instruction) {
		i.wideTransfer(i.base('n').plus(i.field('i')), 0)
	}},
	{"1111 100s 0zzl nnnn tttt 0000 00ii mmmm", func(i *instruction) { i.wideTransfer(i.indexed(i.field('i')), 0) }},
	{"1111 100s 0zzl nnnn tttt 1puw iiii iiii", func(i *instruction) {
		i.require(!i.flag('w') || i.field('n') != i.field('t'))
		i.wideTransfer(i.addressing(i.field('i')))
	}},
}

func scaledOffset(kind access) func(*instruction) {
	return func(i *instruction) {
		i.transfer(kind, i.reg('t'), operand{i.reg('n'), i.field('i') * uint32(kind.size)})
	}
}

// indexed returns the address Rn + Rm<<shift.
func (i *instruction) indexed(shift uint32) operand {
	n, m := i.reg('n'), i.reg('m')
	i.emit(func(c *CPU) { c.r[scratch] = c.r[n] + c.r[m]<<(shift&3) })
	return register(scratch)
}

// addressing reads the P, U and W bits. It returns the address, and what to add to Rn afterwards.
func (i *instruction) addressing(offset uint32) (address operand, writeBack uint32) {
	i.require(i.flag('p') || i.flag('w'))
	i.require(!i.flag('w') || i.field('n') != PC)
	offset = signed(offset, i.flag('u'))
	return i.base('n').plus(offset * i.field('p')), offset * i.field('w')
}

func (i *instruction) wideTransfer(address operand, writeBack uint32) {
	kind := access{load: i.flag('l'), size: 1 << i.field('z'), signed: i.flag('s')}
	i.require(kind.size <= 4)
	i.require(!kind.signed || kind.load && kind.size < 4)
	t := i.regOr('t', scratch)
	if t == scratch && kind != ldr { // a hint to preload
		i.require(kind.load && !i.flag('w') && (!i.flag('p') || !i.flag('u')))
		return
	}
	i.transfer(kind, t, address)
	if writeBack != 0 {
		i.move(address.reg, operand{address.reg, writeBack})
	}
	if t == scratch {
		i.branchExchange(register(scratch))
	}
}

func (i *instruction) transfer(kind access, t reg, address operand) {
	i.cycles = 2
	if kind == ldr && address.reg == zero && holds(i.cpu.flash, address.constant, 4) {
		// A literal changes only when the code around it may.
		i.cpu.code.dependOn(address.constant, 4)
		i.move(t, immediate(word(i.cpu.flash, address.constant)))
		return
	}
	i.emit(transferOp(kind, t, address))
}

// transferOp spares the commonest accesses a call when they are to RAM.
func transferOp(kind access, t reg, address operand) op {
	switch kind {
	case ldr:
		return func(c *CPU) {
			if offset := c.value(address) - RAMBase; holds(c.ram, offset, 4) {
				c.r[t] = word(c.ram, offset)
				return
			}
			c.r[t] = c.load32(c.value(address))
		}
	case str:
		return func(c *CPU) {
			if offset := c.value(address) - RAMBase; holds(c.ram, offset, 4) && c.idle.mayWrite(offset, 4) {
				putWord(c.ram, offset, c.r[t])
				return
			}
			c.store(c.value(address), 4, c.r[t])
		}
	case ldrh:
		return func(c *CPU) { c.r[t] = c.load16(c.value(address)) }
	case ldrb:
		return func(c *CPU) {
			if offset := c.value(address) - RAMBase; holds(c.ram, offset, 1) {
				c.r[t] = uint32(c.ram[offset])
				return
			}
			c.r[t] = c.load8(c.value(address))
		}
	case ldrsh:
		return func(c *CPU) { c.r[t] = uint32(int16(c.load16(c.value(address)))) }
	case ldrsb:
		return func(c *CPU) { c.r[t] = uint32(int8(c.load8(c.value(address)))) }
	}
	size := kind.size
	return func(c *CPU) { c.store(c.value(address), size, c.r[t]) }
}
