package cortexm

// refillCycles is what a branch costs beyond its own cycle, if it is taken.
const refillCycles = 2

var branchForms = []form{
	{"1101 cccc iiii iiii", func(i *instruction) { i.branchIf(signExtend(i.field('i')<<1, 9)) }},
	{"1110 0iii iiii iiii", func(i *instruction) { i.branch(signExtend(i.field('i')<<1, 12)) }},
	{"1011 z0i1 iiii innn", compareAndBranch},
	{"0100 0111 0mmm m000", func(i *instruction) { i.branchExchange(i.source('m')) }},
	{"0100 0111 1mmm m000", callRegister},
	{"0100 0100 1mmm m111", func(i *instruction) { i.branchTo(register(i.reg('m')).plus(i.pc())) }}, // ADD PC, Rm
	{"0100 0110 1mmm m111", func(i *instruction) { i.branchTo(i.source('m')) }},                     // MOV PC, Rm

	{"1111 0scc ccii iiii 10j0 kiii iiii iiii", func(i *instruction) {
		i.branchIf(signExtend(i.field('s')<<20|i.field('k')<<19|i.field('j')<<18|i.field('i')<<1, 21))
	}},
	{"1111 0sii iiii iiii 1lj1 jiii iiii iiii", branchFar},
	{"1110 1000 1101 nnnn 1111 0000 000h mmmm", tableBranch},
}

// requireLastInITBlock holds for every instruction that writes the PC.
func (i *instruction) requireLastInITBlock() { i.require(i.nextIT == 0) }

// branch goes to a fixed address. Unless it is conditional, the block simply goes on there.
func (i *instruction) branch(offset uint32) {
	target := i.pc() + offset
	if i.inITBlock() {
		i.branchTo(immediate(target))
		return
	}
	i.cycles += refillCycles
	i.next = target
}

// branchFar is B.W and BL.
func branchFar(i *instruction) {
	sign := i.field('s')
	high := i.field('j') ^ (1-sign)*0b11
	if i.flag('l') {
		i.move(LR, immediate(i.next|1))
	}
	i.branch(signExtend(sign<<24|high<<22|i.field('i')<<1, 25))
}

//go:noinline
func (i *instruction) branchTo(target operand) {
	i.requireLastInITBlock()
	i.cycles += refillCycles
	i.emitLast(func(c *CPU) { c.r[PC] = c.value(target) &^ 1 })
}

func (i *instruction) branchIf(offset uint32) {
	cond, target := condition(i.field('c')), i.pc()+offset
	i.require(cond < always && !i.inITBlock())
	switch cond {
	case equal:
		i.emitLast(func(c *CPU) { c.branchIf(c.nonzero == 0, target) })
	case equal ^ 1:
		i.emitLast(func(c *CPU) { c.branchIf(c.nonzero != 0, target) })
	default:
		i.emitLast(func(c *CPU) { c.branchIf(c.holds(cond), target) })
	}
}

// compareAndBranch is CBZ and CBNZ.
func compareAndBranch(i *instruction) {
	n, ifNonzero, target := i.reg('n'), i.flag('z'), i.pc()+i.field('i')<<1
	i.require(!i.inITBlock())
	i.emitLast(func(c *CPU) { c.branchIf((c.r[n] != 0) == ifNonzero, target) })
}

func (c *CPU) branchIf(taken bool, target uint32) {
	if taken {
		c.r[PC] = target
		c.cycles += refillCycles
	}
}

// callRegister is BLX.
func callRegister(i *instruction) {
	m, returnTo := i.reg('m'), i.next|1
	i.requireLastInITBlock()
	i.cycles += refillCycles
	i.emitLast(func(c *CPU) {
		target := c.r[m]
		c.r[LR] = returnTo
		c.branchToThumb(target)
	})
}

// tableBranch is TBB and TBH.
func tableBranch(i *instruction) {
	table, m, size, from := i.source('n'), i.reg('m'), 1+i.field('h'), i.pc()
	i.requireLastInITBlock()
	i.cycles = 2 + refillCycles
	i.emitLast(func(c *CPU) { c.r[PC] = from + 2*c.load(c.value(table)+size*c.r[m], int(size)) })
}

//go:noinline
func (i *instruction) branchExchange(target operand) {
	i.requireLastInITBlock()
	i.cycles += refillCycles
	i.emitLast(func(c *CPU) { c.branchExchange(c.value(target)) })
}

// branchExchange is what BX and a load into the PC do: they may also return from an exception.
func (c *CPU) branchExchange(target uint32) {
	if target >= excReturnBase && c.exception != 0 {
		c.returnFromException(target)
		return
	}
	c.branchToThumb(target)
}

func (c *CPU) branchToThumb(target uint32) {
	if target&1 == 0 {
		c.fault(InvalidState, target)
	}
	c.r[PC] = target &^ 1
}
