package cortexm

// progress is how far a block has run. So that an op costs no more than its call, the CPU's cycles and PC are set
// beforehand to what they will be at the end, and corrected if the end has to come sooner.
type progress struct {
	block *block
	op    int // the one that is running; it equals end between blocks
	end   int
}

func (p *progress) running() bool { return p.op < p.end }

// cyclesAfter returns how many of the cycles that have been counted belong to later ops than this one.
func (p *progress) cyclesAfter(op int) uint64 {
	return uint64(p.block.marks[p.end-1].elapsed - p.block.marks[op].elapsed)
}

// runBlocks is the interpreter's inner loop. It ends before the first instruction that would start at the limit or
// later.
func (c *CPU) runBlocks() {
	if c.cycles >= c.limit {
		return
	}
	b := c.findBlock(place{c.r[PC], c.it})
	c.it = 0
	for c.cycles < c.limit {
		ops := b.ops
		c.progress = progress{block: b, end: len(ops)}
		c.r[PC] = b.next
		c.cycles += uint64(b.cycles)
		if c.cycles > c.limit {
			c.endBlockByLimit()
		}
		for n := 0; n < c.end; n++ { //nolint:intrange // an instruction can end the block early
			c.op = n
			ops[n](c)
		}
		c.op = c.end
		if c.cycles >= c.limit {
			return
		}

		address := c.r[PC]
		if address == c.idle.anchor || c.cycles >= c.idle.deadline {
			c.watchForIdle()
		}
		b = c.code.recent[recentSlot(address)]
		if b.address != address {
			b = c.findBlock(place{address: address})
		}
	}
}

// endBlockByLimit leaves out the instructions of the running block that would start at the limit or later.
func (c *CPU) endBlockByLimit() {
	for next := c.op + 1; next < c.end; next++ {
		at, startsAt := c.block.marks[next], c.cycles-c.cyclesAfter(next-1)
		if at.first && startsAt >= c.limit {
			c.end, c.cycles, c.r[PC], c.it = next, startsAt, at.address, at.it
			c.code.keepRest(c.block, next)
		}
	}
}

// lowerLimit makes the core look for sleep, exceptions and events by that cycle.
func (c *CPU) lowerLimit(cycle uint64) {
	c.limit = min(c.limit, cycle)
	c.endBlockByLimit()
}

// recheck makes it look after the current instruction.
func (c *CPU) recheck() { c.lowerLimit(0) }

// current returns the address of the instruction that is running, or else of the next.
func (c *CPU) current() uint32 {
	if c.running() {
		return c.block.marks[c.op].address
	}
	return c.r[PC]
}

// Cycles is the core's clock: the cycles since New, asleep or awake, up to the end of the current instruction. An
// instruction takes about as many as on a Cortex-M4 whose memory has no wait states.
func (c *CPU) Cycles() uint64 {
	if c.running() {
		return c.cycles - c.cyclesAfter(c.op)
	}
	return c.cycles
}
