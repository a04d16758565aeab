package cortexm

// The monitor of a Cortex-M4 keeps no address: only CLREX, STREX and exceptions close it.
var exclusiveForms = []form{
	{"1110 1000 0101 nnnn tttt 1111 iiii iiii", loadExclusive(4)},
	{"1110 1000 1101 nnnn tttt 1111 0100 1111", loadExclusive(1)},
	{"1110 1000 1101 nnnn tttt 1111 0101 1111", loadExclusive(2)},
	{"1110 1000 0100 nnnn tttt dddd iiii iiii", storeExclusive(4)},
	{"1110 1000 1100 nnnn tttt 1111 0100 dddd", storeExclusive(1)},
	{"1110 1000 1100 nnnn tttt 1111 0101 dddd", storeExclusive(2)},
}

func loadExclusive(size int) func(*instruction) {
	return func(i *instruction) {
		t, address := i.reg('t'), operand{i.reg('n'), 4 * i.field('i')}
		i.require(t != SP)
		i.cycles = 2
		i.emit(func(c *CPU) {
			c.requireAligned(c.value(address), size)
			c.r[t] = c.load(c.value(address), size)
			c.exclusive = true
		})
	}
}

func storeExclusive(size int) func(*instruction) {
	return func(i *instruction) {
		d, t, address := i.reg('d'), i.reg('t'), operand{i.reg('n'), 4 * i.field('i')}
		i.require(d != t && d != address.reg && d != SP && t != SP)
		i.cycles = 2
		i.emit(func(c *CPU) {
			c.requireAligned(c.value(address), size)
			if c.exclusive {
				c.store(c.value(address), size, c.r[t])
			}
			c.r[d] = oneIf(!c.exclusive)
			c.exclusive = false
		})
	}
}
