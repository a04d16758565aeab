package cortexm

import "slices"

var multipleForms = []form{
	{"1011 010e rrrr rrrr", func(i *instruction) { // PUSH
		i.blockTransfer(false, SP, i.field('e')<<LR|i.field('r'), down, true)
	}},
	{"1011 110e rrrr rrrr", func(i *instruction) { // POP
		i.blockTransfer(true, SP, i.field('e')<<PC|i.field('r'), up, true)
	}},
	{"1100 0nnn rrrr rrrr", func(i *instruction) { i.blockTransfer(false, i.reg('n'), i.field('r'), up, true) }},
	{"1100 1nnn rrrr rrrr", func(i *instruction) {
		loadsBase := i.field('r')>>i.field('n')&1 != 0
		i.blockTransfer(true, i.reg('n'), i.field('r'), up, !loadsBase)
	}},
	{"1110 1000 10wl nnnn rrrr rrrr rrrr rrrr", wideBlockTransfer(up)},
	{"1110 1001 00wl nnnn rrrr rrrr rrrr rrrr", wideBlockTransfer(down)},
	{"1110 100p u1wl nnnn tttt ssss iiii iiii", transferDual},
}

// direction says whether a list of registers lies from its base up, or below it.
type direction bool

const (
	up   direction = true
	down direction = false
)

// span returns where so many words start, and how far they move their base.
func (d direction) span(base reg, words int) (start operand, move uint32) {
	size := 4 * uint32(words)
	if d == up {
		return register(base), size
	}
	return operand{base, -size}, -size
}

func wideBlockTransfer(d direction) func(*instruction) {
	return func(i *instruction) {
		n, set := i.reg('n'), i.field('r')
		i.require(set>>SP&1 == 0 && set&(set-1) != 0)
		i.require(!i.flag('w') || set>>n&1 == 0)
		i.require(i.flag('l') || set>>PC == 0)
		i.blockTransfer(i.flag('l'), n, set, d, i.flag('w'))
	}
}

// blockTransfer is LDM, STM, PUSH and POP. The set has a bit for each register.
func (i *instruction) blockTransfer(load bool, base reg, set uint32, d direction, writeBack bool) {
	i.require(set != 0)
	var list []reg
	for r := range reg(PC) {
		if set>>r&1 != 0 {
			list = append(list, r)
		}
	}
	branches := set>>PC != 0
	if branches {
		list = append(list, scratch)
	}
	start, move := d.span(base, len(list))
	i.transferWords(load, list, start, move*oneIf(writeBack))
	if branches {
		i.branchExchange(register(scratch))
	}
}

// transferDual is LDRD and STRD.
func transferDual(i *instruction) {
	load, list := i.flag('l'), []reg{i.reg('t'), i.reg('s')}
	address, writeBack := i.addressing(4 * i.field('i'))
	i.require(!i.flag('w') || !slices.Contains(list, address.reg))
	i.require(load && list[0] != list[1] || !load && address.reg != zero)
	i.transferWords(load, list, address, writeBack)
}

// transferWords moves registers to or from consecutive words, and then adds writeBack to the address's register.
//
//go:noinline
func (i *instruction) transferWords(load bool, list []reg, start operand, writeBack uint32) {
	i.cycles = 1 + uint32(len(list))
	if load {
		i.emit(func(c *CPU) {
			c.loadWords(c.value(start), list)
			c.r[start.reg] += writeBack
		})
		return
	}
	i.emit(func(c *CPU) {
		c.storeWords(c.value(start), list)
		c.r[start.reg] += writeBack
	})
}

func (c *CPU) loadWords(address uint32, list []reg) {
	offset := address - RAMBase
	if address%4 == 0 && holds(c.ram, offset, 4*len(list)) {
		ram := c.ram
		for n, r := range list {
			c.r[r] = word(ram, offset+4*uint32(n))
		}
		return
	}
	c.requireAligned(address, 4)
	for n, r := range list {
		c.r[r] = c.load32(address + 4*uint32(n))
	}
}

func (c *CPU) storeWords(address uint32, list []reg) {
	offset := address - RAMBase
	if address%4 == 0 && holds(c.ram, offset, 4*len(list)) && c.idle.mayWrite(offset, 4*uint32(len(list))) {
		ram := c.ram
		for n, r := range list {
			putWord(ram, offset+4*uint32(n), c.r[r])
		}
		return
	}
	c.requireAligned(address, 4)
	for n, r := range list {
		c.store(address+4*uint32(n), 4, c.r[r])
	}
}
